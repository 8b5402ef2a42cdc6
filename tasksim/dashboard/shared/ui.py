"""Elements that every page shows in the same way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tasksim._utils.errors import InputError
from tasksim._utils.notes import distinct_notes, worded
from tasksim.dashboard.shared.wording import as_control

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
#: Markdown makes links, arrows and emoji of these even when they are escaped.
_AUTOMATIC = re.compile(r":(?=\S)|(?<=www)\.|@|<(?=[-=])|[->](?=[->=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Escape users' text for anything that renders Markdown: messages, labels, metrics."""
    broken = _AUTOMATIC.sub(lambda match: match[0] + _WORD_JOINER, " ".join(str(text).split()))
    return _PUNCTUATION.sub(lambda match: "\\" + match[0], broken)


def message(note: object) -> str:
    """Return a note or a refusal as Markdown, with its options named as the page's controls."""
    return literal(worded(note, as_control))


def chart(figure: go.Figure, key: str, **options: Any) -> Any:
    """Show a figure whose toolbar saves it as an image named after ``key``."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"filename": key, "scale": 3},
    }
    return st.plotly_chart(figure, key=key, config=config | options.pop("config", {}), **options)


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
