"""The controls for the options of ``read_tasks``."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim._base import listing
from tasksim._tasks import Task
from tasksim.dashboard.shell.ui import literal, message
from tasksim.dashboard.uploads._choice import ChosenTasks
from tasksim.dashboard.uploads._matching import MOST_UNMATCHED
from tasksim.dashboard.uploads._setup import NO_GROUP, Setup, can_cut_within
from tasksim.dashboard.uploads._widgets import (
    CONTROL_TITLES,
    chosen,
    control,
    pick_many,
    pick_one,
    type_in,
)

_OUTCOMES = {"class": "Classes", "number": "A number"}
_HELP = {
    "label": "The column to predict. Each file makes a task of each of these that it has.",
    "by": "Makes a task of each value of this column, such as each site.",
    "group": "Whose each row is, such as a patient's id. A group is held out whole, so that "
    "remembering someone is not taken for learning. By default an id that repeats is used.",
    "time": "When each row was recorded. A row is then judged only by models of earlier rows.",
    "outcome": "Whether each value of the label is a class, or a quantity to come close to.",
    "cut": "Makes classes of a numeric label. `5` is above 5 against the rest. Also: `>=6`, "
    "`4, 6`, `median`, `quartiles` or `q0.9`.",
    "within": "Takes a quantile such as the median of each task's own rows, and not of all rows "
    "together. Use it where the tasks differ in level.",
    "drop": "Columns to leave out.",
    "keep": "Columns to use though they look like ids, free text or constants.",
    "text": "Free text to embed as features.",
}


def label_controls(setup: Setup, choice: ChosenTasks | None, *, unlabelled: bool) -> None:
    """Draw the label and the columns that organise the rows."""
    label, *others = st.columns([3, 2, 2, 2])
    with label:
        _pick_many(setup, "label", "Choose")
    blanks = {"by": "None", "group": "Detect", "time": "None"}
    for place, (key, blank) in zip(others, blanks.items(), strict=True):
        with place:
            pick_one(
                CONTROL_TITLES[key],
                key,
                setup.offered[key],
                setup.options[key],
                format_func=_group_title if key == "group" else str,
                placeholder=blank,
                help=_HELP[key],
            )
    if setup.quantitative:
        _numeric_controls(setup, choice)
    elif unlabelled and not setup.options["label"]:
        title = "There is no label: compare the columns only"
        control(st.checkbox, "no_label", chosen("no_label", False), title)


def _group_title(column: str) -> str:
    return "none: all rows are apart" if column == NO_GROUP else column


def _numeric_controls(setup: Setup, choice: ChosenTasks | None) -> None:
    cut, outcome = chosen("cut", "").strip(), setup.options["outcome"]
    if choice is not None and choice.learnable:
        outcome = choice.learnable[0].outcome
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        control(
            st.segmented_control,
            "outcome",
            outcome if outcome in setup.offered["outcome"] else None,
            CONTROL_TITLES["outcome"],
            setup.offered["outcome"],
            format_func=_OUTCOMES.__getitem__,
            disabled=bool(cut),
            help=_HELP["outcome"],
        )
        hint = "Such as 5 or median"
        type_in(CONTROL_TITLES["cut"], "cut", placeholder=hint, help=_HELP["cut"], width=200)
        possible = can_cut_within(cut)
        control(
            st.checkbox,
            "within",
            possible and chosen("within", False),
            "Cut within each task",
            disabled=not possible,
            help=_HELP["within"],
        )


def column_controls(setup: Setup) -> None:
    """Draw the columns to drop, keep, embed and rename."""
    for place, key in zip(st.columns(3), ("drop", "keep", "text"), strict=True):
        with place:
            _pick_many(setup, key, "None")
    if not setup.unmatched:
        return
    st.markdown(f"**Rename** a column to match its name in {literal(setup.model)}:")
    with st.container(horizontal=True):
        for each in setup.unmatched[:MOST_UNMATCHED]:
            pick_one(
                literal(each.column),
                f"rename_{each.column}",
                each.spare,
                setup.options["rename"].get(each.column),
                placeholder="No match",
                width=220,
            )
    if len(setup.unmatched) >= MOST_UNMATCHED:
        st.caption(f"The first {MOST_UNMATCHED} unmatched columns are shown.")


def _pick_many(setup: Setup, key: str, blank: str) -> None:
    choices, value = setup.offered[key], setup.options[key]
    pick_many(CONTROL_TITLES[key], key, choices, value, placeholder=blank, help=_HELP[key])


def show_tasks(choice: ChosenTasks, setup: Setup) -> None:
    """Show the tasks that the choices made, and what became of the columns."""
    of_files = {note for table in setup.tables for note in table.notes}
    lines = [note for note in choice.tasks.notes if note not in of_files]
    lines.insert(0, f"Features: {listing(choice.columns, 20)}.")
    st.markdown("\n".join(f"- {message(line)}" for line in lines))
    rows = [(task.name, len(task), task.X.shape[1], _outcome(task)) for task in choice.tasks]
    st.dataframe(pd.DataFrame(rows, columns=["Task", "Rows", "Features", "Label"]), hide_index=True)


def _outcome(task: Task) -> str:
    if not task.labelled:
        return "none"
    if task.outcome == "number":
        return f"from {task.y.min():,.6g} to {task.y.max():,.6g}"
    sizes = pd.Series(task.y).value_counts().sort_index()
    return listing((f"{name} ({size:,})" for name, size in sizes.items()), 12, quoted=False)
