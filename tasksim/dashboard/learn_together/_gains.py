"""Held-out gains, shown the same way in every tab."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from tasksim._base import to_csv, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together._tasks import TaskSplit
from tasksim.multitask import Gains
from tasksim.plots import gains_figure, heatmap, task_heatmap

#: A picture of this height ends within the first 720 pixels, even below a warning.
HEIGHT = 320
BALANCED = "Your classes are uneven, so the score counts a rare class as much as a common one."

_MOST_READ_OUT = 12
_R2 = "R² is the share of a task's variance that is explained."
#: The headers of columns that hold scores, and of the others.
_SCORES = {
    "alone": "Alone",
    "together": "Together",
    "gain": "Gain",
    "gain_low": "Gain, at least",
    "gain_high": "Gain, at most",
    "all_columns": "With every column",
}
_HEADERS = {
    "train_rows": "Training rows",
    "test_rows": "Held-out rows",
    "rmse_alone": "Typical error alone",
    "rmse_together": "Typical error together",
}


def headline(sentence: str, split: TaskSplit) -> None:
    """Show the answer, and the first warning, such as of a leak that would flatter it."""
    st.markdown(sentence)
    if split.warnings:
        first, *others = split.warnings
        st.warning(
            shell.message(first) + (f" The notes hold {len(others)} more." if others else "")
        )


def how_it_works(explain: Callable[[], None], *, expanded: bool = False) -> None:
    """Show a fold that ``explain`` fills once it is open, since charts are slow to draw."""
    st.session_state.setdefault("how", expanded)  # as an argument, a change would reset the fold
    fold = st.expander("How it works", key="how", on_change="rerun")
    if fold.open:
        with fold:
            explain()


def show_gains(
    result: Gains,
    split: TaskSplit,
    name: str,
    title: str,
    explain: Callable[[], None],
    notes: Sequence[str] = (),
) -> None:
    """Show the verdict and each task's gain, and fold the rest away.

    ``name`` begins the names of downloads, and ``title`` names the method in a saved image.
    """
    form = "z.2f" if split.numeric else ".1%"
    alone, together = (f"{result.table[key].mean():{form}}" for key in ("alone", "together"))
    headline(
        f"**{result.verdict}** on {split.subject}: {result.score_name} is **{together}** together "
        f"and **{alone}** alone; always guessing gives {result.guessing:{form}}.",
        split,
    )
    gains = result.table["gain"].head(_MOST_READ_OUT)
    listed = "; ".join(f"{task}, {100 * gain:+z.1f}" for task, gain in gains.items())
    interval = f"{100 * result.gain_low:+z.1f} to {100 * result.gain_high:+z.1f}"
    shell.chart(
        gains_figure(result, HEIGHT),
        "gains",
        alt=f"Each task's gain from learning together, in points: {listed}.",
        title=title,
        tasks=split.caption,
        numbers={"Alone": alone, "Together": together, "Gain in points": interval},
    )
    score = _R2 if split.numeric else BALANCED if result.balanced else ""
    st.caption(
        f"The mean gain on held-out rows is {100 * result.gain:+z.1f} points (95% interval "
        f"{interval}). An interval that crosses zero leaves a gain unclear. {score}"
    )
    how_it_works(explain)
    with st.expander("Each task's numbers, and downloads"):
        percent = st.column_config.NumberColumn(format="percent")
        table = result.table.round(3).rename(columns=_SCORES | _HEADERS).rename_axis("Task")
        shares = () if split.numeric else _SCORES.values()
        shell.dataframe(table, column_config=dict.fromkeys(shares, percent))
        shell.downloads(
            {
                "Download the gains (CSV)": (f"{name}_gains.csv", lambda: to_csv(result.table)),
                "Download everything (JSON)": (f"{name}.json", lambda: to_json(result.to_dict())),
            }
        )
    shell.notes([*split.warnings, *result.notes, *notes])


def similarity_chart(split: TaskSplit, title: str) -> None:
    """Show how alike the tasks are, or the button that measures it."""
    prior = split.prior()
    if prior is not None:
        matrix_chart(prior.similarity, "Similarity, with signs", "similarity", split, title)
        st.caption("1 is the same rule, 0 an unrelated one, and −1 the same with labels reversed.")


def matrix_chart(
    matrix: pd.DataFrame,
    heading: str,
    key: str,
    split: TaskSplit,
    title: str,
    *,
    directed: bool = False,
) -> None:
    """Show the heatmap of a matrix of tasks, with its extremes as the text equivalent.

    The rows of a ``directed`` matrix are targets, and its columns are sources.
    """
    draw = heatmap if directed else task_heatmap
    pairs = matrix.where(~np.eye(len(matrix), dtype=bool)).rename_axis(index=None, columns=None)
    values = pd.Series(pairs.stack()).dropna().sort_values()
    alt = f"{heading}, for each pair of tasks."
    extremes = {"greatest": -1, "least": 0} if len(values) else {}
    for word, at in extremes.items():
        alt += f" The {word} is {values.iloc[at]:z.2f}, for {' and '.join(values.index[at])}."
    shell.chart(draw(matrix, heading), key, alt=alt, title=title, tasks=split.caption)
