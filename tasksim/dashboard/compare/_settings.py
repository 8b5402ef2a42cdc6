"""Compare's link, and the controls that change it."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st

from tasksim.dashboard.shared.controls import (
    SEED,
    RuleField,
    pick_option,
    pick_rule,
    pick_seed,
    pick_size,
    pick_task,
    rule_text,
    task_at,
)
from tasksim.dashboard.shared.link import Integer, Link, OneOf
from tasksim.dashboard.shared.uploads import ChosenTasks
from tasksim.dashboard.shared.wording import offer
from tasksim.data import MOST_TASKS
from tasksim.transfer import MAX_ROWS

TABS = {
    "pairs": "All pairs",
    "why": "Why",
    "recovered": "Recovered TS and ATS",
    "predict": "Predict new rows",
}

_USUAL_RULE = rule_text("pruned")
_WEIGHING = {"auto": "If they are uneven", "yes": "Always", "no": "Never"}
_TITLES = {"balanced": "Weigh classes equally", "max_rows": "Max rows"}
_FIELDS = {
    "tab": OneOf("pairs", TABS),
    "example_target": Integer(1, 1, MOST_TASKS),
    "rule": RuleField(_USUAL_RULE),
    "balanced": OneOf("auto", _WEIGHING),
    "max_rows": OneOf(MAX_ROWS, (2_000, 5_000, MAX_ROWS, 100_000)),
    "seed": SEED,
}


@dataclass(frozen=True)
class ComparisonSettings:
    """Everything that the numbers depend on. ``digest`` stands for the tasks."""

    digest: str
    target: str
    rule: str | None = None
    balanced: bool | None = None
    max_rows: int = MAX_ROWS
    seed: int = 0


def open_link() -> Link:
    """Return the page's settings."""
    return Link("compare", _FIELDS, section="tab")


def controls(link: Link) -> None:
    """Show the settings that do not depend on the tasks."""
    offer(_TITLES)
    pick_rule(link, "rule", hint="how similarity and ETS cut cells")
    pick_option(link, "balanced", _TITLES["balanced"], _WEIGHING)
    hint = "A larger task is sampled down to about this many rows."
    pick_size(link, "max_rows", _TITLES["max_rows"], help=hint)
    pick_seed(link)


def choose_target(link: Link, chosen: ChosenTasks) -> ComparisonSettings:
    """Draw the target picker, and return it with the link's settings."""
    label, names = "Target: the task to learn", chosen.tasks.names
    titles = {task.name: f"{task.name} ({len(task):,} rows)" for task in chosen.tasks}
    if chosen.is_example:
        pick_task(link, "example_target", label, names, format_func=titles.__getitem__)
        target = task_at(link, "example_target", names)
    else:
        key = f"compare_target_{hash(tuple(names))}"
        target = st.selectbox(
            label, names, format_func=titles.__getitem__, key=key, persist_state="session"
        )
    rule = None if link["rule"] == _USUAL_RULE else link["rule"]
    balanced = {"auto": None, "yes": True, "no": False}[link["balanced"]]
    return ComparisonSettings(chosen.digest, target, rule, balanced, link["max_rows"], link["seed"])
