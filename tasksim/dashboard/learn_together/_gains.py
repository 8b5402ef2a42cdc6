"""Held-out gains, shown the same way in every tab."""

from __future__ import annotations

import streamlit as st

from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.shared.export import downloads
from tasksim.multitask import Gains

GAINS_CAPTION = (
    "Accuracy together minus accuracy alone, on held-out rows. A 95% interval that crosses zero "
    "leaves the gain unclear."
)
_SHARES = ("alone", "together", "gain", "gain_low", "gain_high", "all_columns")


def headline(result: Gains) -> None:
    """Show the mean accuracies, and say whether they differ."""
    with st.container(horizontal=True):
        st.metric("Accuracy alone", f"{result.table['alone'].mean():.1%}")
        st.metric("Accuracy together", f"{result.table['together'].mean():.1%}")
        st.metric("Gain in points", f"{100 * result.gain:+z.1f}")
    finding = "No clear difference"
    if result.gain_low > 0 or result.gain_high < 0:
        finding = "Learning together helps" if result.gain > 0 else "Learning together hurts"
    interval = f"{100 * result.gain_low:+z.1f} to {100 * result.gain_high:+z.1f}"
    st.caption(f"**{finding}**: the mean gain on held-out rows is {interval} points (95%).")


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
        st.dataframe(result.table.round(3), column_config=dict.fromkeys(_SHARES, percent))
