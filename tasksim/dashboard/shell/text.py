"""Words on their way into Markdown."""

from __future__ import annotations

import re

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
