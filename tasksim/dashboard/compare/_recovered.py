"""Compare's panel of recovered TS and ATS."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.shell import ui
from tasksim.plots import interval_figure
from tasksim.similarity import RecoveredSimilarity, RecoveredSources


def show_recovered(found: RecoveredSources) -> None:
    """Show the estimates that are reliable, and why the others are not."""
    st.markdown(
        "ETS depends on the rule that cuts the cells. The true task similarity (TS) does not, "
        "and it can be recovered from rows when the labels depend on only a few columns."
    )
    if found.reliable:
        name = max(found.reliable, key=lambda name: found.reliable[name].ts)
        values = [
            f"{name}: TS {one.ts:.2f}, ATS {one.ats:.2f}." for name, one in found.reliable.items()
        ]
        alt = f"Recovered similarity of each source, with intervals. {' '.join(values)}"
        ui.chart(interval_figure(found.reliable), "recovered-similarity", alt=alt)
        st.markdown(_sentence(name, found.reliable[name]))
        st.dataframe(found.frame())
    if found.withheld:
        reasons = "\n".join(f"- None for {ui.message(reason)}" for reason in found.reasons)
        st.info(
            "No estimate is shown where it would not be reliable. The comparison does not "
            f"depend on it.\n\n{reasons}"
        )
    ui.notes(found.remarks, title="Notes on these estimates")


def _sentence(name: str, result: RecoveredSimilarity) -> str:
    cells, tied = len(result.cells), int(result.cells.tied.sum())
    ties = (
        f"In {tied} of them no target class clearly leads; without those, the adjusted "
        f"similarity (ATS) is **{result.ats:.2f}**."
        if tied
        else "None is tied between target classes, so the adjusted similarity (ATS) is the same."
    )
    return (
        f"TS is highest for **{ui.literal(name)}**: relabelled, its {cells} cells give "
        f"**{result.ts:.0%}** of the target's rows their likeliest class. {ties} "
        "Lines are approximate 95% intervals."
    )
