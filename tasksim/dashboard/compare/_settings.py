"""Compare's link, and the sidebar's controls."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Flag, IntegerField, Link, OneOf, RuleField
from tasksim.dashboard.uploads import has_uploads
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
_HAD_UPLOADS = "compare_had_uploads"


def open_link() -> Link:
    """Return the page's settings."""
    if has_uploads():
        st.session_state[_HAD_UPLOADS] = True
    if not st.session_state.get(_HAD_UPLOADS):
        return Link("compare", _FIELDS, section="tab")
    return Link("compare", _FIELDS, section="tab", fixed={"uploads": has_uploads()})


def uploads_were_lost(link: Link) -> bool:
    """Return whether the address is of uploads that this visit does not have, as after a reload."""
    return bool(link["uploads"]) and not has_uploads()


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
