"""Notes: what happened, and which option settles it.

A note names an option once, as data. Python, the command and the page then each word it
their own way, so no message has to be rewritten by pattern.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeAlias

from tasksim._base._text import listing


@dataclass(frozen=True)
class Option:
    """A keyword argument by its Python name, with the value to give it if there is just one.

    ``function`` names the function that takes it, for a note that may come from another call.
    ``file`` names the one file that the value is for.
    """

    name: str
    value: str | bool | int | dict[str, str] | None = field(default=None, hash=False)
    function: str | None = field(default=None, compare=False, kw_only=True)
    file: str | None = field(default=None, compare=False, kw_only=True)

    @property
    def typed_value(self) -> str:
        """The value as it is typed in a terminal or chosen on a page; empty if there is none."""
        if isinstance(self.value, bool):
            return "yes" if self.value else "no"
        if isinstance(self.value, dict):
            return ",".join(f"{old}={new}" for old, new in self.value.items())
        return "" if self.value is None else str(self.value)


#: How a front end names an option.
Wording: TypeAlias = Callable[[Option], str]


def as_argument(option: Option) -> str:
    """Word an option for Python: ``header=True``, or ``read_tasks(drop=...)``."""
    if option.file is not None:
        return f"{option.name}={ {option.file: option.value} }"
    if option.function is not None:
        value = "..." if option.value is None else repr(option.value)
        return f"{option.function}({option.name}={value})"
    return f"{option.name}={'' if option.value is None else repr(option.value)}"


def as_flag(option: Option) -> str:
    """Word an option for the command: ``--header yes``."""
    owner = "" if option.file is None else f"{option.file}="
    value = owner + option.typed_value
    return f"--{option.name.replace('_', '-')} {shlex.quote(value) if value else ''}".rstrip()


class Note(str):
    """A string, worded for Python, that remembers what it is about and the options it names.

    Build one from text, options, other notes and refusals. ``+`` keeps all that a note knows;
    an f-string or ``join`` does not. Code reads ``kind`` and ``subject``, and never the words.

    Parameters
    ----------
    *parts : object
        Joined into the remark.
    kind : str
        What happened, such as ``"blank rows"``.
    subject : str
        The file or task that it happened to. The note then reads "subject: remark".
    topic : str
        What it is about, such as a column, if its figures depend on which rows were looked at.
        Of notes with one kind, subject and topic, :func:`distinct_notes` keeps the first.

    Examples
    --------
    >>> note = Note("if it has a header, set ", Option("header", True), ".", kind="no header")
    >>> about("a.csv", note)
    'a.csv: if it has a header, set header=True.'
    >>> worded(note, as_flag)
    'if it has a header, set --header yes.'
    """

    parts: tuple[str | Option, ...]
    kind: str
    subject: str
    topic: str

    def __new__(cls, *parts: object, kind: str = "", subject: str = "", topic: str = "") -> Self:
        flat = tuple(piece for part in parts for piece in _pieces(part))
        note = super().__new__(cls, _join((*_prefix(subject), *flat), as_argument))
        note.parts, note.kind, note.subject, note.topic = flat, kind, subject, topic
        return note

    def __reduce__(self) -> tuple[Any, ...]:
        build = partial(type(self), kind=self.kind, subject=self.subject, topic=self.topic)
        return build, self.parts

    def __add__(self, other: str) -> Note:
        return Note(*self.parts, other, kind=self.kind, subject=self.subject, topic=self.topic)

    def __radd__(self, other: str) -> Note:
        return Note(other, self, kind=self.kind)

    @property
    def remark(self) -> Note:
        """The note without its subject."""
        return Note(*self.parts, kind=self.kind)

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that the note names."""
        return tuple(part for part in self.parts if isinstance(part, Option))


def as_note(message: str) -> Note:
    """Return a note as it is, and plain text as a note of no kind or subject."""
    return message if isinstance(message, Note) else Note(message)


def about(subject: str, remark: str) -> Note:
    """Return the remark as a note about this file or task."""
    return Note(remark, kind=as_note(remark).kind, subject=subject)


def _prefix(subject: str) -> tuple[str, ...]:
    return (f"{subject}: ",) if subject else ()


def _pieces(part: object) -> tuple[str | Option, ...]:
    if isinstance(part, Exception) and len(part.args) == 1 and isinstance(part.args[0], Note):
        part = part.args[0]
    if isinstance(part, Note):
        return (*_prefix(part.subject), *part.parts)
    return (part if isinstance(part, Option) else str(part),)


def _join(parts: Iterable[str | Option], wording: Wording) -> str:
    return "".join(wording(part) if isinstance(part, Option) else part for part in parts)


def worded(message: object, wording: Wording) -> str:
    """Return a note, a refusal or plain text with its options in a front end's words."""
    return _join(_pieces(message), wording)


def distinct_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Return each note once, in order, without the empty ones."""
    first: dict[object, str] = {}
    for note in filter(None, notes):
        known = as_note(note)
        first.setdefault((known.kind, known.subject, known.topic) if known.topic else note, note)
    return tuple(dict.fromkeys(first.values()))


def merged_notes(notes: Iterable[str]) -> list[Note]:
    """Return the distinct notes, with one for all the subjects of the same remark."""
    subjects: dict[Note, list[str]] = {}
    for note in map(as_note, distinct_notes(notes)):
        subjects.setdefault(note.remark, []).extend([note.subject] if note.subject else [])
    return [about(listing(names, quoted=False), remark) for remark, names in subjects.items()]
