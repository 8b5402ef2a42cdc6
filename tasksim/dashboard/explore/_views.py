"""What Explore shows of a pair."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim.dashboard import shell
from tasksim.dashboard.explore import _meaning as meaning
from tasksim.dashboard.explore._pair import SMALL_PANEL_DOTS, Learned, SamplePair
from tasksim.dashboard.explore._settings import chosen_pair
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.dashboard.toys import drawing_pad
from tasksim.rules import rule_title

#: Work of up to this many seconds is done before the page is drawn, with no progress bar.
_UNNOTICED_SECONDS = 0.5
#: The width over the height of a square panel under its title.
_PANEL_ASPECT = 0.94


def title(link: Link) -> str:
    """Return the page's question."""
    target, source = shell.literal(link["target"].title), shell.literal(link["source"].title)
    return f"How well do the cells of :primary[{source}] fit :primary[{target}]?"


def lead(link: Link) -> str:
    """Measure the pair, and say how the two tasks are related.

    Quick figures are made here too, before anything is drawn, so that the page reaches the
    browser in one burst and is laid out once.
    """
    pair = chosen_pair(link)
    pair.overlay(_chosen_cell(link), shell.type_size(link))
    learning = _learning(link, pair)
    if learning.seconds <= _UNNOTICED_SECONDS:
        learning.get().figure(shell.type_size(link))
    return shell.spell_out(meaning.verdict(pair.exact))


def show(link: Link) -> Code:
    """Draw the numbers, the pictures and any drawing pads."""
    pair = chosen_pair(link)
    learned = _learning(link, pair).run()
    if link.presenting:  # numbers and captions move aside, to leave the pictures the whole height
        left, right = st.columns([1, 4])
        numbers, pictures = left.container(key="slide_measures"), right.container(key="pictures")
    elif shell.on_phone():  # the main picture comes first, to be in sight of its controls
        pictures, numbers = st.container(key="pictures"), st.container(key="measures")
    else:
        numbers, pictures = st.container(key="measures"), st.container(key="pictures")
    with numbers:
        _headline(link, pair, learned)
    with pictures:
        first, second = _picture_places(link)
    if shell.on_phone() and not link.presenting:
        second = st.container()
    with first:
        _overlay(link, pair, learned)
    with numbers if link.presenting else first:
        _overlay_caption(link, pair)
    if learned is not None:
        with second:
            _partitions(link, pair, learned)
    with numbers if link.presenting else second:
        _partitions_caption(link, pair, learned)
    if not link.presenting:
        _details(pair, learned)
    return lambda: pair.python(link["recovered"])


def _learning(link: Link, pair: SamplePair) -> Computation[Learned]:
    recovered = link["recovered"]
    return Computation(
        "explore",
        (pair, recovered),
        lambda progress: pair.learn(recovered, progress),
        label="Learning from the samples",
        seconds=pair.seconds(recovered),
        button="Learn from the samples",
        shared=True,
        keep=32,
    )


def _picture_places(link: Link) -> Sequence[DeltaGenerator]:
    """Draw any drawing pads, and return the places of the two pictures."""
    drawn = [role for role in ("target", "source") if link[role].drawn and not link.presenting]
    if not drawn:
        return st.columns([2, 3] if link["recovered"] else 2)
    *pads, first = st.columns(len(drawn) + 1)
    for role, column in zip(drawn, pads, strict=True):
        with column:
            drawing_pad(link, role)
    return first, st.container()


def _chosen_cell(link: Link) -> int | None:
    return int(link["cell"]) - 1 if link["cell"] else None


def _headline(link: Link, pair: SamplePair, learned: Learned | None) -> None:
    """Show TS, ATS and ETS, each with its meaning."""
    empirical = learned.empirical if learned else None
    for name, value, sentence in meaning.measures(pair.exact, empirical):
        st.metric(shell.spell_out(name), None if value is None else f"{value:.3f}")
        warns = name == "ETS" and empirical is not None and empirical.trivial
        if warns or not link.presenting:
            st.caption(sentence)


