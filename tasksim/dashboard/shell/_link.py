"""A page's whole state, kept in its address.

Streamlit can bind a widget to the address, but it writes the widget's label there and drops
bad values in silence. Here the keys are stable and every fallback gets a notice. Nothing that
comes from an upload, not even a column's name, may be put in a link.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

import streamlit as st

from tasksim._base import InputError, check_choice, check_integer, check_number, shorten
from tasksim.dashboard.shell._messages import literal
from tasksim.dashboard.shell._site import HOME
from tasksim.dashboard.shell._web import run_script

FORMAT_VERSION = "1"

_LONGEST_QUOTE = 40
_UNSENT = "unsent_controls"


class Field(ABC):
    """How one setting is written in an address."""

    default: Any

    @abstractmethod
    def parse(self, name: str, text: str) -> Any:
        """Return the value that ``text`` stands for, or raise ``InputError``."""

    def format(self, value: Any) -> str:
        """Return the text that :meth:`parse` turns back into ``value``."""
        return f"{value:.12g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class IntegerField(Field):
    """A whole number within inclusive bounds."""

    default: int
    minimum: int
    maximum: int

    def parse(self, name: str, text: str) -> int:
        return check_integer(name, read_number(text), self.minimum, self.maximum)


@dataclass(frozen=True)
class NumberField(Field):
    """A real number within inclusive bounds."""

    default: float
    minimum: float
    maximum: float

    def parse(self, name: str, text: str) -> float:
        return check_number(name, read_number(text), self.minimum, self.maximum)


@dataclass(frozen=True)
class OneOf(Field):
    """One of some keys or numbers."""

    default: Any
    options: Collection[Any]

    def parse(self, name: str, text: str) -> Any:
        options = {self.format(option): option for option in self.options}
        return options[check_choice(name, abridge(text), options)]


@dataclass(frozen=True)
class SomeOf(Field):
    """At most ``most`` of some keys, in the order chosen, separated by spaces."""

    default: tuple[str, ...]
    options: Collection[str]
    most: int

    def parse(self, name: str, text: str) -> tuple[str, ...]:
        keys = dict.fromkeys(text.split())
        check_integer(f"The number of {name}", len(keys), 0, self.most)
        return tuple(check_choice(name, abridge(key), self.options) for key in keys)

    def format(self, value: tuple[str, ...]) -> str:
        return " ".join(value)


@dataclass(frozen=True)
class Flag(Field):
    """On or off, written as 1 or 0."""

    default: bool = False

    def parse(self, name: str, text: str) -> bool:
        return check_choice(name, abridge(text), ("0", "1")) == "1"

    def format(self, value: bool) -> str:
        return "1" if value else "0"


def read_number(text: str) -> int | float | str:
    """Return the number in ``text``, or the text itself for a check to refuse."""
    try:
        number = float(text)
    except ValueError:
        return abridge(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def abridge(text: str) -> str:
    """Shorten what a notice will quote."""
    return shorten(text, _LONGEST_QUOTE)


def read_query(
    fields: Mapping[str, Field], query: Mapping[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """Return every field's value, and a sentence for each part that could not be used."""
    values = {name: field.default for name, field in fields.items()}
    version = query.get("v", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        return values, [f"It is in format {abridge(version)!r}; this tasksim reads format 1."]
    faults = []
    for name, text in query.items():
        if name in fields:
            try:
                values[name] = fields[name].parse(name, text)
            except InputError as error:
                faults.append(str(error))
        elif name != "v" and not name.startswith("utm_"):
            faults.append(f"This page has no setting {abridge(name)!r}.")
    return values, faults


def write_query(fields: Mapping[str, Field], values: Mapping[str, Any]) -> dict[str, str]:
    """Return the query that :func:`read_query` turns back into ``values``."""
    texts = {name: fields[name].format(value) for name, value in values.items() if name in fields}
    return {"v": FORMAT_VERSION} | texts


def controlled(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """Return the arguments that make a widget show ``value`` and report to ``change``.

    Streamlit sends a value only in the run that assigns it. If that run is cut short, a new widget
    would show its first option and report that as a choice, so the next run assigns it again.
    """
    unsent = st.session_state.setdefault(_UNSENT, set())
    if key in unsent or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
        unsent.add(key)
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def mark_controls_sent() -> None:
    """Record that a run has come to its end, so that every widget has had its value."""
    st.session_state.pop(_UNSENT, None)


@dataclass
class _LinkState:
    """What a page remembers between runs, and while the visitor is on other pages."""

    values: dict[str, Any]
    written: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    #: A control was just used. The browser may then have sent an address that is out of date.
    edited: bool = False


class Link:
    """The settings of one page. Make one at the top of the page, on every run.

    Parameters
    ----------
    page : str
        The page's script name.
    fields : mapping of str to Field
        The names appear in addresses, so they never change. ``present`` is added.
    section : str or None
        The setting that says which part of the page is open, such as ``"tab"``. A field named
        ``part.setting`` is then in the address only while that part is open.
    narrowed : callable or None
        Given the link, returns stricter fields for settings whose range depends on others.
    fixed : mapping or None
        Values that the page itself decides, whatever the address says.
    """

    def __init__(
        self,
        page: str,
        fields: Mapping[str, Field],
        *,
        section: str | None = None,
        narrowed: Callable[[Link], Mapping[str, Field]] | None = None,
        fixed: Mapping[str, Any] | None = None,
    ) -> None:
        self.page = page
        self.fields = {**fields, "present": Flag()}
        self._section = section
        defaults = {name: field.default for name, field in self.fields.items()}
        state: _LinkState = st.session_state.setdefault(f"link.{page}", _LinkState({}))
        self._state = state
        state.values = defaults | state.values

        query = st.query_params.to_dict()
        arriving = bool(query) and query != state.written and not state.edited
        if arriving:
            left = state.values
            state.values, state.faults = read_query(self.fields, query)
            # An address says nothing of the parts that are closed, so they stay as they were.
            closed = [name for name in self.fields if not self._is_open(name) and name not in query]
            state.values |= {name: left[name] for name in closed}
        state.edited = False
        state.values |= fixed or {}
        if narrowed is not None:
            stricter = narrowed(self)
            values, faults = read_query(stricter, write_query(stricter, state.values))
            state.values |= values
            if arriving:
                state.faults += faults
        state.written = query
        if query != self.query:
            st.query_params.from_dict(self.query)
            state.written = self.query
        history = {
            "address": f"./{'' if page == HOME else page}?{urlencode(self.query)}",
            "section": section,
            "corrected": arriving and bool(state.faults),
            "received": query,  # so that an address typed over ours is put right too
        }
        run_script("streamlit", history)
        with st.container():  # always there, so that a notice does not renumber what follows
            if state.faults:
                listed = "".join(f"\n- {literal(fault)}" for fault in state.faults[:5])
                st.warning(f"Part of this link could not be used, so defaults stand in.\n{listed}")

    def __getitem__(self, name: str) -> Any:
        return self._state.values[name]

    @property
    def presenting(self) -> bool:
        """Whether the page should hide its controls."""
        return bool(self["present"])

    @property
    def query(self) -> dict[str, str]:
        """The address's query."""
        values = {name: self[name] for name in self.fields if self._is_open(name)}
        if not self.presenting:
            del values["present"]
        return write_query(self.fields, values)

    def _is_open(self, name: str) -> bool:
        part, dot, _ = name.partition(".")
        return self._section is None or not dot or part == self[self._section]

    @property
    def name(self) -> str:
        """A name for files saved from this view: the page, and the part that is open."""
        return self.page if self._section is None else f"{self.page}-{self[self._section]}"

    @property
    def url(self) -> str:
        """The whole address, as this visitor reaches the server."""
        parts = urlsplit(st.context.url or "")
        return parts._replace(path=parts.path or "/", query=urlencode(self.query)).geturl()

    def set(self, **values: Any) -> None:
        """Change settings. Call it from a widget's callback, which runs before the page."""
        self._state.values.update(values)
        self._state.faults = []
        self.hold()

    def hold(self) -> None:
        """From a callback, keep the settings through this run, whatever address came with it."""
        self._state.edited = True

    def bind(self, name: str) -> dict[str, Any]:
        """Return the ``key`` and ``on_change`` that tie a widget to a setting."""
        return controlled(name, self[name], lambda value: self.set(**{name: value}))
