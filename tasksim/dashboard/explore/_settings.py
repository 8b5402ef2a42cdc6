"""Explore's link, and the controls that change it."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard.explore._pair import Sample, SamplePair
from tasksim.dashboard.shell import SEED, Field, Flag, IntegerField, Link, RuleField
from tasksim.dashboard.toys import (
    ROWS,
    DistributionField,
    pick_briefly,
    pick_distribution,
    swap_pads,
)
from tasksim.rules import rule_text

FIELDS = {
    "target": DistributionField("rxor"),
    "source": DistributionField("fxor"),
    "rule": RuleField(rule_text("pruned")),
    "target_rows": ROWS,
    "source_rows": ROWS,
    "seed": SEED,
    "cell": IntegerField(0, 0, 1_000_000),  # counted from 1; 0 is none
    "recovered": Flag(),
}


def open_link() -> Link:
    """Return the page's settings."""

    def cells(link: Link) -> dict[str, Field]:
        return {"cell": IntegerField(0, 0, link["source"].build().n_cells)}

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
    shell.pick_rule(link, "rule", hint="how cells are learned")
    shell.pick_size(link, "target_rows", "Target rows")
    shell.pick_size(link, "source_rows", "Source rows")
    shell.pick_seed(link)


def main_control(link: Link) -> None:
    """Offer the two tasks above the pictures, where the sidebar is out of sight."""
    if link.presenting or shell.on_phone():
        pick_briefly(link, "target", "Target")
        pick_briefly(link, "source", "Source")


def swap_button(link: Link) -> None:
    """Show the button that exchanges target and source."""

    def swap() -> None:
        link.set(target=link["source"], source=link["target"], cell=0)
        link.set(target_rows=link["source_rows"], source_rows=link["target_rows"])
        swap_pads(link, "target", "source")

    st.button("Swap", icon=":material/swap_horiz:", key="swap", on_click=swap)
