"""Which classes of the visitor's table, or of the digits, are alike."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import streamlit as st

from tasksim._base import InputError, Option, count, listing, to_csv, to_json
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.dashboard.uploads import ChosenTasks, choose_tasks, has_uploads, show_warnings
from tasksim.plots import CLOSENESS_READING, ETS_READING
from tasksim.similarity import ClassSimilarity, class_similarity

#: One pair of classes takes a tree about so long, and a second more for so many rows × columns.
_SECONDS_A_PAIR = 0.02
_CELLS_A_SECOND = 700_000
#: Testing the closest pairs costs as much as this many more pairs.
_TESTED_PAIRS = 10
_MOST_READ_OUT = 12
#: Two classes are compared, and need a third to be set against.
_FEWEST_CLASSES = 3
_DIGITS = (
    "import sklearn.datasets\n\ntask = tasksim.Task(*sklearn.datasets.load_digits(return_X_y=True))"
)


def controls(link: Link) -> None:
    """Show the rule and the number of rows."""
    shell.pick_rule(link, "classes.rule", hint="how cells are learned")
    title = "Rows a class, at most"
    shell.offer({"max_rows": title})
    shell.pick_size(link, "classes.sample", title)


def show(link: Link) -> Code | None:
    """Draw the tab."""
    subject = _choose(link)
    if subject is None:
        return None
    task, identity, code = subject
    rule = link["classes.rule"]
    sample, seed = link["classes.sample"], link["seed"]
    pairs = len(task.classes) * (len(task.classes) - 1) // 2 + _TESTED_PAIRS
    cells = min(sample, np.bincount(task.codes).max()) * task.X.shape[1]
    work = Computation(
        "classes",
        (identity, rule, sample, seed),
        lambda progress: class_similarity(
            task, rule, max_rows=sample, seed=seed, progress=progress
        ),
        label="Comparing pairs of classes",
        seconds=pairs * shell.rule_cost(rule) * (_SECONDS_A_PAIR + cells / _CELLS_A_SECOND),
        shared=identity is None,
    )
    result = work.run()
    if result is None:
        return None
    _show(result, task.name)
    call = f"result = tasksim.class_similarity(task, {rule!r}, max_rows={sample}, seed={seed})"
    return f"import tasksim\n{code}\n{call}\nprint(result.closest)"


def _choose(link: Link) -> tuple[Task, Hashable, str] | None:
    """Draw the upload panel, and return a task, its key (None for the example) and its Python."""
    chosen = choose_tasks(
        None, fewest=1, check=_check, presenting=link.presenting, beside=_introduce_example
    )
    if not has_uploads():
        return _digits(), None, _DIGITS
    if chosen is None:
        return None
    show_warnings(chosen.tasks.warnings, presenting=link.presenting)
    names = [task.name for task in chosen.tasks if _has_classes(task)]
    if len(names) > 1:
        shell.pick_task(link, "classes.task", "Look into the classes of", names, width=330)
    position = chosen.tasks.names.index(shell.task_at(link, "classes.task", names))
    task = chosen.tasks[position]
    return task, (chosen.digest, position), f"\n{chosen.code}\ntask = tasks[{position}]"


def _has_classes(task: Task) -> bool:
    return task.outcome == "class" and len(task.classes) >= _FEWEST_CLASSES


def _check(chosen: ChosenTasks) -> None:
    """Refuse a label with too few classes in every task."""
    if any(map(_has_classes, chosen.tasks)):
        return
    if chosen.tasks[0].outcome == "number":
        raise InputError(
            "This label is a number. Make classes of it with ", Option("cut", "quartiles"), "."
        )
    most = max(len(task.classes) for task in chosen.tasks if task.outcome == "class")
    raise InputError(
        f"This label has {count(most, 'class', 'classes')}, and {_FEWEST_CLASSES} are needed. "
        "Choose another ",
        Option("label"),
        " below.",
    )


def _introduce_example() -> None:
    st.caption(
        "Upload a table with three or more classes. Until then, these are handwritten digits."
    )


@st.cache_resource(max_entries=1, show_spinner=False)
def _digits() -> Task:
    from sklearn.datasets import load_digits

    images, digits = load_digits(return_X_y=True)
    return Task(images, digits, "digits")


def _show(result: ClassSimilarity, name: str) -> None:
    st.markdown(f"**{shell.literal(result.headline)}**")
    title = f"Which classes of {name} are alike"
    alt = f"The closeness of all classes. {result.headline}"
    shell.chart(result.plot(kind="closeness"), "classes_closeness", alt=alt, title=title)
    st.caption(CLOSENESS_READING)
    fold = st.expander("The paper's ETS, and its family tree", key="tree", on_change="rerun")
    if fold.open:
        with fold:
            shell.chart(result.plot(), "classes_ets", alt="ETS between all classes.", title=title)
            st.caption(shell.spell_out(ETS_READING))
            names = listing(result.ets.index, _MOST_READ_OUT, quoted=False)
            alt = f"A tree that joins the classes {names}, by their ETS."
            shell.chart(result.plot(kind="dendrogram"), "classes_dendrogram", alt=alt, title=title)
    shell.notes(result.notes)
    shell.downloads(
        {
            "Download ETS as CSV": ("classes.csv", lambda: to_csv(result.ets)),
            "Download JSON": ("classes.json", lambda: to_json(result.to_dict())),
        }
    )
