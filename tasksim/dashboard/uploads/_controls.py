"""The panel's controls for the options of ``read_tasks`` and ``read_table``.

Each follows a suggestion until the visitor chooses, and then keeps that choice.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from tasksim._base import as_note, count, listing
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.uploads._files import most_upload_bytes
from tasksim.dashboard.uploads._setup import (
    KEYWORDS,
    MOST_UNMATCHED,
    PICKED,
    TYPED,
    ParsedFile,
    Setup,
    can_cut_within,
    choices_made,
    chosen,
    one_of,
)
from tasksim.dashboard.uploads._tasks import ChosenTasks
from tasksim.data import Table, sheet_names, upload_limit

#: The title of the panel's control for each option of ``read_table`` and ``read_tasks``.
CONTROL_TITLES = {
    "label": "Label",
    "by": "Task column",
    "cut": "Cut",
    "outcome": "Outcome",
    "group": "Group",
    "time": "Time",
    "drop": "Drop",
    "keep": "Keep",
    "rename": "Rename",
    "text": "Text",
    "header": "Header",
    "names": "Names",
    "sheet": "Sheet",
    "separator": "Separator",
    "encoding": "Encoding",
    "decimal": "Decimal",
    "dates": "Dates",
    "missing": "Missing",
}
_OUTCOMES = {"class": "Classes", "number": "A number"}
_HELP = {
    "label": "The column to predict. Each file makes a task of each of these that it has.",
    "by": "Makes a task of each value of this column, such as each site.",
    "group": "Whose each row is, such as a patient's id. A group is held out whole, so that "
    "remembering someone is not taken for learning.",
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
_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 200


def _control(widget: Callable[..., Any], key: str, value: Any, *args: Any, **options: Any) -> None:
    """Draw a widget that shows ``value`` and records a change as the choice ``key``."""

    def remember() -> None:
        choices_made()[key] = st.session_state[f"uploads_{key}"]

    st.session_state[f"uploads_{key}"] = value
    widget(*args, key=f"uploads_{key}", on_change=remember, **options)


def _pick_one(title: str, key: str, choices: Sequence[Any], value: Any, **options: Any) -> None:
    """Draw a list from which one choice is made, or none."""
    _control(st.selectbox, key, value, title, choices, index=None, **options)


def _type_in(title: str, key: str, **options: Any) -> None:
    """Draw a line of text."""
    _control(st.text_input, key, chosen(key, ""), title, **options)


def label_controls(setup: Setup, choice: ChosenTasks | None, *, unlabelled: bool) -> None:
    """Draw the label and the columns that organise the rows."""
    label, *others = st.columns([3, 2, 2, 2])
    with label:
        _pick_many(setup, "label", setup.offered["label"], "Choose")
    blanks = {"by": "None", "group": "Detect", "time": "Detect"}
    for place, (key, blank) in zip(others, blanks.items(), strict=True):
        with place:
            _pick_one(
                CONTROL_TITLES[key],
                key,
                setup.offered[key],
                setup.options[key],
                format_func=partial(_choice_title, key),
                placeholder=blank,
                help=_HELP[key],
            )
    if setup.quantitative:
        _numeric_controls(setup, choice)
    elif unlabelled and not setup.options["label"]:
        title = "There is no label: compare the columns only"
        _control(st.checkbox, "no_label", chosen("no_label", False), title)


def _choice_title(option: str, choice: str) -> str:
    return KEYWORDS.get(option, {}).get(choice, choice)


def _numeric_controls(setup: Setup, choice: ChosenTasks | None) -> None:
    cut, outcome = chosen(setup.label_key("cut"), "").strip(), setup.options["outcome"]
    if choice is not None and choice.learnable:
        outcome = choice.learnable[0].outcome
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        title, hint = CONTROL_TITLES["cut"], "Such as 5 or median"
        _type_in(title, setup.label_key("cut"), placeholder=hint, help=_HELP["cut"], width=200)
        if not cut and len(setup.offered["outcome"]) > 1:
            _control(
                st.segmented_control,
                setup.label_key("outcome"),
                outcome,
                CONTROL_TITLES["outcome"],
                setup.offered["outcome"],
                format_func=_OUTCOMES.__getitem__,
                help=_HELP["outcome"],
            )
        if can_cut_within(cut):
            key, title = setup.label_key("within"), "Cut within each task"
            _control(st.checkbox, key, chosen(key, False), title, help=_HELP["within"])


def column_controls(setup: Setup, choice: ChosenTasks | None) -> None:
    """Draw the columns to drop, keep, embed and rename, where there are any."""
    used = [] if choice is None else [*choice.columns, *setup.options["drop"]]
    spare = [n for n in setup.offered["keep"] if n not in used or n in setup.options["keep"]]
    offered = {"drop": setup.offered["drop"], "keep": spare, "text": setup.offered["text"]}
    for place, key in zip(st.columns(3), filter(offered.get, offered), strict=False):
        with place:
            _pick_many(setup, key, offered[key], "None")
    if not setup.unmatched:
        return
    st.markdown(f"**Rename** a column to match its name in {shell.literal(setup.model)}:")
    with st.container(horizontal=True):
        for each in setup.unmatched[:MOST_UNMATCHED]:
            _pick_one(
                shell.literal(each.column),
                each.key,
                each.spare,
                setup.options["rename"].get(each.column),
                placeholder="No match",
                width=220,
            )
    if len(setup.unmatched) >= MOST_UNMATCHED:
        st.caption(f"The first {MOST_UNMATCHED} unmatched columns are shown.")


def _pick_many(setup: Setup, key: str, choices: Sequence[str], blank: str) -> None:
    title, value = CONTROL_TITLES[key], list(setup.options[key])
    _control(st.multiselect, key, value, title, choices, placeholder=blank, help=_HELP[key])


def show_tasks(choice: ChosenTasks, setup: Setup) -> None:
    """Show the tasks that the choices made, and what became of the columns."""
    of_files = {note for table in setup.tables for note in table.notes}
    lines = [note for note in choice.tasks.notes if note not in of_files]
    lines.insert(0, f"Features: {listing(choice.columns, 20)}.")
    st.markdown("\n".join(f"- {shell.message(line)}" for line in lines))
    rows = [(task.name, len(task), task.X.shape[1], _outcome(task)) for task in choice.tasks]
    shell.dataframe(
        pd.DataFrame(rows, columns=["Task", "Rows", "Features", "Label"]), hide_index=True
    )


def _outcome(task: Task) -> str:
    if not task.labelled:
        return "none"
    if task.outcome == "number":
        return f"from {task.y.min():,.6g} to {task.y.max():,.6g}"
    sizes = pd.Series(task.y).value_counts().sort_index()
    return listing((f"{name} ({size:,})" for name, size in sizes.items()), 12, quoted=False)


def show_previews(files: Sequence[ParsedFile]) -> None:
    """Draw one file's first rows, notes and options, and a choice of file."""
    by_name = {file.upload.name: file for file in files}
    name = one_of("preview", list(by_name)) or files[0].upload.name
    if len(files) > 1:
        _control(st.selectbox, "preview", name, "File", list(by_name), width=320)
    table = by_name[name].table
    if table is not None:
        _show_table(table)
    _show_options(by_name[name], several=len(files) > 1)


