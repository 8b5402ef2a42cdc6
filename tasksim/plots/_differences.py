"""What differs between two tables: columns, outcomes, effects and the regions of their rules."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tasksim._base import InputError, amount, check_choice, quote, shorten
from tasksim.plots._theme import (
    ACCENT,
    NEUTRAL,
    add_band,
    class_colour,
    class_slots,
    combined,
    name_ticks,
    new_figure,
    plain,
    translucent,
)

if TYPE_CHECKING:
    from tasksim._differences import Differences

_MOST_COLUMNS = 8
#: Beyond this many classes, bars show those that differ most and pool the rest.
_MOST_CLASSES = 10
_LONGEST_NAME = 22
_LINE = 26
_HEIGHT = 360
_PERCENT_AXIS = {"range": [0, 1], "tickformat": ".0%", "fixedrange": True}


def differences_figure(
    found: Differences, kind: str | None = None, column: str | None = None
) -> go.Figure:
    """Draw one kind of figure, one column's effect, or all of ``found.figures`` together."""
    if column is not None:
        return _effect(found, check_choice("column", column, found.curves))
    if kind is not None:
        table = "outcomes" if check_choice("kind", kind, _FIGURES) == "shares" else kind
        if not len(getattr(found, table)):
            raise InputError(f"This result has no {kind} to draw; choose from {found.figures}.")
        return _FIGURES[kind](found)
    figures = [
        _FIGURES[name](found).update_layout(
            title_text=plain(difference_title(found, name)), height=_HEIGHT, margin_t=40
        )
        for name in found.figures
    ]
    return combined(figures).update_layout(barmode="stack", uniformtext=_UNIFORM_TEXT)


def difference_title(found: Differences, kind: str) -> str:
    """Return a heading for one of the figures."""
    if kind == "effects":
        return f"The effect of {found.effects.index[0]}"
    if kind == "columns":
        return "The columns that differ" if found.columns["differs"].any() else "The columns"
    if kind == "regions":
        return "Where the rule differs"
    return "The outcome's level and spread" if found.outcome == "number" else "Class shares"


def difference_caption(found: Differences, kind: str) -> str:
    """Say how to read one of the figures."""
    if kind == "effects":
        return "The outcome at each value, with the other columns as they are, and a 90% interval."
    if kind == "columns":
        caption = "Each line shows the rows that meet one column's most telling condition."
        return caption if found.columns["differs"].any() else f"{caption} All may be chance."
    if found.outcome == "number":
        if kind == "regions":
            return "Each line shows the mean outcome of both tables' rows in one region."
        return (
            "A box spans the middle half of the outcomes, and its whiskers the middle 80%. The "
            "solid line is the median, and the dashed line the mean."
        )
    if kind == "regions":
        return "Each pair of bars shows the classes of both tables' rows in one region."
    caption = "Each bar shows the classes of one table."
    if _shows_expected(found):
        caption += (
            f" “Expected” is what the rule of {found.source} gives on the inputs of {found.target}."
        )
    return caption


