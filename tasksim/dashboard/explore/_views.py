"""What Explore shows of a pair."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim.dashboard.explore import _meaning as meaning
from tasksim.dashboard.explore._pair import SMALL_PANEL_DOTS, SamplePair
from tasksim.dashboard.explore._settings import chosen_pair
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import rule_title
from tasksim.dashboard.shared.export import downloads, type_size
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.toys.drawing import drawing_pad
from tasksim.dashboard.shared.ui import chart, literal, notes
from tasksim.dashboard.shared.web import add_style

_NO_TOOLBAR = {"displayModeBar": False}


def title(link: Link) -> str:
    """Return the page's question."""
    target, source = literal(link["target"].title), literal(link["source"].title)
    return f"How well do the cells of :primary[{source}] fit :primary[{target}]?"


def lead(link: Link) -> str:
    """Measure the pair, and say how the two tasks are related.

    The figures are made here too, before anything is drawn, so that the page reaches the browser
    in one burst and is laid out once.
    """
    pair = chosen_pair(link)
    with st.spinner("Measuring"):
        pair.overlay(_chosen_cell(link), type_size(link))
        pair.partitions(link["recovered"], type_size(link))
    return meaning.verdict(pair.exact)


def show(link: Link) -> Code:
    """Draw the numbers, the pictures and any drawing pads."""
    add_style("toy")
    pair = chosen_pair(link)
    # While presenting, the numbers move aside to leave the pictures the whole height.
    numbers, pictures = st.columns([1, 4]) if link.presenting else (st.container(), st.container())
    with numbers:
        _headline(link, pair)
    with pictures, st.container(key="pictures"):
        _pictures(link, pair)
    if not link.presenting:
        _details(pair)
    return lambda: pair.python(link["recovered"])


def _pictures(link: Link, pair: SamplePair) -> None:
    drawn = [role for role in ("target", "source") if link[role].drawn and not link.presenting]
    if drawn:
        *pads, last = st.columns(len(drawn) + 1)
        for role, column in zip(drawn, pads, strict=True):
            with column:
                drawing_pad(link, role)
        with last:
            _overlay(link, pair)
        _partitions(link, pair)
    else:
        left, right = st.columns([3, 4] if link["recovered"] else 2)
        with left:
            _overlay(link, pair)
        with right:
            _partitions(link, pair)


def _chosen_cell(link: Link) -> int | None:
    return int(link["cell"]) - 1 if link["cell"] else None


def _headline(link: Link, pair: SamplePair) -> None:
    """Show TS, ATS and ETS, each with its meaning."""
    with st.container(horizontal=not link.presenting, wrap=link.presenting, key="measures"):
        for name, value, sentence in meaning.measures(pair.exact, pair.empirical):
            with st.container(gap=None):
                st.metric(name, f"{value:.3f}")
                st.caption(sentence)


def _overlay(link: Link, pair: SamplePair) -> None:
    """Show the source's cells over the target, and the chosen cell's part in TS and ATS."""

    def clicked() -> None:
        for point in st.session_state["overlay"].selection.points:
            number = int(point["customdata"]) + 1
            link.set(cell=0 if number == link["cell"] else number)

    table, cell = pair.exact.cells, _chosen_cell(link)
    chart(
        pair.overlay(cell, type_size(link)),
        "overlay",
        on_select=clicked,
        selection_mode="points",
        height="stretch",
        config=_NO_TOOLBAR,
        alt="The source's cells over the target's sample, coloured by winning class",
    )
    with st.container(horizontal=True, vertical_alignment="center", key="chosen"):
        if not link.presenting:
            st.selectbox(
                "Cell",
                range(len(table) + 1),
                format_func=lambda number: f"Cell {number}" if number else "No cell",
                label_visibility="collapsed",
                width=112,
                **link.bind("cell"),
            )
        if cell is None:
            st.caption(
                "A cell is a connected region of one source class. Its colour is the target class "
                "that wins it; hatching is a tie. **Click one.**"
            )
        else:
            st.markdown(meaning.cell_sentence(table, cell), width="stretch")


def _partitions(link: Link, pair: SamplePair) -> None:
    """Show both samples over their true, learned and recovered cells."""
    chart(
        pair.partitions(link["recovered"], type_size(link)),
        "partitions",
        height="stretch",
        config=_NO_TOOLBAR,
        alt="Each sample over its own cells",
    )
    about = f"Learned by {rule_title(pair.rule)}."
    if pair.cells_overlap:
        about += " Its cells overlap, so their joint vote is drawn."
    if max(pair.target.rows, pair.source.rows) > SMALL_PANEL_DOTS:
        about += " Some rows are not drawn."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(about)
        if not link.presenting:
            st.toggle("Recovered cells", **link.bind("recovered"))
    if link["recovered"]:
        st.markdown(meaning.recovered_sentence(pair.recovered))


def _details(pair: SamplePair) -> None:
    """Fold away the notes, the cell table with its formulas, and the samples."""
    notes([*pair.exact.notes, *pair.empirical.notes])
    fold = st.expander("Every cell, and the formulas", key="cells", on_change="rerun")
    if fold.open:
        with fold:
            _cell_table(pair)
    fold = st.expander("Download the samples", key="downloads", on_change="rerun")
    if fold.open:
        with fold:
            st.markdown("Compare reads these files as they are; the label column is `label`.")
            samples = {"target.csv": pair.target, "source.csv": pair.source}
            downloads({name: (name, sample.to_csv) for name, sample in samples.items()})


def _cell_table(pair: SamplePair) -> None:
    table = pair.exact.cells
    frame = pd.DataFrame(
        table.mass.toarray(),
        index=pd.RangeIndex(1, len(table) + 1, name="Cell"),
        columns=[f"Class {label}" for label in table.classes],
    )
    frame["Adds to TS"], frame["Adds to ATS"] = table.best, table.best * ~table.tied
    st.markdown(
        r"Let $m(A, k)$ be the share of the target that lies in source cell $A$ and whose best "
        r"class is $k$. Then $\mathrm{TS} = \sum_A \max_k m(A, k)$, and ATS is the same sum over "
        "the cells in which one class alone reaches the maximum. For ETS, the target's rows vote "
        "in the cells learned from the source; it is the share of those rows on which that vote "
        "agrees with the rule learned from the target."
    )
    st.dataframe(frame.round(5).assign(Tied=table.tied))
    st.caption(meaning.precision(pair.exact))
