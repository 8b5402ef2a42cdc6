"""Matrices of similarities, with their values printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import Booleans, check_choice
from tasksim.plots._theme import (
    CHOSEN,
    CLASS_COLOURS,
    NEUTRAL,
    SIGNED_SCALE,
    SIMILARITY_SCALE,
    name_ticks,
    new_figure,
    plain,
    translucent,
)

if TYPE_CHECKING:
    from tasksim.similarity import RuleMatrix, SimilarityMatrix

_MOST_PRINTED = 30
#: Families are drawn with their values up to this many tasks, and with every name up to this many.
_MOST_VALUED = 12
_MOST_NAMED = 32
#: Larger matrices print their values without the leading zero.
_MOST_IN_FULL = 10
#: Entries beyond these are dark enough for white text.
_DARK = 0.79
_DARK_NEGATIVE = -0.88
#: The similarity scale, continued to -1 for similarities that are worse than chance.
_WITH_NEGATIVES = (
    *(stop for stop in SIGNED_SCALE if stop[0] < 0.5),
    *(((1 + place) / 2, colour) for place, colour in SIMILARITY_SCALE),
)
_PAIR_HOVER = "%{hovertext}<br>%{z:.2f} (%{customdata[0]} to %{customdata[1]})<extra></extra>"
_CLEAR = ((0, "rgba(0,0,0,0)"), (1, "rgba(0,0,0,0)"))


def heatmap(
    matrix: pd.DataFrame,
    title: str | None = None,
    *,
    signed: bool = False,
    axes: tuple[str, str] = ("Target", "Source"),
    marked: Sequence[tuple[int, int]] = (),
    uncertain: Booleans | None = None,
    height: int | None = None,
) -> go.Figure:
    """Draw values from 0 to 1, or from -1 to 1 if ``signed``. Any negative one is orange.

    ``axes`` names the rows and the columns, and ``marked`` outlines (row, column) entries.
    ``uncertain`` entries get a ?. Entries sit at x = column number and y = row number.
    """
    values = matrix.to_numpy(dtype=float)
    rows, columns = ([plain(name) for name in names] for names in matrix.axes)
    size = max(values.shape)
    printed = [["" if np.isnan(v) else f"{v:z.2f}" for v in row] for row in values]
    if size > _MOST_IN_FULL:
        printed = [[v.replace("0.", ".").replace("1.00", "1") for v in row] for row in printed]
    if uncertain is not None:
        printed = np.char.add(printed, np.where(uncertain, "?", "")).tolist()
    negative = bool((values < 0).any())
    unsigned_scale = _WITH_NEGATIVES if negative else SIMILARITY_SCALE
    figure = new_figure(height or min(220 + 40 * len(rows), 900), title)
    figure.add_heatmap(
        z=values,
        zmin=-1 if signed or negative else 0,
        zmax=1,
        colorscale=SIGNED_SCALE if signed else unsigned_scale,
        showscale=size > _MOST_PRINTED,
        hovertext=[
            [f"{axes[0]}: {row}<br>{axes[1]}: {column}" for column in columns] for row in rows
        ],
        hoverinfo="text+z",
        zhoverformat=".3f",
        xgap=1,
        ygap=1,
    )
    # Plotly's own choice of ink is a grey that is hard to read on the middle of the scale.
    dark = (values > _DARK) | (values < _DARK_NEGATIVE)
    inks = {"black": ~dark, "white": dark} if size <= _MOST_PRINTED else {}
    for ink, where in inks.items():
        text = np.where(where, printed, "")
        # Plotly fits each ink's type to its longest text, so one blank is as long as any value.
        text.flat[np.flatnonzero(~where)[:1]] = " " * np.char.str_len(printed).max()
        figure.add_heatmap(
            z=np.zeros(values.shape, np.int8),
            colorscale=_CLEAR,
            showscale=False,
            text=text.tolist(),
            texttemplate="%{text}",
            textfont_color=ink,
            hoverinfo="skip",
        )
    outline = {"type": "rect", "line": {"color": CLASS_COLOURS[1], "width": 3}}
    figure.layout.shapes = [
        outline | {"x0": column - 0.46, "x1": column + 0.46, "y0": row - 0.46, "y1": row + 0.46}
        for row, column in marked
    ]
    shared = {"showgrid": False, "zeroline": False, "constrain": "domain", "fixedrange": True}
    figure.update_xaxes(
        title=axes[1], autotickangles=[0, -45, -90], **name_ticks(matrix.columns), **shared
    )
    figure.update_yaxes(
        title=axes[0], autorange="reversed", scaleanchor="x", **name_ticks(matrix.index), **shared
    )
    return figure


def task_heatmap(
    matrix: pd.DataFrame, title: str, height: int | None = None, *, signed: bool = True
) -> go.Figure:
    """Draw a symmetric matrix of tasks, with slanted names that fit a narrow column."""
    figure = heatmap(matrix, title, signed=signed, axes=("Task", "Task"), height=height)
    return figure.update_xaxes(title=None, tickangle=-40).update_yaxes(title=None)


def matrix_heatmap(result: SimilarityMatrix, kind: str = "ets") -> go.Figure:
    """Draw ETS or similarity between all pairs of some tasks."""
    if check_choice("kind", kind, ("ets", "similarity")) == "ets":
        return heatmap(result.ets, "ETS")
    return family_heatmap(result.measure_rules())


def family_heatmap(
    found: RuleMatrix, marked: tuple[str, str] | None = None, height: int | None = None
) -> go.Figure:
    """Draw the similarities family by family, with a frame around each. Grey is "cannot tell".

    ``marked`` outlines the entry of a target and a source, if both are there.
    """
    names, size = found.order, len(found.order)
    value, low, high = (found.frame(end).loc[names, names] for end in ("value", "low", "high"))
    unknown = found.frame("cannot_tell", False).loc[names, names].to_numpy()
    height = height or int(np.clip(200 + 30 * size, 380, 540))
    figure = heatmap(value.mask(unknown), uncertain=unknown, height=height)
    if size > _MOST_VALUED:
        figure.data = figure.data[:1]
        figure.update_yaxes(scaleanchor=False)
    labels = np.array([plain(name) for name in names], dtype=object)
    figure.data[0].update(
        showscale=size > _MOST_VALUED,
        colorbar={"thickness": 12, "title": {"text": "Similarity", "side": "right"}},
        hovertext=np.add.outer(labels + " from ", labels),
        customdata=np.dstack([low, high]).round(2),
        hovertemplate=_PAIR_HOVER,
        hoverongaps=False,
        xgap=int(size <= _MOST_NAMED),
        ygap=int(size <= _MOST_NAMED),
    )
    ends = np.cumsum([len(family) for family in found.families]) - 0.5
    starts = np.append(-0.5, ends[:-1])
    shapes = [_square(-0.5, -0.5, size, 0, NEUTRAL) | {"layer": "below"}]
    shapes[0]["fillcolor"] = translucent(NEUTRAL, 0.45)
    shapes += [
        _square(start, start, end - start, 2.5, CLASS_COLOURS[1])
        for start, end in zip(starts, ends, strict=True)
        if end - start > 1
    ]
    if marked is not None and set(marked) <= set(names):
        row, column = map(names.index, marked)
        shapes.append(_square(column - 0.5, row - 0.5, 1, 3, CHOSEN))
    figure.layout.shapes = shapes
    if size > _MOST_NAMED:  # name the families that have room for it
        roomy = {
            title: own for title, own in found.sections.items() if len(own) >= size / _MOST_NAMED
        }
        middles = [names.index(own[len(own) // 2]) for own in roomy.values()]
        texts = [f"{title} ({len(own)})" for title, own in roomy.items()]
        figure.update_yaxes(tickvals=middles, ticktext=texts)
        figure.update_xaxes(tickvals=[], ticktext=[])
    elif size > _MOST_VALUED:
        figure.update_xaxes(tickfont_size=11, tickangle=-90).update_yaxes(tickfont_size=11)
    return figure


def _square(x: float, y: float, side: float, width: float, colour: str) -> dict[str, object]:
    line = {"color": colour, "width": width}
    return {"type": "rect", "x0": x, "x1": x + side, "y0": y, "y1": y + side, "line": line}
