"""Explore's link, and the controls that change it."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.explore._pair import Sample, SamplePair
from tasksim.dashboard.shell.controls import (
    ROWS,
    SEED,
    RuleField,
    pick_rule,
    pick_seed,
    pick_size,
    rule_text,
)
from tasksim.dashboard.shell.link import Field, Flag, Integer, Link
from tasksim.dashboard.shell.visitors import on_phone
from tasksim.dashboard.toys.drawing import swap_pads
from tasksim.dashboard.toys.picker import pick_briefly, pick_distribution
from tasksim.dashboard.toys.spec import DistributionField

FIELDS = {
    "target": DistributionField("rxor"),
    "source": DistributionField("fxor"),
    "rule": RuleField(rule_text("pruned")),
    "target_rows": ROWS,
    "source_rows": ROWS,
    "seed": SEED,
    "cell": Integer(0, 0, 1_000_000),  # counted from 1; 0 is none
    "recovered": Flag(),
}


def open_link() -> Link:
    """Return the page's settings."""

    def cells(link: Link) -> dict[str, Field]:
        return {"cell": Integer(0, 0, link["source"].build().n_cells)}

    return Link("explore", FIELDS, narrowed=cells)


def chosen_pair(link: Link) -> SamplePair:
    """Return the pair that the settings describe. Its two samples are independent."""
    return SamplePair(
        Sample(link["target"].build(), link["target_rows"], link["seed"]),
        Sample(link["source"].build(), link["source_rows"], link["seed"] + 1),
        link["rule"],
    )


def controls(link: Link) -> None:
    """Show every setting but those of the view."""
    pick_distribution(link, "target", "Target", "the task to learn")
    pick_distribution(link, "source", "Source", "the task that lends its cells")
    pick_rule(link, "rule", hint="how cells are learned")
    pick_size(link, "target_rows", "Target rows")
    pick_size(link, "source_rows", "Source rows")
    pick_seed(link)


def main_control(link: Link) -> None:
    """Offer the two tasks above the pictures, where the sidebar is out of sight."""
    if link.presenting or on_phone():
        pick_briefly(link, "target", "Target")
        pick_briefly(link, "source", "Source")


def swap_button(link: Link) -> None:
    """Show the button that exchanges target and source."""

    def swap() -> None:
        link.set(target=link["source"], source=link["target"], cell=0)
        link.set(target_rows=link["source_rows"], source_rows=link["target_rows"])
        swap_pads(link, "target", "source")

    st.button("Swap", icon=":material/swap_horiz:", key="swap", on_click=swap)
