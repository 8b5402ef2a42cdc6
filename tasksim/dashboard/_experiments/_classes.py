"""Which classes of the visitor's table, or of the digits, are alike."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import streamlit as st

from tasksim._output import to_csv, to_json
from tasksim._task import Task
from tasksim.dashboard import _ui
from tasksim.dashboard._experiments._controls import KEPT, computed, pick_rule, pick_seed, slowness
from tasksim.dashboard._uploads import Upload, single_file
from tasksim.data import Table, Tasks, read_table, read_tasks
from tasksim.data._suggest import suggest_label
from tasksim.plots._classes import READING, class_figures
from tasksim.similarity._classes import ClassSimilarity, class_similarity

#: Pairs × rows × columns that a tree gets through in a few seconds.
_QUICK_WORK = 1_000_000
_MOST_SIDE_BY_SIDE = 12
_DIGITS = "task = tasksim.Task(*sklearn.datasets.load_digits(return_X_y=True))"


def show_classes() -> None:
    """Draw the tab."""
    side, main = st.columns([1, 3])
    with side:
        upload = single_file("One table with a column of classes", "classes_table")
        choices = st.container()
        with st.popover("Rule and size", width="stretch"):
            rule = pick_rule("classes")
            sample = st.select_slider(
                "Rows a class, at most", (50, 100, 300, 1000), 300, key="classes_sample", **KEPT
            )
            seed = pick_seed("classes")
    with main, _ui.guard():
        identity: Hashable = None
        if upload is None:
            choices.caption(
                "Until you upload one, the example is handwritten digits, as 64 pixels."
            )
            task, code = _digits(), f"import sklearn.datasets\n\n{_DIGITS}"
        else:
            table = _table(upload.digest, upload.name, upload.data)
            with choices:
                identity = options = (
                    upload.digest,
                    upload.name,
                    *_pick_columns(table, upload),
                    seed,
                )
            tasks = _tasks(*options, table)
            task, code = tasks[0], f"\n{tasks.code}\ntask = tasks[0]"
        pairs = len(task.classes) * (len(task.classes) - 1) // 2
        # Below some tens of columns a fit's fixed cost prevails; a text column becomes that many.
        work = pairs * max(min(sample, len(task)), 200) * max(task.X.shape[1], 48) * slowness(rule)
        result = computed(
            "classes",
            (identity, rule, sample, seed),
            "Comparing pairs of classes",
            lambda progress: class_similarity(
                task, rule, sample=sample, seed=seed, progress=progress
            ),
            slow=work > _QUICK_WORK,
        )
        if result is not None:
            call = (
                f"result = tasksim.class_similarity(task, {rule!r}, sample={sample}, seed={seed})"
            )
            _show(result, f"import tasksim\n{code}\n{call}")


@st.cache_resource(max_entries=1, show_spinner=False)
def _digits() -> Task:
    from sklearn.datasets import load_digits

    images, digits = load_digits(return_X_y=True)
    return Task(images, digits, "digits")


@st.cache_resource(max_entries=1, scope="session", show_spinner="Reading the table")
def _table(digest: str, name: str, _content: bytes) -> Table:
    return read_table(_content, name=name)


@st.cache_resource(max_entries=2, scope="session", show_spinner="Preparing the columns")
def _tasks(
    digest: str,
    name: str,
    label: str,
    text: tuple[str, ...],
    drop: tuple[str, ...],
    cut: str | None,
    seed: int,
    _table: Table,
) -> Tasks:
    return read_tasks(_table, label, text=text, drop=drop, cut=cut, seed=seed)


def _pick_columns(
    table: Table, upload: Upload
) -> tuple[str, tuple[str, ...], tuple[str, ...], str | None]:
    """Return the label, the columns to embed, those to leave out, and the label's cut."""
    names, key = list(table.kinds), f"classes_{upload.digest[:12]}"
    label = st.selectbox("Classes", names, names.index(suggest_label(table)), key=key, **KEPT)
    key += f"_{names.index(label)}"
    cut = None
    if table.kinds[label] == "number":
        cut = st.text_input(
            "Cut into ranges at",
            placeholder="4, 6 or quartiles",
            help="Leave empty if each value is a class. Write none to insist on that.",
            key=f"{key}_cut",
            **KEPT,
        ).strip()
    others = [name for name in names if name != label]
    words = [name for name in others if table.kinds[name] in ("text", "category", "id")]
    free = [name for name in words if table.kinds[name] == "text"]
    text = st.multiselect("Use as text", words, free, key=f"{key}_text", **KEPT) if words else []
    drop = st.multiselect("Leave out", others, key=f"{key}_drop", **KEPT)
    return label, tuple(name for name in text if name not in drop), tuple(drop), cut or None


def _closest_pairs(result: ClassSimilarity, most: int = 3) -> str:
    names, values = [_ui.literal(name) for name in result.ets], result.ets.to_numpy()
    rows, columns = np.triu_indices(len(names), 1)
    means = (values[rows, columns] + values[columns, rows]) / 2
    best = np.argsort(-means, kind="stable")[: min(most, len(names) // 2)]
    return "; ".join(
        f"**{names[rows[k]]}** and **{names[columns[k]]}** ({means[k]:.2f})" for k in best
    )


def _show(result: ClassSimilarity, code: str) -> None:
    st.markdown(f"Most alike, by the mean ETS of both directions: {_closest_pairs(result)}.")
    few = len(result.ets) <= _MOST_SIDE_BY_SIDE
    slots = st.columns([3, 2]) if few else [st.container(), st.container()]
    for slot, figure, key in zip(slots, class_figures(result), ("ets", "dendrogram"), strict=True):
        with slot:
            _ui.chart(figure, f"classes_{key}")
    st.caption(READING)
    _ui.notes(result.notes)
    with st.expander("Reproduce or save this"):
        st.code(code, wrap_lines=True)
        with st.container(horizontal=True):
            st.download_button(
                "Download CSV", to_csv(result.ets), "classes.csv", "text/csv", on_click="ignore"
            )
            st.download_button(
                "Download JSON",
                to_json(result.to_dict()),
                "classes.json",
                "application/json",
                on_click="ignore",
            )
