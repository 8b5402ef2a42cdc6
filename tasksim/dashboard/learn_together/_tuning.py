"""The tab on multi-task Bayesian optimisation."""

from __future__ import annotations

import streamlit as st

from tasksim._utils.output import to_csv
from tasksim.dashboard.learn_together._split import TaskSplit
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import pick_number, pick_task, task_at
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.ui import chart, literal, notes
from tasksim.multitask import EARLIER_EVALUATIONS, Tuning, tune_machine
from tasksim.plots import heatmap, posterior_figure, tuning_figure

_HEIGHT = 360
_QUICK_BUDGET = 12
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


def controls(split: TaskSplit, link: Link) -> None:
    """Show the mode of tuning, its target and its budget."""
    mode = st.radio(
        "Tune a support vector machine",
        list(_MODES),
        format_func=lambda key: _MODES[key][0],
        **link.bind("tuning.mode"),
    )
    _, meaning, unit = _MODES[mode]
    st.caption(meaning)
    if mode != "average":
        pick_task(link, "tuning.target", "Target", [task.name for task in split.tasks])
    pick_number(link, "tuning.budget", "Budget", 1)
    st.caption(f"{unit}, for each search.")
    if mode == "cost_aware":
        pick_number(link, "tuning.cost", "Supposed cost of the cheap task", 0.05)


def show(split: TaskSplit, link: Link) -> Code | None:
    """Tune a support vector machine with the other tasks' help, and without."""
    names, mode = [task.name for task in split.tasks], link["tuning.mode"]
    target = names[0] if mode == "average" else task_at(link, "tuning.target", names)
    settings = {
        "target": target,
        "mode": mode,
        "budget": link["tuning.budget"],
        "cheap_cost": link["tuning.cost"],
        "seed": split.seed,
    }
    st.caption(split.describe())
    prior = split.prior()
    result = split.computation(
        "tuning",
        tuple(settings.values()),
        lambda progress: tune_machine(
            split.train, split.test, prior, **settings, progress=progress
        ),
        label="Tuning alone and together",
        button="Tune",
        slow=mode != "warm_start" or settings["budget"] > _QUICK_BUDGET,
    ).run()
    if result is None:
        title = "Similarity: where the search starts"
        chart(
            heatmap(prior.unsigned, title, axes=("Task", "Task"), height=_HEIGHT),
            "tuning_similarity",
        )
        return None
    _outcome(link, result, result.tasks if mode == "average" else [target], _MODES[mode][2])
    _matrices(split, result)
    history = "tuning.csv", lambda: to_csv(result.history, index=False)
    downloads({"Download every evaluation (CSV)": history})
    notes([*result.notes, *prior.notes])
    arguments = ", ".join(f"{name}={value!r}" for name, value in settings.items())
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        f"result = multitask.tune_machine(\n    train, test, prior, {arguments}\n)\n"
        "print(result.alone.value, result.together.value)"
    )


def _outcome(link: Link, result: Tuning, judged: list[str], unit: str) -> None:
    together, alone = result.together, result.alone
    first, second, words = st.columns([1, 1, 2], vertical_alignment="center")
    first.metric("Best error alone", f"{alone.value:.1%}")
    second.metric("Best error together", f"{together.value:.1%}")
    finding = "Both searches did equally well"
    if abs(together.value - alone.value) >= 0.0005:
        finding = f"Tuning together did {'better' if together.value < alone.value else 'worse'}"
    subject = "the mean over tasks" if len(judged) > 1 else literal(judged[0])
    words.markdown(
        f"**{finding}** for {subject} on the same budget, choosing C = "
        f"{together.parameters['C']:.4g} and gamma = {together.parameters['gamma']:.3g}. This is "
        "one run: change the seed to see how much it varies."
    )
    left, right = st.columns(2)
    with left:
        picture = st.container()
        uncertain = st.toggle("Show the uncertainty", **link.bind("tuning.uncertainty"))
        column = "std" if uncertain else "mean"
        history = result.history[result.history["search"] == "together"]
        with picture:
            figure = posterior_figure(
                result.posterior, column, history, judged, together.parameters, _HEIGHT
            )
            chart(figure, "posterior")
        st.caption(
            "What the optimiser believes about every setting. A larger C fits the rows more "
            "tightly; a larger gamma (per standardised column) draws finer boundaries."
        )
    with right:
        chart(tuning_figure(result, unit, _HEIGHT), "best_so_far")
        st.caption(
            "The share of held-out rows that the best setting so far gets wrong: lower and "
            "sooner is better. Those rows guide the search, so new rows will do a little worse."
        )


def _matrices(split: TaskSplit, result: Tuning) -> None:
    left, right = st.columns(2)
    similarity = split.prior().similarity.abs().loc[result.tasks, result.tasks]
    for column, matrix, title, key in (
        (left, similarity, "Similarity of the tasks", "tuning_similarity"),
        (right, result.task_matrix, "Learned correlation of their errors", "tuning_matrix"),
    ):
        with column:
            chart(heatmap(matrix, title, signed=True, axes=("Task", "Task")), key)
    st.caption(
        "Similarity chooses the helpers and starts the correlations; evaluations then override "
        "it. Tasks with unlike labels may still want the same settings."
    )
