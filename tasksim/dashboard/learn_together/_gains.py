"""Held-out gains, shown the same way in every tab."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim._base import to_csv, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together._tasks import TaskSplit
from tasksim.dashboard.shell import Computation
from tasksim.multitask import Gains, SimilarityPrior
from tasksim.plots import gains_figure, heatmap, task_heatmap

Result = TypeVar("Result", bound=Gains)

_HEIGHT = 330
_MOST_HEIGHT = 520
_PIXELS_A_TASK = 14
_MOST_WARNINGS = 3
_MOST_READ_OUT = 12
_CAPTION = (
    "{} together minus alone, on held-out rows, in points (hundredths). A 95% interval that "
    "crosses zero leaves the gain unclear."
)
_R2 = " R² is the share of a task's variance that is explained: 0 is no better than its mean."
_SIGNED = (
    "1 is the same task, 0 no better than chance, and −1 the same task with its labels reversed."
)
_UNSIGNED = "1 is the same task, whatever its labels are called, and 0 is no better than chance."
_SHARES = ("alone", "together", "gain", "gain_low", "gain_high", "all_columns")


def chart_height(split: TaskSplit) -> int:
    """Return the height of a figure that has a row for each task."""
    return max(_HEIGHT, min(_PIXELS_A_TASK * len(split.tasks), _MOST_HEIGHT))


def name_tasks(split: TaskSplit, aim: str = "") -> None:
    """Say which tasks the view learns, and what it does with them."""
    st.caption(shell.literal(f"{split.description} {aim}"))


def _warn(warnings: Sequence[str]) -> None:
    """Show suspected leaks, which would make the numbers beside them too good."""
    if warnings:
        shown, rest = warnings[:_MOST_WARNINGS], len(warnings[_MOST_WARNINGS:])
        more = [f"The notes below list {rest} more."] if rest else []
        st.warning("\n\n".join([*map(shell.message, shown), *more]))


def headline(numbers: Mapping[str, str], finding: str, warnings: Sequence[str] = ()) -> None:
    """Show some numbers beside the Markdown that reads them, and warn of leaks."""
    with st.container(horizontal=True, vertical_alignment="center", key="headline"):
        for label, value in numbers.items():
            st.metric(label, value, width="content")
        st.markdown(finding, width="stretch")
    _warn(warnings)


def run_beside_similarity(
    work: Computation[Result],
    split: TaskSplit,
    prior: SimilarityPrior,
    title: str,
    *,
    signed: bool = False,
    measured: str = "Measured on training rows.",
) -> tuple[Result, DeltaGenerator, DeltaGenerator] | None:
    """Show the similarity at once, and the headline of ``work`` above it when that is done.

    Return the result and the two columns beside the similarity, or None while the work waits.
    ``title`` names the method in a saved image.
    """
    answer = st.container()
    left, middle, right = st.columns(3)
    with left:
        matrix = prior.similarity if signed else prior.similarity.abs()
        heading = "Similarity, with signs" if signed else "Similarity"
        matrix_chart(matrix, heading, "similarity", split, title, signed=signed)
        st.caption(f"{measured} {_SIGNED if signed else _UNSIGNED}")
    with answer:
        result = work.run()
        if result is not None:
            headline(_numbers(result, split), _finding(result, split), split.warnings)
            return result, middle, right
    shell.notes(prior.notes)
    return None


def _finding(result: Gains, split: TaskSplit) -> str:
    finding = "No clear difference"
    if result.gain_low > 0 or result.gain_high < 0:
        finding = "Learning together helps" if result.gain > 0 else "Learning together hurts"
    return (
        f"**{finding}** on {split.subject}: the mean gain on held-out rows is {_interval(result)} "
        "points (95% interval)."
    )


def _interval(result: Gains) -> str:
    return f"{100 * result.gain_low:+z.1f} to {100 * result.gain_high:+z.1f}"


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
    shell.chart(
        gains_figure(result, chart_height(split)),
        "gains",
        alt=f"Each task's gain from learning together, in points: {listed}.",
        title=title,
        tasks=split.caption,
        numbers=_numbers(result, split) | {"95% interval": _interval(result)},
    )
    st.caption(_CAPTION.format("R²") + _R2 if split.numeric else _CAPTION.format("Accuracy"))


def matrix_chart(
    matrix: pd.DataFrame,
    heading: str,
    key: str,
    split: TaskSplit,
    title: str,
    *,
    signed: bool = True,
    directed: bool = False,
) -> None:
    """Show the heatmap of a matrix of tasks, with its extremes as the text equivalent.

    The rows of a ``directed`` matrix are targets, and its columns are sources.
    """
    draw = heatmap if directed else task_heatmap
    figure = draw(matrix, heading, height=chart_height(split), signed=signed)
    pairs = matrix.where(~np.eye(len(matrix), dtype=bool)).rename_axis(index=None, columns=None)
    values = pd.Series(pairs.stack()).dropna().sort_values()
    alt = f"{heading}, for each pair of tasks."
    extremes = {"greatest": -1, "least": 0} if len(values) else {}
    for word, at in extremes.items():
        alt += f" The {word} is {values.iloc[at]:z.2f}, for {' and '.join(values.index[at])}."
    shell.chart(figure, key, alt=alt, title=title, tasks=split.caption)


def details(result: Gains, split: TaskSplit, prior: SimilarityPrior, name: str, how: str) -> None:
    """Offer the result as files called ``name``, and fold away its table, ``how`` and notes."""
    shell.downloads(
        {
            "Download the gains (CSV)": (f"{name}_gains.csv", lambda: to_csv(result.table)),
            "Download everything (JSON)": (f"{name}.json", lambda: to_json(result.to_dict())),
        }
    )
    with st.expander("Each task's numbers"):
        percent = st.column_config.NumberColumn(format="percent")
        shares = () if split.numeric else _SHARES
        st.dataframe(result.table.round(3), column_config=dict.fromkeys(shares, percent))
    st.expander("How it works").markdown(how)
    shell.notes([*split.warnings, *result.notes, *prior.notes])
