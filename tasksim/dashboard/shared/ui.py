"""Elements that every page shows in the same way."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tasksim._utils.errors import InputError
from tasksim._utils.types import Progress

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
#: Markdown makes links, arrows and emoji of these even when they are escaped.
_AUTOMATIC = re.compile(r":(?=\S)|(?<=www)\.|@|<(?=[-=])|[->](?=[->=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_REDRAW_SECONDS = 0.1


def literal(text: object) -> str:
    """Escape users' text for anything that renders Markdown: messages, labels, metrics."""
    broken = _AUTOMATIC.sub(lambda match: match[0] + _WORD_JOINER, " ".join(str(text).split()))
    return _PUNCTUATION.sub(lambda match: "\\" + match[0], broken)


def header(title: str, lead: str) -> None:
    """Open a page with its title and one sentence on what it answers."""
    st.subheader(title, anchor=False)
    st.markdown(lead)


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
    if listed := list(dict.fromkeys(lines)):
        with st.expander(f"{title} ({len(listed)})", expanded=expanded):
            st.markdown("\n".join(f"- {literal(line)}" for line in listed))


@contextmanager
def guard() -> Iterator[None]:
    """Show a refusal of bad input in place of what the block would have drawn.

    Every page runs inside one. A fragment reruns alone, so it needs its own.
    """
    try:
        yield
    except InputError as error:
        st.error(literal(error))


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Show a bar while the block runs, and yield the callback that moves it.

    Streamlit interrupts a script where it draws, so any click cancels the work at the
    callback's next call.
    """
    slot = st.empty()
    slot.progress(0.0, label)
    drawn = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal drawn
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            slot.progress(min(done / max(total, 1), 1.0), label)
            drawn = time.monotonic()

    try:
        yield advance
    except InputError:
        slot.empty()
        raise
    slot.empty()


@contextmanager
def cancellable(label: str, key: str) -> Iterator[Progress]:
    """As :func:`progress`, with a Cancel button. Use it for work that a button started."""
    slot = st.empty()
    with slot.container():
        st.button("Cancel", key=f"{key}_cancel")
    try:
        with progress(label) as advance:
            yield advance
    except InputError:
        slot.empty()
        raise
    slot.empty()