def _effect(found: Differences, column: str | None = None) -> go.Figure:
    """Draw two curves with bands, or paired points for categories; by default the most changed."""
    column = found.effects.index[0] if column is None else column
    curves, figure = found.curves[column], new_figure(_HEIGHT)
    paired = len(curves) == 2 or pd.api.types.is_string_dtype(curves.index)
    if paired:
        span = curves.max(axis=1) - curves.min(axis=1) + 1e-12
        clarity = (curves["target"] - curves["source"]).abs() / span
        curves = curves[clarity.rank(method="first", ascending=False) <= _MOST_CLASSES]
        figure.update_xaxes(name_ticks(curves.index.astype(str).str.removesuffix(".0")))
        figure.update_xaxes(range=[-0.5, len(curves) - 0.5])
    for side, name, colour, symbol in _looks(found):
        mean, low, high = (curves[side + suffix].to_numpy() for suffix in ("", "_low", "_high"))
        if paired:
            figure.add_scatter(
                x=np.arange(len(curves)) + (0.08 if side == "source" else -0.08),
                y=mean,
                error_y={"array": high - mean, "arrayminus": mean - low},
                name=name,
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 14},
                hoverinfo="y",
            )
            continue
        add_band(figure, curves.index, low, high, translucent(colour, 0.2))
        line = {"color": colour, "width": 3, "dash": "dash" if side == "source" else "solid"}
        figure.add_scatter(x=curves.index, y=mean, name=name, mode="lines", line=line)
    figure.update_xaxes(title=plain(shorten(column, 60)), zeroline=False)
    if found.outcome == "number":
        return figure.update_yaxes(title="Mean outcome")
    label = plain(quote(found.effects.loc[column, "class"]))
    return figure.update_yaxes(title=f"Chance of {label}", tickformat=".0%", rangemode="tozero")


def _columns(found: Differences) -> go.Figure:
    differs = found.columns["differs"]
    table = (found.columns[differs] if differs.any() else found.columns).head(_MOST_COLUMNS)
    names = [_wrapped(condition or name) for name, condition in table["condition"].items()]
    pairs = table[["target_share", "source_share"]].to_numpy()
    figure = _dumbbells(found, names, pairs, "{:.0%}".format)
    axis = {"range": [-0.14, 1.14], "tickvals": [0, 0.5, 1], "title": "Share of rows"}
    return figure.update_xaxes(_PERCENT_AXIS | axis)


def _shares(found: Differences) -> go.Figure:
    table, names = found.outcomes, _names(found)
    if found.outcome == "class":
        sides, labels = ["target", "source"], names
        if _shows_expected(found):
            sides, labels = ["target", "expected", "source"], [names[0], "Expected", names[1]]
        return _mixes(found, table[sides].to_numpy().T, labels, list(range(len(sides))))
    figure = _figure(names, [0, 1], 50)
    parts = {"lowerfence": "10%", "q1": "25%", "q3": "75%", "upperfence": "90%"}
    for place, (side, _, colour, _) in enumerate(_looks(found)):
        measures = parts | {"median": "median", "mean": "mean"}
        values = {name: [table[side][measure]] for name, measure in measures.items()}
        figure.add_box(
            y=[place], orientation="h", marker_color=colour, width=0.6, showlegend=False, **values
        )
    return figure.update_xaxes(title="Outcome")


def _regions(found: Differences) -> go.Figure:
    table = found.regions
    where = [_wrapped(conditions) for conditions in table["conditions"]]
    if found.outcome == "number":
        pairs = table[["target_mean", "source_mean"]].to_numpy()
        reach = 0.3 * (np.ptp(pairs) or 1.0)
        figure = _dumbbells(found, where, pairs, amount, 64)
        return figure.update_xaxes(
            title="Mean outcome", range=[pairs.min() - reach, pairs.max() + reach]
        )
    mixes, labels, places = [], [], []
    for number, region in enumerate(table.to_dict("records")):
        for offset, (side, name, _, _) in enumerate(_looks(found)):
            mixes.append(list(region[f"{side}_mix"].values()))
            labels.append(f"{name} ({region[f'{side}_rows']:,})")
            places.append(3.2 * number + offset + 1)
    figure = _mixes(found, np.array(mixes), labels, places)
    headings = [f"<b>{plain(shorten(text, 90))}</b>" for text in table["conditions"]]
    figure.add_scatter(
        x=[0] * len(table),
        y=[place - 0.9 for place in places[::2]],
        text=headings,
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )
    return figure.update_yaxes(range=[places[-1] + 0.6, -0.5])


def _shows_expected(found: Differences) -> bool:
    return "expected" in found.outcomes and found.inputs.differs and found.shares.differs