def _show_table(table: Table) -> None:
    rows, columns = table.frame.shape
    lines = [shell.message(as_note(note).remark) for note in table.notes]
    lines = [f"- {line[:1].upper()}{line[1:]}" for line in lines]
    st.markdown("\n".join([f"**{count(rows, 'row')}, {count(columns, 'column')}**", *lines]))
    show_first_rows(table)


def show_first_rows(table: Table) -> None:
    """Show each column's kind, gaps and first values."""
    head = table.frame.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype("str").fillna("")
    head.index = [f"row {number + 1}" for number in range(len(head))]
    head.loc["kind"] = [table.kinds[name] for name in head.columns]
    head.loc["missing"] = [f"{table.frame[name].isna().sum():,}" for name in head]
    shell.dataframe(head.iloc[[-2, -1, *range(len(head) - 2)]])
    if table.frame.shape[1] > _PREVIEW_COLUMNS:
        st.caption(f"The first {_PREVIEW_COLUMNS} columns are shown.")


def _show_options(file: ParsedFile, *, several: bool) -> None:
    """Draw the reader's options that can change how this file is read."""
    table = file.table
    with upload_limit(most_upload_bytes()):
        sheets = table.sheets if table else sheet_names(file.upload.data)
    typed = file.upload.name.lower().endswith((".parquet", ".arff"))
    applies = {
        "sheet": len(sheets) > 1,
        "header": not typed,
        "separator": not (typed or sheets),
        "encoding": not (sheets or file.upload.name.lower().endswith(".parquet")),
        "dates": table is None or "date" in table.forms.values(),
        "names": table is None or not table.has_header,
    }

    def shown(option: str) -> bool:
        return applies.get(option, True) or bool(chosen(file.key(option)))

    picked = {"sheet": sheets, **PICKED}
    with st.container(horizontal=True):
        for option in filter(shown, picked):
            title, key = CONTROL_TITLES[option], file.key(option)
            _pick_one(title, key, picked[option], chosen(key), placeholder="Detect", width=150)
    with st.container(horizontal=True):
        for option in filter(shown, TYPED):
            _type_in(CONTROL_TITLES[option], file.key(option), help=TYPED[option], width=316)
        if table is not None and (several or chosen(file.key("label"))):
            columns, key = list(table.frame), file.key("label")
            label = one_of(key, columns)
            _pick_one(
                "Label of this file", key, columns, label, placeholder="As for all", width=200
            )
