"""Compare's link and controls, and the choices among tasks, which outlast a change of files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from tasksim._base import InputError, count, shorten_apart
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
#: The value of ``balanced`` that each setting stands for.
BALANCED = {"auto": None, "yes": True, "no": False}

_EXAMPLES = {"clinics": "Five clinics (generated)", "digits": "Handwritten digits"}
_WEIGHING = {"auto": "If they are uneven", "yes": "Always", "no": "Never"}
_WEIGHING_HELP = "A rare class then counts as much as a common one."
_MAX_ROWS = (2_000, 5_000, MAX_ROWS, 100_000)
#: An example's task or column by its position from 1, or 0 for the usual one.
_POSITION = IntegerField(0, 0, 100)
_POSITIONS = ("target", "source", "across", "up")
_FIELDS = {
    "tab": OneOf("alike", TABS),
    "example": OneOf("clinics", _EXAMPLES),
    **dict.fromkeys(_POSITIONS, _POSITION),
    "rule": RuleField(rule_text("pruned")),
    "balanced": OneOf("auto", _WEIGHING),
    "max_rows": OneOf(MAX_ROWS, _MAX_ROWS),
    "seed": SEED,
    "uploads": Flag(),  # whether the address was written while the page showed uploads
}
#: This many characters of a name fit in a picker, on a phone too.
_LONGEST_NAME = 20
_LONGEST_SIZED_NAME = 10


def open_link() -> Link:
    """Return the page's settings."""
    return link_with_uploads("compare", _FIELDS)


def controls(link: Link) -> None:
    """Show the choice of example. The other settings depend on the tasks."""
    if not has_uploads():

        def choose(name: str) -> None:
            link.set(example=name, uploads=False, **dict.fromkeys(_POSITIONS, 0))

        bound = shell.controlled("example", link["example"], choose)
        st.radio("**Example**", list(_EXAMPLES), format_func=_EXAMPLES.__getitem__, **bound)


def tab_controls(choices: Choices, target: Task) -> None:
    """Show the settings that can change what the open tab says of these tasks."""
    link, tab = choices.link, choices.link["tab"]
    if tab in ("alike", "help"):
        shell.pick_rule(link, "rule", hint="how cells are cut")
    if tab in ("help", "predict") and target.outcome == "class":
        title = "Weigh classes equally"
        shell.offer({"balanced": title})
        shell.pick_option(link, "balanced", title, _WEIGHING, help=_WEIGHING_HELP)
    if max(map(len, choices.chosen.tasks)) > min(_MAX_ROWS):
        shell.offer({"max_rows": "Max rows"})
        hint = "A larger task is sampled down to about this many rows."
        shell.pick_size(link, "max_rows", "Max rows", help=hint)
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
    """Return the target and the source, and draw the pickers that the open tab has a use for."""
    tasks = choices.chosen.tasks
    target = _current(choices, "target", tasks.names)
    source = _current(choices, "source", _others(choices, target))
    if not choices.chosen.is_example:  # so that other files' coming and going is noticed
        choices.set(target=target, source=source)
    with st.container(horizontal=True, gap="xsmall", key="compare_pair"):
        pick_task(choices, "target", target, source)
        if choices.link["tab"] in ("alike", "differs"):
            st.button(
                "Swap", "compare_swap", on_click=lambda: choices.set(target=source, source=target)
            )
            pick_task(choices, "source", target, source)
    return tasks.named(target), tasks.named(source)


def pick_task(choices: Choices, role: str, target: str, source: str) -> None:
    """Draw the picker of the "target" or the "source". Choosing the source as target swaps them."""
    tasks = choices.chosen.tasks
    short = dict(zip(tasks.names, shorten_apart(tasks.names, _LONGEST_NAME), strict=True))

    def title(name: str) -> str:
        rows = count(len(tasks.named(name)), "row")
        size = f" ({rows})" if len(name) <= _LONGEST_SIZED_NAME else ""
        return f"{role.capitalize()}: {short[name]}{size}"

    def choose(name: str) -> None:
        choices.set(**{"source": target if name == source else source, role: name})

    st.selectbox(
        role.capitalize(),
        tasks.names if role == "target" else _others(choices, target),
        format_func=title,
        label_visibility="collapsed",
        **shell.controlled(f"compare_{role}", target if role == "target" else source, choose),
    )


def _others(choices: Choices, target: str) -> list[str]:
    """Return the tasks that can be the source, those with labels first."""
    learnable = [task.name for task in choices.chosen.learnable]
    others = [name for name in choices.chosen.tasks.names if name != target]
    return sorted(others, key=lambda name: name not in learnable)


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
