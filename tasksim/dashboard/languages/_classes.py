"""Which classes of the visitor's table, or of the digits, are alike."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import streamlit as st

from tasksim._task import Task
from tasksim._utils.errors import InputError
from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import RuleField, pick_rule, pick_size, rule_cost, rule_text
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.uploads import CONTROL_TITLES, Upload, single_file
from tasksim.dashboard.shared.wording import offer
from tasksim.data import Table, Tasks, read_table, read_tasks, suggest_label
from tasksim.plots import READING, class_figures
from tasksim.similarity import ClassSimilarity, class_similarity

#: Pairs × rows × columns that a tree gets through in a second, roughly.
_WORK_A_SECOND = 250_000
_MOST_SIDE_BY_SIDE = 12
_DIGITS = "task = tasksim.Task(*sklearn.datasets.load_digits(return_X_y=True))"

FIELDS = {
    "classes.rule": RuleField(rule_text("tree")),
    "classes.sample": OneOf(300, (50, 100, 300, 1000)),
}


def controls(link: Link) -> None:
    """Show the rule and the number of rows."""
    title = "Rows a class, at most"
    offer({"sample": title})
    pick_rule(link, "classes.rule", hint="how cells are learned")
    pick_size(link, "classes.sample", title)


def show(link: Link) -> Code | None:
    """Draw the tab."""
    rule, sample, seed = link["classes.rule"], link["classes.sample"], link["seed"]
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    with left:
        upload = single_file("One table with a column of classes", "classes_table")
    with right, st.container(horizontal=True):
        task, identity, code = _choose_task(upload, seed)
    pairs = len(task.classes) * (len(task.classes) - 1) // 2
    # A small fit still has its fixed cost, and a column of text becomes some tens of columns.
    size = max(min(sample, len(task)), 200) * max(task.X.shape[1], 48)
    result = Computation(
        "classes",
        (identity, rule, sample, seed),
        lambda progress: class_similarity(task, rule, sample=sample, seed=seed, progress=progress),
        label="Comparing pairs of classes",
        seconds=pairs * size * rule_cost(rule) / _WORK_A_SECOND,
        shared=upload is None,
    ).run()
    if result is None:
        return None
    _show(result)
    call = f"result = tasksim.class_similarity(task, {rule!r}, sample={sample}, seed={seed})"
    return f"import tasksim\n{code}\n{call}"


def _choose_task(upload: Upload | None, seed: int) -> tuple[Task, Hashable, str]:
    """Return the task, what identifies it, and the Python that makes it."""
    if upload is None:
        st.caption("Until you upload one, the example is handwritten digits, as 64 pixels.")
        return _digits(), None, f"import sklearn.datasets\n\n{_DIGITS}"
    table = _table(upload.digest, upload.name, upload.data)
    options = _pick_columns(table, f"classes_{upload.digest[:12]}") | {"seed": seed}
    identity = upload.digest, upload.name, *options.values()
    tasks = _tasks(identity, table, options)
    return tasks[0], identity, f"\n{tasks.code}\ntask = tasks[0]"


@st.cache_resource(max_entries=1, show_spinner=False)
def _digits() -> Task:
    from sklearn.datasets import load_digits

    images, digits = load_digits(return_X_y=True)
    return Task(images, digits, "digits")


@st.cache_resource(max_entries=1, scope="session", show_spinner="Reading the table")
def _table(digest: str, name: str, _content: bytes) -> Table:
    return read_table(_content, name=name)


@st.cache_resource(max_entries=2, scope="session", show_spinner="Preparing the columns")
def _tasks(identity: Hashable, _table: Table, _options: dict[str, Any]) -> Tasks:
    return read_tasks(_table, **_options)


def _pick_columns(table: Table, key: str) -> dict[str, Any]:
    """Show the controls for ``read_tasks``, named as its messages name them."""

    def offered(option: str) -> str:
        offer({option: CONTROL_TITLES[option]})
        return CONTROL_TITLES[option]

    names = list(table.kinds)
    likely = names.index(name) if (name := suggest_label(table)) else None
    label = st.selectbox(offered("label"), names, likely, key=key, persist_state="session")
    if label is None:
        raise InputError(f"Choose the column of {table.name} that holds the classes.")
    key += f"_{names.index(label)}"
    cut = ""
    if table.kinds[label] == "number":
        cut = st.text_input(
            offered("cut"),
            placeholder="4, 6 or quartiles",
            help="Cuts a numeric label into ranges. Write none if each of many values is a class.",
            key=f"{key}_cut",
            persist_state="session",
        )

    def columns(option: str, hint: str, kinds: set[str], chosen: str = "") -> tuple[str, ...]:
        choices = [name for name in names if name != label and table.kinds[name] in kinds]
        if not choices:
            return ()
        default = [name for name in choices if table.kinds[name] == chosen]
        return tuple(
            st.multiselect(
                offered(option),
                choices,
                default,
                placeholder=hint,
                key=f"{key}_{option}",
                persist_state="session",
            )
        )

    text = columns("text", "Columns to embed", {"text", "category", "id"}, chosen="text")
    drop = columns("drop", "Columns to leave out", set(table.kinds.values()))
    keep = columns("keep", "Ids or text to use as they are", {"text", "id"})
    text, keep = (tuple(name for name in group if name not in drop) for group in (text, keep))
    return {"label": label, "cut": cut.strip() or None, "text": text, "drop": drop, "keep": keep}


def _closest_pairs(result: ClassSimilarity, most: int = 3) -> str:
    names, values = [ui.literal(name) for name in result.ets], result.ets.to_numpy()
    rows, columns = np.triu_indices(len(names), 1)
    means = (values[rows, columns] + values[columns, rows]) / 2
    best = np.argsort(-means, kind="stable")[: min(most, len(names) // 2)]
    return "; ".join(
        f"**{names[rows[k]]}** and **{names[columns[k]]}** ({means[k]:.2f})" for k in best
    )


def _show(result: ClassSimilarity) -> None:
    st.markdown(f"Most alike, by the mean ETS of both directions: {_closest_pairs(result)}.")
    few = len(result.ets) <= _MOST_SIDE_BY_SIDE
    slots = st.columns([3, 2]) if few else [st.container(), st.container()]
    for slot, figure, key in zip(slots, class_figures(result), ("ets", "dendrogram"), strict=True):
        with slot:
            ui.chart(figure, f"classes_{key}")
    st.caption(READING)
    ui.notes(result.notes)
    downloads(
        {
            "Download CSV": ("classes.csv", lambda: to_csv(result.ets)),
            "Download JSON": ("classes.json", lambda: to_json(result.to_dict())),
        }
    )
