"""How alike: which tasks follow one rule, and one source's cells over the target's rows."""

from __future__ import annotations

from functools import partial

import streamlit as st

from tasksim import _reports, plots
from tasksim._base import InputError
from tasksim._columns import column_names
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._parts import Answer, fold, table
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.similarity import SIMILARITY_CAPTION, CellPlane, RecoveredSources, RuleMatrix

#: A heatmap of more tasks takes the whole width, and the cells are folded.
_MOST_SIDE_BY_SIDE = 7
_PICTURE_HEIGHT = 360
_SLIDE_HEIGHT = 455
#: The row of pickers takes this much from a picture that has them above it.
_PICKERS_HEIGHT = 50


def show(work: Work, source: Task, choices: Choices, answer: Answer) -> None:
    """Draw the tab. Each picture is sent as soon as it is ready, the cheapest first."""
    learnable = work.chosen.learnable
    if not learnable:
        answer.say("Similarity needs labels. Without them, “What differs” compares the columns.")
        return
    narrow = 2 < len(learnable) <= _MOST_SIDE_BY_SIDE
    pairs, cells = st.columns([4, 5], gap="medium") if narrow else (st.container(), st.container())
    plane, found = None, None
    if len(learnable) > _MOST_SIDE_BY_SIDE:
        cells = st.expander("The source's cells", key="compare_plane", on_change="rerun")
    if len(learnable) <= _MOST_SIDE_BY_SIDE or st.session_state["compare_plane"]:
        with cells, shell.guard():
            plane = _cells(work, source, choices, narrow=narrow)
    if len(learnable) > 1:
        with pairs, shell.guard():
            found = work.similarity().run()
            if found is not None and len(learnable) > 2:
                _heatmap(work, source, found)
    if len(learnable) == 2:
        st.caption(SIMILARITY_CAPTION)
    with answer.top, shell.guard():
        answer.say(*_sentences(work, source, found, plane))
    answer.warn(() if found is None else found.warnings)
    answer.notes += [note for part in (plane, found) if part is not None for note in part.notes]
    if not work.link.presenting:
        _details(work, plane, found)


def _sentences(
    work: Work, source: Task, found: RuleMatrix | None, plane: CellPlane | None
) -> list[str]:
    """Lead with the families if there are any to find, and then say how alike the pair is."""
    sentences = [found.headline] if found is not None and len(found.names) > 2 else []
    if work.target in work.chosen.learnable and source in work.chosen.learnable:
        names = work.target.name, source.name
        pair = work.pair_similarity(source).run() if found is None else found.pairs[names]
        sentences += [] if pair is None else [pair.headline]
    elif plane is not None:
        sentences.append(plane.headline)
    return sentences


def chosen_columns(work: Work, source: Task, choices: Choices) -> tuple[str, str] | None:
    """Return the columns that the visitor chose, if both tasks have them."""
    across, up = choices.get("across"), choices.get("up")
    shared = set(column_names(work.target.X)) & set(column_names(source.X))
    return (across, up) if across != up and {across, up} <= shared else None


def _cells(work: Work, source: Task, choices: Choices, *, narrow: bool) -> CellPlane | None:
    if source not in work.chosen.learnable:
        st.info(
            f"{shell.literal(source.name)} has no labels to cut cells by. Swap makes it the target."
        )
        return None
    columns = chosen_columns(work, source, choices)
    computation = work.plane(source, columns)
    try:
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

    if narrow:
        controls, picture, words = st.container(horizontal=True), st.container(), st.container()
    else:
        picture, controls = st.columns([7, 3], gap="medium")
        words = controls
    with controls:
        _column_pickers(plane, choices, chosen=columns is not None)
    clicked, cell = choices.get("cell") or (None, None)
    cell = cell if clicked == computation.key else None
    figure = plane.plot(
        cell=cell,
        numbered=bool(st.session_state.get("compare_cell_list")),
        height=_height(work) - (_PICKERS_HEIGHT if narrow else 0),
        type_size=shell.type_size(work.link) - 1,
    )
    with picture:
        shell.chart(
            figure,
            "compare_cells",
            alt=f"{plane.headline} {plane.caption}",
            title="The source's cells over the target's rows",
            tasks={"Target": plane.target, "Source": plane.source},
            on_select=click,
            selection_mode="points",
        )
    if cell is not None:
        words.markdown(shell.literal(plane.describe(cell)))
    reading = f"The cells of {plane.source}, with a dot for each row of {plane.target}."
    words.caption(f"{shell.literal(reading)} Click a cell to read it.")
    return plane


def _height(work: Work) -> int:
    return _SLIDE_HEIGHT if work.link.presenting else _PICTURE_HEIGHT


def _column_pickers(plane: CellPlane, choices: Choices, *, chosen: bool) -> None:
    shown = dict(zip(("across", "up"), plane.columns, strict=True))

    def choose(side: str, name: str) -> None:
        """Put a column on one side. If it is on the other, the two change places."""
        kept = {key: shown[side] if column == name else column for key, column in shown.items()}
        choices.set(**kept | {side: name})

    for side, column in shown.items():
        st.selectbox(
            side.capitalize(),
            plane.choices,
            format_func=f"{side.capitalize()}: {{}}".format,
            label_visibility="collapsed",
            **shell.controlled(f"compare_{side}", column, partial(choose, side)),
        )
    if chosen:
        _reset_button(choices)


def _reset_button(choices: Choices) -> None:
    st.button("Best pair", "compare_best_pair", on_click=lambda: choices.set(across=None, up=None))


def _heatmap(work: Work, source: Task, found: RuleMatrix) -> None:
    height = _height(work) if len(found.names) <= _MOST_SIDE_BY_SIDE else None
    figure = plots.family_heatmap(found, (work.target.name, source.name), height)
    if work.link.presenting and height is not None:
        size = shell.type_size(work.link)
        axis = {"tickfont_size": size - 2, "title_font_size": size - 2}
        figure.update_layout(font_size=size, xaxis=axis, yaxis=axis)
    alt = f"A heatmap of similarities. {found.headline}"
    shell.chart(figure, "compare_similarity", alt=alt, title="Similarity")
    st.caption(_reports.MATRIX_CAPTION)


def _details(work: Work, plane: CellPlane | None, found: RuleMatrix | None) -> None:
    if found is not None and len(found.names) > 2:
        title = "Every task's family, and its similarity with an interval"
        fold(title, "pair_list", lambda: table(_reports.family_table(found, work.target.name)))
    if plane is not None:
        fold("The cells, in words", "cell_list", lambda: _cells_in_words(plane))
    if found is not None:
        title = "The paper's measures: ETS, and recovered TS and ATS"
        fold(title, "paper", lambda: _paper_measures(work, found.order))


def _cells_in_words(plane: CellPlane) -> None:
    st.markdown(shell.literal(f"{plane.headline} {plane.caption}"))
    table(_reports.plane_cells(plane))


def _paper_measures(work: Work, order: list[str]) -> None:
    ets = work.ets().run()
    if ets is not None:
        figure = plots.heatmap(ets.loc[order, order], "ETS")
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
        alt = "Recovered TS and ATS of each source, with intervals. The table below has them."
        shell.chart(plots.interval_figure(found.reliable), "recovered-similarity", alt=alt)
        st.caption(_reports.RECOVERED)
        shell.dataframe(found.frame())
    withheld = [f"No reliable estimate for {reason}" for reason in found.reasons]
    shell.notes([*withheld, *found.remarks], expanded=bool(withheld))
