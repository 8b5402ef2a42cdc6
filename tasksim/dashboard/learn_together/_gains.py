"""Held-out gains, shown the same way in every tab."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.learn_together._split import TaskSplit
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.ui import chart, literal, message
from tasksim.multitask import Gains
from tasksim.plots import gains_figure

_HEIGHT, _MOST_HEIGHT, _PIXELS_A_TASK = 330, 520, 14
_MOST_WARNINGS, _MOST_READ_OUT = 3, 12
_CAPTION = (
    "{} together minus alone, on held-out rows, in points of 0.01. A 95% interval that crosses "
    "zero leaves the gain unclear."
)
_R2 = " R² is the share of a task's variance that is explained: 0 is no better than its mean."
_SHARES = ("alone", "together", "gain", "gain_low", "gain_high", "all_columns")


def chart_height(split: TaskSplit) -> int:
    """Return the height of a figure that has a row for each task."""
    return max(_HEIGHT, min(_PIXELS_A_TASK * len(split.tasks), _MOST_HEIGHT))


def name_tasks(split: TaskSplit) -> None:
    """Say which tasks the view learns."""
    st.caption(literal(split.description))


def warn(warnings: Sequence[str]) -> None:
    """Show suspected leaks, which would make the numbers beside them too good."""
    if warnings:
        shown, rest = warnings[:_MOST_WARNINGS], len(warnings[_MOST_WARNINGS:])
        more = [f"The notes below list {rest} more."] if rest else []
        st.warning("\n\n".join([*map(message, shown), *more]))


def headline(result: Gains, split: TaskSplit) -> None:
    """Show the mean accuracies, say whether they differ, and warn of leaks."""
    *metrics, words = st.columns([2, 2, 2, 5], vertical_alignment="center")
    for place, (label, value) in zip(metrics, _numbers(result, split).items(), strict=True):
        place.metric(label, value)
    finding = "No clear difference"
    if result.gain_low > 0 or result.gain_high < 0:
        finding = "Learning together helps" if result.gain > 0 else "Learning together hurts"
    interval = f"{100 * result.gain_low:+z.1f} to {100 * result.gain_high:+z.1f}"
    words.markdown(
        f"**{finding}** on {split.subject}: the mean gain on held-out rows is {interval} points "
        "(95% interval)."
    )
    warn(split.warnings)


def _numbers(result: Gains, split: TaskSplit) -> dict[str, str]:
    score, form = ("R²", "z.3f") if split.numeric else ("Accuracy", ".1%")
    return {
        f"{score} alone": f"{result.table['alone'].mean():{form}}",
        f"{score} together": f"{result.table['together'].mean():{form}}",
        "Gain in points": f"{100 * result.gain:+z.1f}",
    }


def gains_chart(result: Gains, split: TaskSplit, title: str) -> None:
    """Show each task's gain. ``title`` names the method in a saved image."""
    gains = result.table["gain"].head(_MOST_READ_OUT)
    listed = "; ".join(f"{name}, {100 * gain:+z.1f}" for name, gain in gains.items())
    chart(
        gains_figure(result, chart_height(split)),
        "gains",
        alt=f"Each task's gain from learning together, in points: {listed}.",
        title=title,
        tasks=split.caption,
        numbers=_numbers(result, split),
    )
    st.caption(_CAPTION.format("R²") + _R2 if split.numeric else _CAPTION.format("Accuracy"))


def matrix_chart(
    figure: go.Figure, matrix: pd.DataFrame, key: str, split: TaskSplit, title: str
) -> None:
    """Show the heatmap of a matrix of tasks, with its extremes as the text equivalent."""
    pairs = matrix.where(~np.eye(len(matrix), dtype=bool)).rename_axis(index=None, columns=None)
    values = pd.Series(pairs.stack()).dropna().sort_values()
    alt = f"{figure.layout.title.text}, for each pair of tasks."
    for word, at in (("greatest", -1), ("least", 0)) if len(values) else ():
        alt += f" The {word} is {values.iloc[at]:z.2f}, for {' and '.join(values.index[at])}."
    chart(figure, key, alt=alt, title=title, tasks=split.caption)


def gains_table(result: Gains, name: str) -> None:
    """Offer the table and the whole result as files called ``name``, and show the table."""
    downloads(
        {
            "Download the gains (CSV)": (f"{name}_gains.csv", lambda: to_csv(result.table)),
            "Download everything (JSON)": (f"{name}.json", lambda: to_json(result.to_dict())),
        }
    )
    with st.expander("Each task's numbers"):
        percent = st.column_config.NumberColumn(format="percent")
        shares = () if "rmse_alone" in result.table else _SHARES
        st.dataframe(result.table.round(3), column_config=dict.fromkeys(shares, percent))