def _names(found: Differences) -> list[str]:
    return [plain(shorten(n, _LONGEST_NAME, keep_end=True)) for n in (found.target, found.source)]


def _looks(found: Differences) -> list[tuple[str, str, str, str]]:
    """Return the side, name, colour and symbol of the target and of the source."""
    target, source = _names(found)
    return [("target", target, ACCENT, "circle"), ("source", source, NEUTRAL, "diamond")]


def _wrapped(text: object) -> str:
    return "<br>".join(map(plain, textwrap.wrap(str(text), _LINE, max_lines=3, placeholder="…")))


def _figure(labels: Sequence[str], places: Sequence[float], pixels: int) -> go.Figure:
    """Return a figure with a line of so many pixels for each label, from the top down."""
    figure = new_figure(round(pixels * (places[-1] + 1)) + 120)
    figure.update_yaxes(
        tickvals=places,
        ticktext=labels,
        range=[places[-1] + 0.6, -0.6],
        showgrid=False,
        zeroline=False,
        fixedrange=True,
    )
    legend = {"traceorder": "normal", "itemclick": False, "itemdoubleclick": False}
    return figure.update_layout(legend=legend).update_xaxes(zeroline=False)


def _dumbbells(
    found: Differences,
    labels: list[str],
    pairs: Any,
    form: Callable[[float], str],
    pixels: int = 38,
) -> go.Figure:
    """Draw the target's and the source's value on one line for each label."""
    places = list(range(len(labels)))
    figure = _figure(labels, places, pixels)
    figure.add_scatter(
        x=[value for pair in pairs for value in (*pair, None)],
        y=[value for place in places for value in (place, place, None)],
        mode="lines",
        line={"color": translucent(NEUTRAL, 0.5), "width": 3},
        hoverinfo="skip",
        showlegend=False,
    )
    for side, (_, name, colour, symbol) in enumerate(_looks(found)):
        on_right = (pairs[:, 0] >= pairs[:, 1]) != side
        figure.add_scatter(
            x=pairs[:, side],
            y=places,
            name=name,
            mode="markers+text",
            marker={"color": colour, "size": 14, "symbol": symbol},
            text=[form(value) for value in pairs[:, side]],
            textposition=np.where(on_right, "middle right", "middle left"),
            cliponaxis=False,
            hoverinfo="skip",
        )
    return figure


def _mixes(found: Differences, mixes: Any, labels: list[str], places: Sequence[float]) -> go.Figure:
    """Draw a stacked bar of class shares for each row of ``mixes``."""
    classes = found.outcomes.index.to_numpy()
    shown = np.sort(np.argsort(-np.ptp(mixes, axis=0), kind="stable")[:_MOST_CLASSES])
    slots = class_slots(classes) if len(shown) == len(classes) else range(len(shown))
    parts = [
        (plain(shorten(classes[k], _LONGEST_NAME)), class_colour(slot), mixes[:, k])
        for k, slot in zip(shown, slots, strict=True)
    ]
    others = len(classes) - len(shown)
    if others:
        parts.append((f"{others:,} more", NEUTRAL, 1 - mixes[:, shown].sum(axis=1)))
    figure = _figure(labels, places, 36)
    for name, colour, shares in parts:
        figure.add_bar(
            x=shares,
            y=list(places),
            orientation="h",
            name=name,
            marker_color=colour,
            width=0.85,
            texttemplate="%{x:.0%}",
            textposition="inside",
            insidetextanchor="middle",
            hovertemplate="%{x:.1%}",
        )
    figure.update_layout(barmode="stack", uniformtext=_UNIFORM_TEXT)
    return figure.update_xaxes(_PERCENT_AXIS)


_UNIFORM_TEXT = {"minsize": 11, "mode": "hide"}
_FIGURES: dict[str, Callable[[Differences], go.Figure]] = {
    "effects": _effect,
    "columns": _columns,
    "shares": _shares,
    "regions": _regions,
}
