"""The tab on multi-task Bayesian optimisation."""

from __future__ import annotations

from contextlib import suppress

import streamlit as st

from tasksim._base import InputError, listing, to_csv
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together import _tasks as tasks
from tasksim.dashboard.learn_together._tasks import TaskSplit
from tasksim.dashboard.shell import Code, Link
from tasksim.multitask import EARLIER_EVALUATIONS, Tuning, tune_machine
from tasksim.plots import posterior_figure, tuning_figure

_TITLE = "Tuning a support vector machine, together and alone"
#: Roughly what one step of the joint search costs, and how many rows add a second to the whole.
_SECONDS_A_STEP = 0.2
_ROWS_A_SECOND = 2000
_MOST_AVERAGED = 8
#: Each mode's title, what it does, and the unit of its budget.
_MODES = {
    "warm_start": (
        "With earlier results on similar tasks",
        f"Tune the target, knowing {EARLIER_EVALUATIONS} earlier results on each of up to two "
        "similar tasks.",
        "Evaluations of the target",
    ),
    "average": (
        "For all tasks at once",
        "Find one setting for all tasks, trying one task at a time. Alone tries them all at "
        "every setting.",
        "Cost, in evaluations of all tasks",
    ),
    "cost_aware": (
        "With a cheaper, similar task",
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
    """Show the choice of tasks, the target, and the cost of the cheap task."""
    tasks.pick_tasks(link)
    mode = link["tuning.mode"]
    if mode != "average":
        with suppress(InputError):  # the tab shows why the tasks cannot be used
            names = [task.name for task in tasks.chosen_split(link).tasks]
            shell.pick_task(link, "tuning.target", "Target", names)
    if mode == "cost_aware":
        shell.pick_number(link, "tuning.cost", "Supposed cost of the cheap task", 0.05)


def show(link: Link) -> Code | None:
    """Tune a support vector machine with the other tasks' help, and without."""
    split = tasks.usable_split(link)
    if split is None:
        return None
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
    result = split.run(
        "tuning",
        tuple(settings.values()),
        lambda progress: tune_machine(
            split.train, split.test, prior, **settings, progress=progress
        ),
        label="Tuning alone and together",
        seconds=_SECONDS_A_STEP * settings["budget"] * steps[mode] + split.rows / _ROWS_A_SECOND,
        button="Tune",
    )
    if result is None:
        return None
    judged = result.tasks if mode == "average" else [target]
    _answer(mode, split, result, judged)
    uncertain = link["tuning.uncertainty"]
    gains.how_it_works(lambda: _explain(link, split, result, judged), expanded=uncertain)
    history = "tuning.csv", lambda: to_csv(result.history, index=False)
    shell.downloads({"Download every evaluation (CSV)": history})
    shell.notes([*split.warnings, *result.notes, *prior.notes])
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        f"result = multitask.tune_machine(\n    train, test, prior, {arguments}\n)\n"
        "print(result.verdict, result.evidence, result.helpers, sep='\\n')"
    )


def _answer(mode: str, split: TaskSplit, result: Tuning, judged: list[str]) -> None:
    subject = "the mean over tasks" if len(judged) > 1 else shell.literal(judged[0])
    alone, together = f"{result.alone.value:.1%}", f"{result.together.value:.1%}"
    gains.headline(
        f"**{result.verdict}** for {subject} in this run: the least "
        f"{'balanced ' if result.balanced else ''}error is **{together}** together and "
        f"**{alone}** alone; always guessing gives {result.guessing:.1%}.",
        split,
    )
    shell.chart(
        tuning_figure(result, _MODES[mode][2], gains.HEIGHT),
        "best_so_far",
        alt=f"Each search's best error so far. {result.verdict}. {result.evidence}",
        title=_TITLE,
        tasks=split.caption | {"Tuned": listing(judged, quoted=False)},
        numbers={"Alone": alone, "Together": together, "Verdict:": result.verdict},
    )
    st.caption(
        f"Lower and sooner is better. {result.evidence} Those rows guide the search, so new rows "
        f"will do a little worse. {gains.BALANCED if result.balanced else ''}"
    )


def _explain(link: Link, split: TaskSplit, result: Tuning, judged: list[str]) -> None:
    best, spent = result.together.parameters, result.spent
    choice = f"Together chose C = {best['C']:.4g} and gamma = {best['gamma']:.3g}."
    st.markdown(
        f"{_MODES[link['tuning.mode']][1]} The helpers are the tasks most like the target: "
        f"{shell.literal(listing(result.tasks[1:], quoted=False))}. Alone spent "
        f"{spent['Alone']:.3g} evaluations and together {spent['Together']:.3g}. {choice} A larger "
        "C fits the rows more tightly, and a larger gamma draws finer boundaries."
    )
    left, right = st.columns(2)
    with left:
        column = "std" if link["tuning.uncertainty"] else "mean"
        history = result.history[result.history["search"] == "together"]
        figure = posterior_figure(result.posterior, column, history, judged, best, gains.HEIGHT)
        alt = f"{figure.layout.title.text} at each C and gamma. {choice}"
        shell.chart(figure, "posterior", alt=alt, title=_TITLE, tasks=split.caption)
        st.toggle("Show the uncertainty", **link.bind("tuning.uncertainty"))
    with right:
        heading = "Learned correlation of their errors"
        gains.matrix_chart(result.task_matrix, heading, "tuning_matrix", split, _TITLE)
