"""Elements that the tabs have in common."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard.compare._work import Work

_MOST_WARNINGS = 3
#: A longer table scrolls in a grid; a shorter one is written out, and its sentences wrap.
_MOST_WRITTEN_ROWS = 15


def headline(sentence: str) -> None:
    """Show the sentence that answers a tab's question."""
    st.markdown(f"#### {shell.message(sentence)}", anchors=False)


def warn(work: Work, warnings: Iterable[str]) -> None:
    """Show what casts doubt on a headline, unless the upload panel shows it just above."""
    above = () if work.chosen.is_example else work.chosen.tasks.warnings[:1]
    own = [warning for warning in warnings if warning not in above]
    for warning in own[:_MOST_WARNINGS]:
        st.warning(shell.message(warning))
    shell.notes(own[_MOST_WARNINGS:], title="More warnings")


def table(frame: pd.DataFrame) -> None:
    """Show a frame of users' text."""
    flat = frame.reset_index()
    if len(flat) > _MOST_WRITTEN_ROWS:
        shell.dataframe(flat, hide_index=True)
    else:
        st.table(
            flat.map(shell.literal).rename(columns=shell.literal),
            border="horizontal",
            hide_index=True,
        )