def _caption(pair: SamplePair, learned: Learned | None) -> dict[str, Any]:
    """Return what a saved image says of the pair."""
    measures = meaning.measures(pair.exact, learned.empirical if learned else None)
    return {
        "tasks": {"Target": pair.exact.target.name, "Source": pair.exact.source.name},
        "numbers": {name: f"{value:.3f}" for name, value, _ in measures if value is not None},
    }


def _overlay(link: Link, pair: SamplePair, learned: Learned | None) -> None:
    """Show the source's cells over the target. A click chooses one."""

    def clicked() -> None:
        for point in st.session_state["overlay"].selection.points:
            number = int(point["customdata"]) + 1
            link.set(cell=0 if number == link["cell"] else number)

    shell.chart(
        pair.overlay(_chosen_cell(link), shell.type_size(link)),
        "overlay",
        alt=meaning.overlay_in_words(pair.exact),
        aspect=_PANEL_ASPECT,
        on_select=clicked,
        selection_mode="points",
        **_caption(pair, learned),
    )


def _overlay_caption(link: Link, pair: SamplePair) -> None:
    """Give the chosen cell's part in TS and ATS, or else the legend."""
    table, cell = pair.exact.cells, _chosen_cell(link)
    legend = shell.class_legend(
        "overlay", pair.target.distribution.classes, ties=bool(table.tied.any())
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
        if cell is not None:
            st.container(key="cell_sentence").markdown(meaning.cell_sentence(table, cell))
        elif link.presenting:
            st.markdown(legend)
        else:
            st.caption(
                f"{legend}  \nA cell is a connected region of one source class, coloured by the "
                "target class that wins it. **Choose one.**"
            )


def _partitions(link: Link, pair: SamplePair, learned: Learned) -> None:
    """Show both samples over their true, learned and recovered cells."""
    shell.chart(
        learned.figure(shell.type_size(link)),
        "partitions",
        alt="Each task's sample over its true cells and over the cells found in it. "
        f"The source's agree with the target's on {learned.empirical.ets:.0%} of its rows.",
        title="Each task's true cells, and the cells found in its sample",
        aspect=_PANEL_ASPECT * len(learned.panels) / 4,
        **_caption(pair, learned),
    )


def _partitions_caption(link: Link, pair: SamplePair, learned: Learned | None) -> None:
    """Say how the cells were learned, and offer the recovered ones."""
    about = "The learned cells will be drawn here."
    if learned is not None:
        about = f"Learned by {rule_title(pair.rule)}."
        classes = np.union1d(pair.target.distribution.classes, pair.source.distribution.classes)
        legend = shell.class_legend("partitions", classes)
        if len(classes) > len(pair.target.distribution.classes):
            about = f"{legend}  \n{about}"
        if learned.cells_overlap:
            about += " Its cells overlap, so their joint vote is drawn."
        if not link.presenting and max(pair.target.rows, pair.source.rows) > SMALL_PANEL_DOTS:
            about += " Not every row is drawn."
    with st.container(horizontal=True, vertical_alignment="center", key="learned"):
        if not link.presenting:
            st.toggle("Recovered cells", **link.bind("recovered"))
        st.caption(about)
    if learned is not None and learned.recovered is not None:
        st.markdown(meaning.recovered_sentence(learned.recovered))


def _details(pair: SamplePair, learned: Learned | None) -> None:
    """Fold away the notes, the cell table with its formulas, and the samples."""
    shell.notes([*pair.exact.notes, *(learned.empirical.notes if learned else ())])
    fold = st.expander("Every cell, and the formulas", key="cells", on_change="rerun")
    if fold.open:
        with fold:
            _cell_table(pair)
    fold = st.expander("Download the samples", key="downloads", on_change="rerun")
    if fold.open:
        with fold:
            st.markdown("Compare reads these files as they are; the label column is `label`.")
            samples = {"target.csv": pair.target, "source.csv": pair.source}
            shell.downloads({name: (name, sample.to_csv) for name, sample in samples.items()})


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
