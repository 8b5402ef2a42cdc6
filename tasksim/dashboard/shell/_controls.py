"""Widgets for the settings of a link. Each shows the link's value and writes changes to it."""

from __future__ import annotations

import mimetypes
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from tasksim._base import check_choice, without_formulas
from tasksim.dashboard.shell._link import (
    Field,
    IntegerField,
    Link,
    NumberField,
    OneOf,
    abridge,
    controlled,
)
from tasksim.dashboard.shell._messages import guard, offer
from tasksim.rules import RULES, as_rule, rule_text

SEED = IntegerField(0, 0, 2**32 - 2)


#: A rule's cost against a tree's: a fixed part, and a part for each unit of its size.
_COST_AGAINST_A_TREE = {"forest": (15, 0.0), "knn": (6, 0.15), "network": (9, 0.25)}


def rule_code(rule: str) -> str:
    """Return the Python expression for a rule."""
    return f"rules.{as_rule(rule)!r}"


def rule_cost(rule: str) -> int:
    """Return roughly how many times longer than a tree this rule takes."""
    kind, _, size = rule.partition(":")
    fixed, by_size = _COST_AGAINST_A_TREE.get(kind, (1, 0.0))
    return round(fixed + by_size * float(size or RULES[kind].default))


@dataclass(frozen=True)
class RuleField(Field):
    """A built-in rule at one of the sizes on offer."""

    default: str

    def parse(self, name: str, text: str) -> str:
        kind, colon, size = abridge(text).partition(":")
        sizes = OneOf(None, RULES[check_choice(name, kind, RULES)].sizes)
        return rule_text(kind, sizes.parse(f"The size of {name}", size) if colon else None)


def pick_rule(link: Link, name: str, label: str = "Rule", hint: str = "") -> None:
    """Show the two controls of a ``RuleField``: the kind of rule and its size."""
    offer({"rule": label})
    kind, _, size = link[name].partition(":")
    st.selectbox(
        f"**{label}**: {hint}" if hint else label,
        list(RULES),
        format_func=lambda key: RULES[key].title,
        **controlled(name, kind, lambda key: link.set(**{name: rule_text(key)})),
    )
    st.select_slider(
        f"{RULES[kind].size_title} (coarse to fine)",
        [f"{option:g}" for option in RULES[kind].sizes],
        **controlled(f"{name}.{kind}", size, lambda text: link.set(**{name: f"{kind}:{text}"})),
    )


def pick_seed(link: Link, name: str = "seed") -> None:
    """Show the control of a ``SEED`` field."""
    offer({"seed": "Seed"})
    st.number_input("Seed", SEED.minimum, SEED.maximum, **link.bind(name))


def pick_option(
    link: Link, name: str, label: str, titles: Mapping[Any, str] | None = None, **options: Any
) -> None:
    """Show a ``OneOf`` field as a list. ``options`` go to the widget, here and below."""
    title = _plain if titles is None else titles.__getitem__
    st.selectbox(label, _options(link, name), format_func=title, **link.bind(name), **options)


def pick_size(link: Link, name: str, label: str, **options: Any) -> None:
    """Show a ``OneOf`` field of increasing numbers as a slider."""
    st.select_slider(label, _options(link, name), format_func=_plain, **link.bind(name), **options)


def pick_number(link: Link, name: str, label: str, step: float, **options: Any) -> None:
    """Show an ``IntegerField`` or ``Number`` field as a slider over its range."""
    field = link.fields[name]
    assert isinstance(field, IntegerField | NumberField)
    st.slider(label, field.minimum, field.maximum, step=step, **link.bind(name), **options)


def task_at(link: Link, name: str, names: list[str]) -> str:
    """Return the task whose position, from 1, the link holds. Names may be private."""
    return names[min(int(link[name]), len(names)) - 1]


def pick_task(link: Link, name: str, label: str, names: list[str], **options: Any) -> None:
    """Offer tasks by name, for the setting that :func:`task_at` reads."""

    def choose(task: str) -> None:
        link.set(**{name: names.index(task) + 1})

    st.selectbox(label, names, **controlled(name, task_at(link, name, names), choose), **options)


@contextmanager
def lazy_tabs(
    titles: Mapping[str, str], link: Link | None = None, name: str = "tab"
) -> Iterator[str]:
    """Show a row of tabs, enter the open one and yield its key. The others are never drawn.

    ``titles`` maps keys to titles. With a ``link``, the open tab is its setting ``name``;
    without one, ``name`` is the widget's key. A refusal is shown inside the tab.
    """
    keys = {title: key for key, title in titles.items()}
    if link is None:
        tabs = dict(zip(titles, st.tabs(list(keys), key=name, on_change="rerun"), strict=True))
        chosen = next(key for key, tab in tabs.items() if tab.open)
    else:
        chosen = link[name]
        bound = controlled(
            f"{link.page}.{name}", titles[chosen], lambda title: link.set(**{name: keys[title]})
        )
        tabs = dict(zip(titles, st.tabs(list(keys), **bound), strict=True))
    with tabs[chosen], guard():
        yield chosen


def _options(link: Link, name: str) -> list[Any]:
    field = link.fields[name]
    assert isinstance(field, OneOf)
    return list(field.options)


def _plain(option: str | int) -> str:
    return option if isinstance(option, str) else f"{option:,}"


def dataframe(frame: pd.DataFrame, **options: Any) -> None:
    """Show users' text as ``st.dataframe`` does, whose own download would keep formulas live."""
    st.dataframe(without_formulas(frame), **options)


def downloads(files: Mapping[str, tuple[str, Callable[[], str | bytes]]]) -> None:
    """Show a row of download buttons. Each label maps to a file name and what writes the file.

    The writing happens on a click, outside the page's run, so it should only format results
    that are finished.
    """
    with st.container(horizontal=True):
        for label, (name, write) in files.items():
            st.download_button(
                label,
                write,
                name,
                mimetypes.guess_type(name)[0],
                key=f"download.{name}",
                on_click="ignore",
                icon=":material/download:",
            )
