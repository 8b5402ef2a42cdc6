"""The tab on multi-task Bayesian optimisation."""

from __future__ import annotations

import streamlit as st

from tasksim._utils.output import to_csv
from tasksim.dashboard.learn_together._settings import slide
from tasksim.dashboard.learn_together._study import Study
from tasksim.dashboard.shared.link import Link, controlled
from tasksim.dashboard.shared.ui import chart, literal, notes
from tasksim.multitask import EARLIER_EVALUATIONS, Tuning, tune_machine
from tasksim.plots import best_so_far_figure, heatmap, posterior_figure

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


def show(study: Study, link: Link) -> None:
    """Tune a support vector machine with the other tasks' help, and without."""
    controls, main = st.columns([1, 3], gap="large")
    names = [task.name for task in study.tasks]
    with controls:
        mode = st.radio(
            "Tune a support vector machine",
            list(_MODES),
            format_func=lambda key: _MODES[key][0],
            **link.bind("tuning.mode"),
        )
        _, meaning, unit = _MODES[mode]
        st.caption(meaning)
        target = names[0] if mode == "average" else _target(link, names)
        budget = slide(controls, link, "tuning.budget", "Budget", 1)
        st.caption(f"{unit}, for each search.")
        cost = link["tuning.cost"]
        if mode == "cost_aware":
            slide(controls, link, "tuning.cost", "Supposed cost of the cheap task", 0.05)
    with main:
        prior = study.prior()
        quick = study.toy and mode == "warm_start" and budget <= _QUICK_BUDGET
        result = study.result(
            "tuning",
            (mode, target, budget, cost),
            lambda progress: tune_machine(
                study.train,
                study.test,
                prior,
                target=target,
                mode=mode,
                budget=budget,
                cheap_cost=cost,
                seed=study.seed,
                progress=progress,
            ),
            label="Tuning alone and together",
            button=None if quick else "Tune",
        )
        if result is None:
            figure = heatmap(
                prior.unsigned,
                "Similarity: where the search starts",
                axes=("Task", "Task"),
                height=_HEIGHT,
            )
            chart(figure, "tuning_similarity")
            return
        _outcome(link, result, result.tasks if mode == "average" else [target], unit)
        _matrices(study, result)
        st.download_button(
            "Download every evaluation (CSV)",
            to_csv(result.history, index=False),
            "tuning.csv",
            key="tuning_download",
            on_click="ignore",
        )
        notes([*result.notes, *prior.notes])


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
        chart(best_so_far_figure(result.curves, unit, _HEIGHT), "best_so_far")
        st.caption(
            "The share of held-out rows that the best setting so far gets wrong: lower and "
            "sooner is better. Those rows guide the search, so new rows will do a little worse."
        )


def _matrices(study: Study, result: Tuning) -> None:
    left, right = st.columns(2)
    similarity = study.prior().similarity.abs().loc[result.tasks, result.tasks]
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


def _target(link: Link, names: list[str]) -> str:
    """Offer the tasks by name. The link holds a position, since names may be private."""

    def choose(name: str) -> None:
        link.set(**{"tuning.target": names.index(name) + 1})

    chosen = names[min(link["tuning.target"], len(names)) - 1]
    st.selectbox("Target", names, **controlled("tuning.target", chosen, choose))
    return chosen
