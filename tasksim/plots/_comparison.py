"""Pictures of a comparison of sources, and of the cells that explain it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import plotly.graph_objects as go

from tasksim._base import InputError, check_choice, count, shorten
from tasksim.plots._theme import (
    ACCENT,
    CLASS_COLOURS,
    NEUTRAL,
    class_colour,
    class_slots,
    new_figure,
    plain,
    translucent,
)
from tasksim.transfer import BASELINES

if TYPE_CHECKING:
    from tasksim.transfer import Comparison, Explanation

MOST_SOURCES = 8

_LONGEST_NAME = 20
MOST_CELLS = 8


@dataclass(frozen=True)
class _Line:
    """A line of a figure: a name at the left, a value with its interval, and words at the right."""

    name: str
    value: float
    low: float
    high: float
    words: str
    colour: str = NEUTRAL
    bold: bool = False


def comparison_figure(result: Comparison, kind: str = "errors") -> go.Figure:
    """Draw the expected ``"errors"``, the ``"baselines"`` or each source's ``"similarity"``.

    If the target has no labels to measure by, the only figure is each source's weight.
    """
    figures = {"errors": _errors, "baselines": _baselines, "similarity": _similarities}
    check_choice("kind", kind, figures)
    if result.measured:
        return figures[kind](result)
    if kind != "errors":
        raise InputError(f"{result.tasks[0].name} has too few labels to measure the {kind}.")
    return _weights(result)


def _errors(result: Comparison) -> go.Figure:
    found, rows = result.recommendation, result.expected_errors.head(1 + MOST_SOURCES)
    (_, *alone), *singly = rows.itertuples(name=None)
    same_digits = result.format_error(alone[0]) == result.format_error(found.error)
    finer = int(same_digits and alone[0] != found.error)

    def line(name: str, error: Sequence[Any], colour: str, bold: bool = False) -> _Line:
        value, low, high = error
        return _Line(name, value, low, high, result.format_error(value, finer), colour, bold)

    lines = [line("Target alone", alone, NEUTRAL if found.sources else ACCENT, not found.sources)]
    if found.sources:
        error = found.error, found.error_low, found.error_high
        lines.append(line("Recommended", error, ACCENT, bold=True))
    if len(singly) > 1 or not found.sources:
        for name, *own in singly:
            colour = translucent(ACCENT if name in found.sources else NEUTRAL, 0.6)
            lines.append(line(f"With {_short(name)}", own, colour))
    figure = _intervals(lines)
    figure.add_vline(alone[0], line={"color": NEUTRAL, "dash": "dot", "width": 1.5})
    return figure.update_xaxes(title=f"Expected {result.error_name}", **_error_axis(result))


def _similarities(result: Comparison) -> go.Figure:
    lines = []
    for name, found in list(result.similarities.items())[:MOST_SOURCES]:
        words, colour = (
            ("cannot tell", NEUTRAL) if found.cannot_tell else (f"{found.value:.2f}", ACCENT)
        )
        lines.append(_Line(_short(name), found.value, found.low, found.high, words, colour))
    return _intervals(lines).update_xaxes(title="Similarity", range=[-0.05, 1.05])


def _baselines(result: Comparison) -> go.Figure:
    table = result.baselines.sort_values("error", kind="stable")
    if not result.recommendation.sources:  # the recommended model is then the target's own
        table = table.loc[[name for name in table.index if BASELINES[name][1] != "recommended"]]
    words = [f"{result.format_error(error, 1)}" for error in table["error"]]
    models = [BASELINES[name] for name in table.index]
    colours = [ACCENT if kind == "tasksim" else NEUTRAL for kind, _ in models]
    names = [f"{kind}, {'alone' if rows == 'target alone' else rows}" for kind, rows in models]
    figure = _bars(names, table["error"].tolist(), words, colours)
    return figure.update_xaxes(title=f"Measured {result.error_name}", **_error_axis(result))


def _weights(result: Comparison) -> go.Figure:
    weights = result.recommendation.weights
    names = result.details.index[:MOST_SOURCES].tolist()
    shares = [weights.get(name, 0.0) for name in names]
    words = [f"{weights[name]:.0%}" if name in weights else "left out" for name in names]
    figure = _bars(list(map(_short, names)), shares, words, [ACCENT] * len(names))
    return figure.update_xaxes(title="Share of the evidence", tickformat=".0%", rangemode="tozero")


def _error_axis(result: Comparison) -> dict[str, object]:
    return {"nticks": 5, "tickangle": 0} | (
        {} if result.outcome == "number" else {"tickformat": ".1~%"}
    )


def _listed(names: Sequence[str], words: Sequence[str]) -> go.Figure:
    """Return a figure with a line for each name, and its words in a column clear of every mark."""
    figure = new_figure(min(max(100 + 40 * len(names), 260), 380))
    for row, text in enumerate(words):
        figure.add_annotation(
            x=1, xref="paper", xanchor="left", xshift=4, y=row, text=text, showarrow=False
        )
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=names,
        range=[len(names) - 0.5, -0.5],
        zeroline=False,
        showgrid=False,
        fixedrange=True,
    )
    figure.update_xaxes(zeroline=False, fixedrange=True, showline=True)
    longest = max(len(text.removeprefix("<b>").removesuffix("</b>")) for text in words)
    return figure.update_layout(showlegend=False, margin_r=16 + 9 * longest)


def _intervals(lines: Sequence[_Line]) -> go.Figure:
    forms = ["<b>{}</b>" if line.bold else "{}" for line in lines]
    figure = _listed(
        [form.format(plain(line.name)) for form, line in zip(forms, lines, strict=True)],
        [form.format(line.words) for form, line in zip(forms, lines, strict=True)],
    )
    for row, line in enumerate(lines):
        figure.add_scatter(
            x=[line.low, line.value, line.high],
            y=[row] * 3,
            mode="lines+markers",
            line={"color": line.colour, "width": 5 if line.bold else 2.5},
            marker={"size": [0, 16 if line.bold else 10, 0], "opacity": 1, "line_width": 0},
            cliponaxis=False,
            hoverinfo="x",
        )
    return figure


def _bars(
    names: Sequence[str], values: Sequence[float], words: Sequence[str], colours: Sequence[str]
) -> go.Figure:
    figure = _listed(list(map(plain, names)), words)
    return figure.add_bar(
        x=values, orientation="h", marker_color=colours, width=0.6, hoverinfo="skip"
    )


def _short(name: object) -> str:
    return shorten(name, _LONGEST_NAME, keep_end=True)


def learning_curves(result: Comparison, curve: pd.DataFrame, sources: Sequence[str]) -> go.Figure:
    """Draw error against target rows, alone and with these sources."""
    figure = new_figure(320)
    helpers = _short(sources[0]) if len(sources) == 1 else count(len(sources), "source")
    lines = (
        ("error_alone", "alone", NEUTRAL, "dash"),
        ("error_with", f"with {helpers}", ACCENT, None),
    )
    for column, name, colour, dash in lines:
        figure.add_scatter(
            x=curve.index,
            y=curve[column],
            mode="lines+markers",
            name=plain(name),
            line={"color": colour, "dash": dash, "width": 3},
        )
    figure.update_xaxes(title="Target rows learned from", type="log", tickvals=curve.index)
    title = f"Measured {result.error_name}"
    span = "normal" if result.outcome == "number" else "tozero"  # an RMSE seldom comes near 0
    return figure.update_yaxes(title=title, rangemode=span, **_error_axis(result))


def explanation_figure(explanation: Explanation) -> go.Figure:
    """Draw each of the largest cells' target rows by class, or their mean and spread."""
    cells, mix = explanation.cells.head(MOST_CELLS), explanation.mix.head(MOST_CELLS)
    names = [f"Cell {cell}" for cell in cells.index]
    figure = new_figure(130 + 30 * len(cells)).update_yaxes(autorange="reversed")
    if explanation.outcome == "number":
        figure.add_scatter(
            x=mix["mean"],
            y=names,
            mode="markers",
            marker={"color": ACCENT, "size": 11},
            error_x={"array": mix["spread"], "color": ACCENT},
        )
        return figure.update_xaxes(title="The target's mean, ± a standard deviation")
    slots = class_slots(mix.columns.to_numpy())
    for (label, shares), slot in zip(mix.items(), slots, strict=True):
        rows = (shares * cells["rows"]).round()
        if rows.any():
            figure.add_bar(
                x=rows,
                y=names,
                orientation="h",
                name=plain(shorten(label, _LONGEST_NAME)),
                marker_color=class_colour(slot),
            )
    figure.update_layout(
        barmode="stack", showlegend=mix.shape[1] <= len(CLASS_COLOURS), legend_traceorder="normal"
    )
    return figure.update_xaxes(title="Target rows")
