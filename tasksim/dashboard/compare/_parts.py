"""Elements that the tabs have in common."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd
import streamlit as st

from tasksim.dashboard import shell

#: A longer table scrolls in a grid; a shorter one is written out, and its sentences wrap.
_MOST_WRITTEN_ROWS = 15


class Answer:
    """The top of a tab, and the warnings and notes that the page shows when the tab is drawn."""

    def __init__(self, warnings: tuple[str, ...]) -> None:
        self.top = st.container(key="compare_headline")
        self._headline = self.top.empty()
        self.warnings = list(warnings)
        self.notes: list[str] = []

    def say(self, *sentences: str) -> None:
        """Show the answer in place of any earlier one. Its first sentence is the heading."""
        text = "\n\n".join(map(shell.message, sentences))
        self._headline.markdown(text and f"#### {text}", anchors=False)

    def warn(self, warnings: tuple[str, ...]) -> None:
        """Put warnings before those that there are."""
        self.warnings = [*warnings, *self.warnings]


def fold(title: str, key: str, draw: Callable[[], None]) -> None:
    """Show a fold that computes and draws nothing until it is opened."""
    box = st.expander(shell.literal(title), key=f"compare_{key}", on_change="rerun")
    if box.open:
        with box, shell.guard():
            draw()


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
