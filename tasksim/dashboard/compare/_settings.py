"""Compare's link and controls, and the choices among tasks, which outlast a change of files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from tasksim._base import InputError, count
from tasksim._columns import column_names
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Flag, IntegerField, Link, OneOf, RuleField
from tasksim.dashboard.uploads import ChosenTasks, has_uploads, link_with_uploads, page_choices
from tasksim.rules import rule_text
from tasksim.transfer import MAX_ROWS

TABS = {
    "alike": "How alike",
    "differs": "What differs",
    "help": "Will it help",
    "predict": "Predict",
}
USUAL_RULE = rule_text("pruned")
#: The value of ``balanced`` that each setting stands for.
BALANCED = {"auto": None, "yes": True, "no": False}

_EXAMPLES = {"clinics": "Five clinics (generated)", "digits": "Handwritten digits"}
_WEIGHING = {"auto": "If they are uneven", "yes": "Always", "no": "Never"}
_WEIGHING_HELP = "A rare class then counts as much as a common one. Numeric outcomes ignore this."
_TITLES = {"balanced": "Weigh classes equally", "max_rows": "Max rows"}
#: An example's task or column by its position from 1, or 0 for the usual one.
_POSITION = IntegerField(0, 0, 100)
_POSITIONS = ("target", "source", "across", "up")
_FIELDS = {
    "tab": OneOf("alike", TABS),
    "example": OneOf("clinics", _EXAMPLES),
    **dict.fromkeys(_POSITIONS, _POSITION),
    "rule": RuleField(USUAL_RULE),
    "balanced": OneOf("auto", _WEIGHING),
    "max_rows": OneOf(MAX_ROWS, (2_000, 5_000, MAX_ROWS, 100_000)),
    "seed": SEED,
    "uploads": Flag(),  # whether the address was written while the page showed uploads
}
_LONGEST_SIZED_NAME = 10


def open_link() -> Link:
    """Return the page's settings."""
    return link_with_uploads("compare", _FIELDS)


def controls(link: Link) -> None:
    """Show the settings that do not depend on the tasks."""
    shell.offer(_TITLES)
    if not has_uploads():

        def choose(name: str) -> None:
            link.set(example=name, uploads=False, **dict.fromkeys(_POSITIONS, 0))

        bound = shell.controlled("example", link["example"], choose)
        st.radio("**Example**", list(_EXAMPLES), format_func=_EXAMPLES.__getitem__, **bound)
    shell.pick_rule(link, "rule", hint="how cells are cut")
    shell.pick_option(link, "balanced", _TITLES["balanced"], _WEIGHING, help=_WEIGHING_HELP)
    hint = "A larger task is sampled down to about this many rows."
    shell.pick_size(link, "max_rows", _TITLES["max_rows"], help=hint)
    shell.pick_seed(link)


@dataclass(frozen=True)
class Choices:
    """An example's choices are positions in the link. Those of uploads are names, kept private."""

    link: Link
    chosen: ChosenTasks

    def get(self, name: str) -> Any:
        """Return what was chosen, or None."""
        listed = self._listed(name)
        if listed is None:
            return self._kept.get(name)
        return listed[self.link[name] - 1] if 0 < self.link[name] <= len(listed) else None

    def set(self, **values: Any) -> None:
        """Record choices. Call it from a widget's callback."""
        for name, value in values.items():
            listed = self._listed(name)
            if listed is None:
                self._kept[name] = value
            else:
                self.link.set(**{name: listed.index(value) + 1 if value in listed else 0})

    def _listed(self, name: str) -> list[str] | None:
        """Return what a position in the link refers to, or None if the link does not hold it."""
        if not self.chosen.is_example or name not in self.link.fields:
            return None
        tasks = self.chosen.tasks
        return tasks.names if name in ("target", "source") else column_names(tasks[0].X)

    @property
    def _kept(self) -> dict[str, Any]:
        if not self.chosen.is_example:
            return page_choices("compare")
        kept: dict[str, Any] = st.session_state.setdefault(f"compare_{self.chosen.digest}", {})
        return kept


def choose_pair(choices: Choices) -> tuple[Task, Task]:
    """Draw the target, the source that the pictures show and Swap, and return the two tasks."""
    tasks = {task.name: task for task in choices.chosen.tasks}
    target = _current(choices, "target", list(tasks))
    learnable = [task.name for task in choices.chosen.learnable]
    others = sorted((name for name in tasks if name != target), key=lambda n: n not in learnable)
    source = _current(choices, "source", others)
    if not choices.chosen.is_example:
        choices.set(
            target=target, source=source
        )  # so that other files' coming and going is noticed

    def choose_target(name: str) -> None:
        choices.set(target=name, source=target if name == source else source)

    def pick(role: str, names: Sequence[str], value: str, change: Callable[[str], None]) -> None:
        st.selectbox(
            role,
            names,
            format_func=lambda name: f"{role}: {name}{_rows(tasks[name])}",
            label_visibility="collapsed",
            **shell.controlled(f"compare_{role.lower()}", value, change),
        )

    with st.container(horizontal=True, gap="xsmall", wrap=False, key="compare_pair"):
        pick("Target", list(tasks), target, choose_target)
        st.button("Swap", "compare_swap", on_click=choose_target, args=(source,))
        pick("Source", others, source, lambda name: choices.set(source=name))
    return tasks[target], tasks[source]


def _rows(task: Task) -> str:
    """Give a task's size, if there is room for it beside its name."""
    return f" ({count(len(task), 'row')})" if len(task.name) <= _LONGEST_SIZED_NAME else ""


def _current(choices: Choices, role: str, names: Sequence[str]) -> str:
    """Return the chosen task while it is there, and otherwise the first, with a word."""
    if not names:
        raise InputError(f"There is no task left to be the {role}. Upload another file.")
    name: str | None = choices.get(role)
    if name is not None and name not in choices.chosen.tasks.names:
        st.toast(
            f"{shell.literal(name)} is gone, so the {role} is now {shell.literal(names[0])}.",
            duration="long",
        )
    return name if name is not None and name in names else names[0]
