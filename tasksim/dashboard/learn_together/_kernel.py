"""The tab on kernel multi-task learning."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.learn_together._gains import GAINS_CAPTION, gains_table, headline
from tasksim.dashboard.learn_together._split import TaskSplit
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import pick_option
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.ui import chart, notes
from tasksim.multitask import KernelGains, kernel_gains
from tasksim.plots import gains_figure, task_heatmap

_HEIGHT = 350
#: Each structure's title, and what it assumes.
_STRUCTURES = {
    "learned": ("Learned", "The rows decide which tasks borrow from which."),
    "similarity": ("Similarity", "Tasks borrow as much as they are similar."),
    "unsigned": (
        "Similarity without signs",
        "The pitfall: swapped labels are borrowed the wrong way.",
    ),
    "clustered": ("Clustered", "Similar tasks form groups that borrow within."),
    "graph": ("Graph", "Each task is pulled towards its similar neighbours."),
    "mean": ("Mean", "Every task is pulled towards the mean of all."),
    "pooled": ("Pooled", "One model for all rows, whatever their task."),
    "independent": ("Independent", "No borrowing: this is the baseline itself."),
}
_PENALTIES = {
    "auto": "Cross-validated",
    "trace": "Few shared functions",
    "schatten": "Small entries",
    "prior": "Near the similarity",
}
_PENALTY_MEANINGS = {
    "trace": "favours a few functions that all tasks share, tr A = T",
    "schatten": "keeps the entries small, γ tr(A²)",
    "prior": "keeps the matrix near a prior, γ tr(A₀⁻¹A + A⁻¹A₀)",
}


def controls(split: TaskSplit, link: Link) -> None:
    """Show the choice of task matrix and penalty."""
    name, titles = link["kernel.structure"], {key: title for key, (title, _) in _STRUCTURES.items()}
    pick_option(link, "kernel.structure", "Task matrix", titles)
    st.caption(_STRUCTURES[name][1])
    label = "Penalty on a learned matrix"
    pick_option(link, "kernel.penalty", label, _PENALTIES, disabled=name != "learned")


def show(split: TaskSplit, link: Link) -> Code | None:
    """Fit one model to all tasks, and test it against a model for each."""
    name, penalty = link["kernel.structure"], link["kernel.penalty"]
    learned = name == "learned"
    st.caption(split.describe())
    prior = split.prior()
    chosen = penalty if learned else "auto"
    result = split.computation(
        "kernel",
        (name, chosen),
        lambda progress: kernel_gains(
            split.train,
            split.test,
            seed=split.seed,
            progress=progress,
            prior=prior,
            penalty=chosen,
            structure=prior.unsigned if name == "unsigned" else name,
        ),
        label="Fitting the tasks alone and together",
        button="Fit the tasks together",
    ).run()
    numbers = st.container()
    left, middle, right = st.columns(3)
    height = max(_HEIGHT, min(14 * len(split.tasks), 520))
    with left:
        chart(task_heatmap(prior.similarity, "Similarity, with signs", height), "similarity")
    if result is None:
        notes(prior.notes)
        return None
    with numbers:
        headline(result)
    with middle:
        title = "Learned task matrix" if learned else "Task matrix used"
        chart(task_heatmap(result.task_matrix, title, height), "task_matrix")
    with right:
        chart(gains_figure(result, height), "gains")
    left.caption(
        "Measured on training rows. 1 is the same task, 0 no better than chance, and −1 the "
        "same task with its labels swapped."
    )
    middle.caption(
        "How much the model lets two tasks borrow from each other. A negative entry borrows "
        "with the labels swapped."
    )
    right.caption(GAINS_CAPTION)
    gains_table(result, "kernel")
    _how_it_works(result)
    notes([*result.notes, *prior.notes])
    structure = "prior.unsigned" if name == "unsigned" else repr(name)
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        "result = multitask.kernel_gains(\n"
        f"    train, test, structure={structure}, penalty={chosen!r}, prior=prior, "
        f"seed={split.seed}\n)"
    )


def _how_it_works(result: KernelGains) -> None:
    with st.expander("How it works"):
        settings = result.settings
        penalty = _PENALTY_MEANINGS.get(settings["penalty"])
        st.markdown(
            "One ridge model covers all tasks, with the kernel *k*(*x*, *x′*) *A*[*s*, *t*]. "
            "*A* is the task matrix, shown with its diagonal scaled to 1; *alone* is the same "
            "model with *A* = *I*. Cross-validation on the training rows chose the regularisation "
            f"{settings['regularisation']:.2g} and the RBF width gamma = {settings['gamma']:.2g}."
            + (f" The penalty {penalty}." if penalty else "")
        )
