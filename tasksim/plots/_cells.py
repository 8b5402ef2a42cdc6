"""What a source's cells hold of the target: its classes, or the mean of its outcome."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from tasksim.plots._theme import (
    ACCENT,
    NEUTRAL,
    class_colour,
    class_slots,
    new_figure,
    plain,
    titled_figure,
    translucent,
)
from tasksim.similarity import CellMeans, CellTable, EmpiricalSimilarity

_MOST_BARS = 8
_MOST_CELLS = 12


def cell_bars(
    table: CellTable,
    done: int | None = None,
    *,
    digits: int = 3,
    height: int = 380,
    type_size: int = 14,
) -> go.Figure:
    """Show the class masses of the largest cells, numbered from 1, with each winner in full colour.

    With ``done``, show the cells around that number, and the winners of the first ``done`` only.
    """
    title = "Source cell"
    if done is None:
        done, cells = len(table), np.sort(np.argsort(-table.total, kind="stable")[:_MOST_BARS])
        if len(cells) < len(table):
            title += f" (the largest {len(cells)} of {len(table):,})"
    else:
        first = min(max(done - _MOST_BARS // 2 - 1, 0), max(len(table) - _MOST_BARS, 0))
        cells = np.arange(first, min(first + _MOST_BARS, len(table)))
    masses = table.mass[cells].toarray()
    figure = titled_figure(height, type_size, title, "Share of the target")
    for code, slot in enumerate(class_slots(table.classes)):
        counted = (cells < done) & (table.winner[cells] == code)
        figure.add_bar(
            x=(cells + 1).tolist(),
            y=masses[:, code].tolist(),
            name=f"Class {plain(table.classes[code])}",
            marker={
                "color": [
                    translucent(class_colour(slot), 1 if chosen else 0.25) for chosen in counted
                ],
                "line": {"color": class_colour(slot), "width": 1.5},
            },
            text=np.where(counted, np.char.mod(f"%.{digits}f", masses[:, code]), "").tolist(),
            textposition="outside",
            constraintext="none",
            cliponaxis=False,
        )
    figure.update_layout(xaxis={"type": "category"}, yaxis={"range": [0, 1.15 * table.best.max()]})
    return figure


def empirical_bars(result: EmpiricalSimilarity) -> go.Figure:
    """Show how the target's rows vote in the largest of the source's learned cells."""
    cells = result.cells
    figure = cell_bars(cells) if isinstance(cells, CellTable) else cell_means(cells)
    return figure.update_layout(
        title_text=f"ETS {result.ets:.3f}", margin_t=40, legend={"x": 1, "xanchor": "right"}
    )


def cell_means(table: CellMeans) -> go.Figure:
    """Show the mean and spread of the largest cells, numbered from 1, lowest mean first."""
    cells = np.argsort(-table.total, kind="stable")[:_MOST_CELLS]
    cells = cells[np.argsort(table.mean[cells], kind="stable")]
    title = "Source cell and its share of the target"
    if len(cells) < len(table):
        title += f" (the largest {len(cells)} of {len(table):,})"
    figure = new_figure()
    figure.add_scatter(
        x=[f"{cell + 1}<br>{table.total[cell]:.0%}" for cell in cells],
        y=table.mean[cells].tolist(),
        error_y={"array": table.spread[cells].tolist(), "color": NEUTRAL},
        mode="markers",
        marker={"color": ACCENT, "size": 11},
        name="Mean and standard deviation",
    )
    figure.add_hline(
        float(table.total @ table.mean),
        line={"color": NEUTRAL, "dash": "dot"},
        annotation={"text": "the whole target"},
        annotation_position="top left",
    )
    return figure.update_layout(
        showlegend=False,
        xaxis={"type": "category", "title": title},
        yaxis={"title": "Mean ± standard deviation"},
    )
