"""Elements that every page shows in the same way."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from tasksim._base import InputError, distinct_notes, worded
from tasksim.dashboard.shell.charts import chart, class_legend
from tasksim.dashboard.shell.text import literal, spell_out
from tasksim.dashboard.shell.wording import as_control

__all__ = ["chart", "class_legend", "guard", "literal", "message", "notes", "spell_out"]


def message(note: object) -> str:
    """Return a note or a refusal as Markdown, with its options named as the page's controls."""
    return literal(worded(note, as_control))


def notes(lines: Iterable[str], *, title: str = "Notes", expanded: bool = False) -> None:
    """Show a result's notes as a folded list."""
    if listed := distinct_notes(lines):
        with st.expander(f"{title} ({len(listed)})", expanded=expanded):
            st.markdown("\n".join(f"- {message(line)}" for line in listed))


@contextmanager
def guard() -> Iterator[None]:
    """Show a refusal of bad input in place of what the block would have drawn.

    Every page runs inside one. A fragment reruns alone, so it needs its own.
    """
    try:
        yield
    except InputError as error:
        st.error(message(error))
