"""How alike: one source's cells over the target's rows, and the similarity of every pair."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim import _reports, plots
from tasksim._base import InputError, as_note
from tasksim._columns import column_names
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import headline, table, warn
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.similarity import CellPlane, RecoveredSimilarity, RecoveredSources

#: A heatmap of more tasks takes the whole width, under the cells.
_MOST_SIDE_BY_SIDE = 9
_PICTURE_HEIGHT = 340
_SLIDE_HEIGHT = 420


def show(work: Work, source: Task, choices: Choices) -> None:
    """Draw the tab. Each picture is sent as soon as it is ready, the cheapest first."""
    learnable = work.chosen.learnable
    if not learnable:
        st.info("Similarity needs labels. Without them, “What differs” compares the columns.")
        return
    top = st.container(key="compare_headline")
    crowded = len(learnable) > _MOST_SIDE_BY_SIDE
    left, right = (st.container(), st.container()) if crowded else st.columns(2, gap="medium")
    plane, similarity = None, None
    with left, shell.guard():
        plane = _cells(work, source, choices)
    if len(learnable) > 1:
        with right, shell.guard():
            similarity = _heatmap(work, source)
    with top:
        if similarity is not None:
            headline(_reports.likeness(similarity, work.target.name))
            warn(work, similarity.attrs["warnings"])
        elif plane is not None:
            headline(plane.headline)
    if similarity is not None and work.target in learnable:
        with right, shell.guard():
            yardstick = work.yardstick().run()
            if yardstick is not None:
                st.caption(shell.literal(_reports.yardstick_sentence(yardstick, work.target.name)))
    if not work.link.presenting:
        _details(work, plane, similarity)


def chosen_columns(work: Work, source: Task, choices: Choices) -> tuple[str, str] | None:
    """Return the columns that the visitor chose, if both tasks have them."""
    across, up = choices.get("across"), choices.get("up")
    shared = set(column_names(work.target.X)) & set(column_names(source.X))
    return (across, up) if across != up and {across, up} <= shared else None


def _cells(work: Work, source: Task, choices: Choices) -> CellPlane | None:
    if source not in work.chosen.learnable:
        st.info(
            f"{shell.literal(source.name)} has no labels to cut cells by. Swap makes it the target."
        )
        return None
    columns = chosen_columns(work, source, choices)
    try:
        computation = work.plane(source, columns)
        plane = computation.run()
    except InputError as error:
        st.info(shell.message(error))
        if columns is not None:
            _reset_button(choices)
        return None
    if plane is None:
        return None

    def click() -> None:
        points = st.session_state["compare_cells"].selection.points
        numbers = [point["customdata"] for point in points if "customdata" in point]
        if numbers:
            choices.set(cell=(computation.key, int(numbers[0])))

    title = "The source's cells over the target's rows"
    st.markdown(f"**{title}**")
    clicked, cell = choices.get("cell") or (None, None)
    cell = cell if clicked == computation.key else None
    height = _SLIDE_HEIGHT if work.link.presenting else _PICTURE_HEIGHT
    shell.chart(
        plane.plot(cell=cell, height=height, type_size=shell.type_size(work.link) - 1),
        "compare_cells",
        alt=f"{plane.headline} {plane.caption}",
        title=title,
        tasks={"Target": plane.target, "Source": plane.source},
        on_select=click,
        selection_mode="points",
    )
    if cell is not None:
        st.markdown(shell.literal(plane.describe(cell)))
    st.caption(shell.literal(f"{plane.headline} {plane.caption}") + " Click a cell to read it.")
    _column_pickers(plane, choices, chosen=columns is not None)
    return plane


def _column_pickers(plane: CellPlane, choices: Choices, *, chosen: bool) -> None:
    across, up = plane.columns

    def choose_across(name: str) -> None:
        choices.set(across=name, up=across if name == up else up)

    def choose_up(name: str) -> None:
        choices.set(up=name, across=up if name == across else across)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Across", plane.choices, **shell.controlled("compare_across", across, choose_across)
        )
        st.selectbox("Up", plane.choices, **shell.controlled("compare_up", up, choose_up))
        if chosen:
            _reset_button(choices)


def _reset_button(choices: Choices) -> None:
    st.button("Best pair", "compare_best_pair", on_click=lambda: choices.set(across=None, up=None))


def _heatmap(work: Work, source: Task) -> pd.DataFrame | None:
    rows = work.first_look_rows
    similarity = work.similarity(rows).run()
    if similarity is None:
        return None
    st.markdown("**The similarity of every pair**")
    figure = plots.clustered_heatmap(similarity, marked=(work.target.name, source.name))
    if work.link.presenting:
        size = shell.type_size(work.link)
        axis = {"tickfont_size": size - 2, "title_font_size": size - 2}
        height = max(figure.layout.height, _SLIDE_HEIGHT)
        figure.update_layout(height=height, font_size=size, xaxis=axis, yaxis=axis)
    shell.chart(
        figure,
        "compare_similarity",
        alt=f"A heatmap of similarities. {_reports.likeness(similarity, work.target.name)}",
        title="Similarity, corrected for chance",
    )
    caption = _reports.MATRIX_CAPTION
    if max(map(len, work.chosen.learnable)) > rows:
        caption += f" It uses about {rows:,} rows of a larger task."
    st.caption(caption)
    return similarity


def _details(work: Work, plane: CellPlane | None, similarity: pd.DataFrame | None) -> None:
    if plane is not None:
        cells = st.expander("The cells, in words", key="compare_cell_list", on_change="rerun")
        if cells.open:
            with cells:
                table(_reports.plane_cells(plane))
    if similarity is not None:
        title = "The paper's measures: ETS, and recovered TS and ATS"
        paper = st.expander(title, key="compare_paper", on_change="rerun")
        if paper.open:
            with paper, shell.guard():
                _paper_measures(work, similarity)
    notes = list(plane.notes) if plane else []
    if similarity is not None:  # its caption says that large tasks are sampled
        notes += [note for note in similarity.attrs["notes"] if as_note(note).kind != "sampled"]
    shell.notes(notes)


def _paper_measures(work: Work, similarity: pd.DataFrame) -> None:
    ets = work.ets(work.first_look_rows).run()
    if ets is not None:
        figure = plots.clustered_heatmap(similarity, ets)
        shell.chart(figure, "compare_ets", alt="A heatmap of ETS for all pairs.", title="ETS")
        st.caption(_reports.ETS_CAPTION)
    if work.target in work.chosen.learnable:
        st.markdown(
            "ETS depends on the rule that cuts the cells. The true task similarity (TS) does not, "
            "and it can be recovered from rows when the labels depend on only a few columns."
        )
        recovered = work.recovered().run()
        if recovered is not None:
            show_recovered(recovered)


def show_recovered(found: RecoveredSources) -> None:
    """Show the estimates that are reliable, and why the others are not."""
    if found.reliable:
        name = max(found.reliable, key=lambda name: found.reliable[name].ts)
        values = [
            f"{name}: TS {one.ts:.2f}, ATS {one.ats:.2f}." for name, one in found.reliable.items()
        ]
        alt = f"Recovered similarity of each source, with intervals. {' '.join(values)}"
        shell.chart(plots.interval_figure(found.reliable), "recovered-similarity", alt=alt)
        st.markdown(_recovered_sentence(name, found.reliable[name]))
        st.dataframe(found.frame())
    if found.withheld:
        reasons = "\n".join(f"- None for {shell.message(reason)}" for reason in found.reasons)
        st.info(
            "No estimate is shown where it would not be reliable. The comparison does not "
            f"depend on it.\n\n{reasons}"
        )
    shell.notes(found.remarks, title="Notes on these estimates")


def _recovered_sentence(name: str, result: RecoveredSimilarity) -> str:
    cells, tied = len(result.cells), int(result.cells.tied.sum())
    ties = (
        f"In {tied} of them no target class clearly leads; without those, the adjusted "
        f"similarity (ATS) is **{result.ats:.2f}**."
        if tied
        else "None is tied between target classes, so the adjusted similarity (ATS) is the same."
    )
    return (
        f"TS is highest for **{shell.literal(name)}**: relabelled, its {cells} cells give "
        f"**{result.ts:.0%}** of the target's rows their likeliest class. {ties} "
        "Lines are approximate 95% intervals."
    )
