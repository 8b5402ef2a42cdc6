"""The Languages page's link and its two tabs.

Each tab is a module with ``controls`` and ``show``.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Field, IntegerField, Link, OneOf, RuleField, SomeOf
from tasksim.data import MOST_TASKS
from tasksim.experiments import NAMES, PAPER_LANGUAGES, SHIPPED_SENTENCES
from tasksim.rules import rule_text

#: Each language is told from the ones not chosen, so one must be left.
MOST_LANGUAGES = len(NAMES) - 1

TABS = {"figure3": "Languages (Figure 3)", "classes": "Your own classes"}
_MODULES = {"figure3": "_languages", "classes": "_classes"}
_FIELDS: dict[str, Field] = {
    "tab": OneOf("figure3", TABS),
    "seed": SEED,
    "figure3.languages": SomeOf(tuple(PAPER_LANGUAGES), NAMES, MOST_LANGUAGES),
    "figure3.rule": RuleField(rule_text("tree")),
    "figure3.sample": OneOf(SHIPPED_SENTENCES, (50, 100, 200, 500, SHIPPED_SENTENCES)),
    "figure3.share": OneOf(100, (10, 50, 100)),
    "classes.rule": RuleField(rule_text("tree")),
    "classes.sample": OneOf(300, (50, 100, 300, 1000)),
    "classes.task": IntegerField(1, 1, MOST_TASKS),
}


def open_link() -> Link:
    """Return the page's settings."""
    return Link("languages", _FIELDS, section="tab")


def controls(link: Link) -> None:
    """Show the open tab's other settings, and the seed."""
    open_tab(link).controls(link)
    shell.pick_seed(link)


def open_tab(link: Link) -> ModuleType:
    """Return the open tab. Only it is imported, since uploads need libraries of their own."""
    return import_module(f"tasksim.dashboard.languages.{_MODULES[link['tab']]}")
