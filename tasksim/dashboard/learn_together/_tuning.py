"""The tab on multi-task Bayesian optimisation."""

from __future__ import annotations

from contextlib import suppress

import streamlit as st

from tasksim._base import InputError, listing, to_csv
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together._tasks import TaskSplit, chosen_split, usable_split
from tasksim.dashboard.shell import Code, Link
from tasksim.multitask import EARLIER_EVALUATIONS, Tuning, tune_machine
from tasksim.plots import helpers_figure, posterior_figure, tuning_figure

_TITLE = "Tuning a support vector machine, together and alone"
_HEIGHT = 340
#: Roughly what one step of the joint search costs, and how many rows add a second to the whole.
_SECONDS_A_STEP = 0.2
_ROWS_A_SECOND = 2000
_MOST_AVERAGED = 8
#: Each mode's title, what it does, and the unit of its budget.
_MODES = {
    "warm_start": (
        "Warm start",
        f"Tune the target, knowing {EARLIER_EVALUATIONS} earlier results on each of up to two "
        "similar tasks.",
        "Evaluations of the target",
    ),
    "average": (
        "Best on average",
        "Find one setting for all tasks, trying one task at a time. Alone tries them all at "
        "every setting.",
        "Cost, in evaluations of all tasks",
    ),
    "cost_aware": (
        "Cheap task",
        "Tune the target, but try the most similar task whenever that tells more for its cost.",
        "Cost, in evaluations of the target",
    ),
}


def main_control(link: Link) -> None:
    """Show the mode of tuning and its budget."""
    titles = {key: title for key, (title, _, _) in _MODES.items()}
    shell.pick_option(link, "tuning.mode", "Tune a support vector machine", titles)
    shell.pick_number(link, "tuning.budget", f"Budget: {_MODES[link['tuning.mode']][2].lower()}", 1)


def controls(link: Link) -> None:
    """Show the target, and the cost of the cheap task."""
    mode = link["tuning.mode"]
    if mode != "average":
        with suppress(InputError):  # the tab shows why the tasks cannot be used
            names = [task.name for task in chosen_split(link).tasks]
            shell.pick_task(link, "tuning.target", "Target", names)
    if mode == "cost_aware":
        shell.pick_number(link, "tuning.cost", "Supposed cost of the cheap task", 0.05)


def show(link: Link) -> Code | None:
    """Tune a support vector machine with the other tasks' help, and without."""
    split = usable_split(link)
    if split is None:
        return None
    gains.name_tasks(split, _MODES[link["tuning.mode"]][1])
    prior = split.prior()
    if prior is None:
        return None
    names, mode = [task.name for task in split.tasks], link["tuning.mode"]
    target = names[0] if mode == "average" else shell.task_at(link, "tuning.target", names)
    settings = {
        "target": target,
        "mode": mode,
        "budget": link["tuning.budget"],
        "cheap_cost": link["tuning.cost"],
        "seed": split.seed,
    }
    steps = {
        "warm_start": 1,
        "average": min(len(names), _MOST_AVERAGED),
        "cost_aware": 1 / settings["cheap_cost"],
    }
    work = split.computation(
        "tuning",
        tuple(settings.values()),
        lambda progress: tune_machine(
            split.train, split.test, prior, **settings, progress=progress
        ),
        label="Tuning alone and together",
        seconds=_SECONDS_A_STEP * settings["budget"] * steps[mode] + split.rows / _ROWS_A_SECOND,
        button="Tune",
    )
    bar, meanwhile = st.container(), st.empty()
    if not work.ready:
        with meanwhile.container():
            sizes, heading = prior.similarity.abs(), "Similarity: where the search starts"
            gains.matrix_chart(sizes, heading, "tuning_similarity", split, _TITLE, signed=False)
    with bar:
        result = work.run()
        if result is None:
            return None
    meanwhile.empty()
    judged = result.tasks if mode == "average" else [target]
    _headline(link, split, result, judged)
    _searches(link, split, result, judged)
    _helpers(split, result)
    history = "tuning.csv", lambda: to_csv(result.history, index=False)
    shell.downloads({"Download every evaluation (CSV)": history})
    shell.notes([*split.warnings, *result.notes, *prior.notes])
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        f"result = multitask.tune_machine(\n    train, test, prior, {arguments}\n)\n"
        "print(result.verdict, result.evidence, result.helpers, sep='\\n')"
    )


