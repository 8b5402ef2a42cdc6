"""Words on a page: users' text in Markdown, notes and refusals.

A view says which options it has controls for. A note gives any other option as Python, so that it
never sends a visitor to look for a control that is not there.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from tasksim._base import InputError, Option, as_argument, merged_notes, worded

#: The measures that a page spells out where it first uses them.
MEASURES = {
    "TS": "task similarity",
    "ATS": "adjusted task similarity",
    "ETS": "empirical task similarity",
}

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
#: Markdown makes links, emoji and arrows even of escaped text. This finds a place inside each.
_AUTOMATIC = re.compile(
    r"(?<=:)(?=//|[\w+/-]+:)|(?<=www)(?=\.)|(?<=\S)(?=@\S)|(?<=[-<>~])(?=[->=]+(?!\S))",
    re.IGNORECASE,
)
#: An empty span. It parts the text on either side, and adds no character to what is copied.
_BREAK = ":red[]"
_SENTENCE_START = re.compile(r"(^|[.?!]\s)[\s*_]*$")
_OFFERED = "offered_controls"


def literal(text: object) -> str:
    """Escape users' text for anything that renders Markdown: messages, labels, metrics."""
    pieces = _AUTOMATIC.split(" ".join(str(text).split()))
    return _BREAK.join(_PUNCTUATION.sub(r"\\\g<0>", piece) for piece in pieces)


def spell_out(text: str) -> str:
    """Give TS, ATS and ETS their full names where ``text`` first uses each.

    Examples
    --------
    >>> spell_out("ATS is TS without ties, so ATS is never larger.")
    'Adjusted task similarity (ATS) is task similarity (TS) without ties, so ATS is never larger.'
    """
    for short, name in MEASURES.items():
        first = re.search(rf"\b{short}\b", text)
        if first is not None and f"({short})" not in text:
            before, after = text[: first.start()], text[first.end() :]
            words = name.capitalize() if _SENTENCE_START.search(before) else name
            text = f"{before}{words} ({short}){after}"
    return text


def offer(titles: Mapping[str, str], where: str = "") -> None:
    """Say that this view has controls with these titles, for options with these Python names.

    Call it before drawing the notes. ``where`` locates controls that are somewhere else, as in
    "on the Compare page".
    """
    offered = st.session_state.setdefault(_OFFERED, {})
    offered.update({name: (title, where) for name, title in titles.items()})


def forget_offers() -> None:
    """Start a view with no controls. The frame does this on every run."""
    st.session_state.pop(_OFFERED, None)


def _as_control(option: Option) -> str:
    """Word an option for the page: ``“Header: yes”``, or else ``header=True (in Python)``."""
    title, where = st.session_state.get(_OFFERED, {}).get(option.name, ("", ""))
    if not title:
        return f"{as_argument(option)} (in Python)"
    control = f"“{title}: {option.typed_value}”" if option.typed_value else f"“{title}”"
    return f"{control} ({where})" if where else control


def message(note: object) -> str:
    """Return a note or a refusal as Markdown, with its options named as the page's controls."""
    return literal(worded(note, _as_control))


def notes(lines: Iterable[str], *, title: str = "Notes", expanded: bool = False) -> None:
    """Show a result's notes as a folded list."""
    listed = merged_notes(lines)
    if listed:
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
