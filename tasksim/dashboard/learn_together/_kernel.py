"""The tab on kernel multi-task learning."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together._tasks import TaskSplit, pick_tasks, usable_split
from tasksim.dashboard.shell import Code, Link
from tasksim.multitask import KernelGains, kernel_gains

_TITLE = "Kernel learning, together and alone"
#: Roughly how many training rows are fitted in a second, cross-validation included.
_ROWS_A_SECOND = 200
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
    "auto": "Whichever tests best",
    "trace": "Few shared functions",
    "schatten": "Little borrowing",
    "prior": "Near the similarity",
}


def main_control(link: Link) -> None:
    """Show the choice of task matrix."""
    titles = {key: f"{title}. {meaning}" for key, (title, meaning) in _STRUCTURES.items()}
    shell.pick_option(link, "kernel.structure", "Who borrows from whom", titles, width=640)


def controls(link: Link) -> None:
    """Show the choice of tasks and of penalty."""
    pick_tasks(link)
    if link["kernel.structure"] == "learned":
        shell.pick_option(link, "kernel.penalty", "Pattern to favour", _PENALTIES)


def show(link: Link) -> Code | None:
    """Fit one model to all tasks, and test it against a model for each."""
    split = usable_split(link, numbers=True)
    if split is None:
        return None
    prior = split.prior()
    if prior is None:
        return None
    name = link["kernel.structure"]
    chosen = link["kernel.penalty"] if name == "learned" else "auto"
    result = split.run(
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
        seconds=split.rows / _ROWS_A_SECOND,
        button="Fit the tasks together",
    )
    if result is None:
        return None
    gains.show_gains(result, split, "kernel", _TITLE, lambda: _explain(result, split), prior.notes)
    structure = "prior.unsigned" if name == "unsigned" else repr(name)
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        "result = multitask.kernel_gains(\n"
        f"    train, test, structure={structure}, penalty={chosen!r}, prior=prior, "
        f"seed={split.seed}\n)\nprint(result.table)"
    )


def _explain(result: KernelGains, split: TaskSplit) -> None:
    settings = result.settings
    penalty = _PENALTIES.get(settings["penalty"])
    st.markdown(
        "One ridge model covers all tasks, with the kernel *k*(*x*, *x′*) *A*[*s*, *t*]. "
        "*A* is the task matrix, shown with its diagonal scaled to 1; *alone* is the same "
        "model with *A* = *I*. Cross-validation on the training rows chose the regularisation "
        f"{settings['regularisation']:.2g} and the RBF width gamma = {settings['gamma']:.2g}."
        + (f" The pattern favoured is “{penalty}”." if penalty else "")
    )
    left, right = st.columns(2)
    with left:
        gains.similarity_chart(split, _TITLE)
    with right:
        gains.matrix_chart(result.task_matrix, "Task matrix", "task_matrix", split, _TITLE)
        st.caption("How much two tasks borrow from each other; if negative, with labels reversed.")