def _errors(result: Tuning) -> dict[str, str]:
    return {
        "Best error alone": f"{result.alone.value:.1%}",
        "Best error together": f"{result.together.value:.1%}",
    }


def _headline(link: Link, split: TaskSplit, result: Tuning, judged: list[str]) -> None:
    subject = "the mean over tasks" if len(judged) > 1 else shell.literal(judged[0])
    spent = result.spent
    cost = f"Alone spent {spent['Alone']:.3g} evaluations and together {spent['Together']:.3g}"
    if link["tuning.mode"] == "warm_start":
        cost += f", besides {EARLIER_EVALUATIONS * (len(result.tasks) - 1)} free earlier results"
    finding = f"**{result.verdict}** for {subject}, in this run. {result.evidence} {cost}."
    gains.headline(_errors(result), finding, split.warnings)


def _searches(link: Link, split: TaskSplit, result: Tuning, judged: list[str]) -> None:
    best, errors = result.together.parameters, _errors(result) | {"Verdict:": result.verdict}
    choice = f"Together chose C = {best['C']:.4g} and gamma = {best['gamma']:.3g}."
    tasks = split.caption | {"Tuned": listing(judged, quoted=False)}
    left, right = st.columns(2)
    with left:
        picture = st.container()
        uncertain = st.toggle("Show the uncertainty", **link.bind("tuning.uncertainty"))
        column = "std" if uncertain else "mean"
        history = result.history[result.history["search"] == "together"]
        with picture:
            figure = posterior_figure(result.posterior, column, history, judged, best, _HEIGHT)
            alt = f"{figure.layout.title.text} at each C and gamma. {choice}"
            shell.chart(figure, "posterior", alt=alt, title=_TITLE, tasks=tasks, numbers=errors)
        st.caption(
            f"What the optimiser believes about every setting. {choice} A larger C fits the rows "
            "more tightly; a larger gamma (per standardised column) draws finer boundaries."
        )
    with right:
        figure = tuning_figure(result, _MODES[link["tuning.mode"]][2], _HEIGHT)
        alt = f"Each search's best error so far. {result.verdict}. {result.evidence}"
        shell.chart(figure, "best_so_far", alt=alt, title=_TITLE, tasks=tasks, numbers=errors)
        st.caption(
            "The share of held-out rows that the best setting so far gets wrong: lower and "
            "sooner is better. Those rows guide the search, so new rows will do a little worse. "
            "Change the seed to see how much runs vary."
        )


def _helpers(split: TaskSplit, result: Tuning) -> None:
    left, right = st.columns(2)
    with left:
        listed = "; ".join(
            f"{name}, {row['similarity']:z.2f} ({row['low']:z.2f} to {row['high']:z.2f})"
            for name, row in result.helpers.iterrows()
        )
        alt = f"Similarity to {result.tasks[0]}, with 90% intervals: {listed}."
        shell.chart(helpers_figure(result, _HEIGHT), "helpers", alt=alt, title=_TITLE)
        st.caption(
            f"The tasks most like {shell.literal(result.tasks[0])} help it. Where the intervals "
            "overlap, the choice is partly luck, and another seed may choose others."
        )
    with right:
        heading = "Learned correlation of their errors"
        gains.matrix_chart(result.task_matrix, heading, "tuning_matrix", split, _TITLE)
        st.caption(
            "Similarity starts these correlations, and evaluations then override it. Tasks with "
            "unlike labels may still want the same settings."
        )
