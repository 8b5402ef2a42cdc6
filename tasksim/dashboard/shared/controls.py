"""Controls and waiting that these tabs share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from tasksim._utils.types import Progress
from tasksim.dashboard.shared import ui
from tasksim.rules import RULES

Result = TypeVar("Result")

#: Keeps a widget's value while its tab or page is closed.
KEPT: dict[str, Any] = {"persist_state": "session"}
_MOST_REMEMBERED = 12


def pick_rule(key: str) -> str:
    """Show a rule and its size, and return them as ``--rule`` takes them."""
    kinds = list(RULES)
    name = st.selectbox(
        "Rule",
        kinds,
        kinds.index("tree"),
        format_func=lambda kind: RULES[kind].title,
        help="How each task's space is cut into cells.",
        key=f"{key}_rule",
        **KEPT,
    )
    size = st.select_slider(
        f"{RULES[name].size_title} (coarse to fine)",
        [f"{size:g}" for size in RULES[name].sizes],
        f"{RULES[name].default:g}",
        key=f"{key}_size_{name}",
        **KEPT,
    )
    return f"{name}:{size}"


def pick_seed(key: str) -> int:
    """Show the seed."""
    return int(st.number_input("Seed", 0, 2**32 - 1, 0, key=f"{key}_seed", **KEPT))


def slowness(rule: str) -> int:
    """Return roughly how many times longer than a tree this rule takes."""
    return {"forest": 15, "knn": 8, "network": 10}.get(rule.partition(":")[0], 1)


def computed(
    key: str, settings: Hashable, label: str, work: Callable[[Progress], Result], *, slow: bool
) -> Result | None:
    """Return this visitor's result for ``settings``; None while slow work waits for its button."""
    results: dict[Hashable, Result] = st.session_state.setdefault(f"{key}_results", {})
    if settings not in results:
        if slow:
            slot = st.empty()
            with slot.container():
                st.markdown("These settings take more than a few seconds.")
                if not st.button("Compute", type="primary", key=f"{key}_start"):
                    return None
            slot.empty()
        with ui.cancellable(label, key) if slow else ui.progress(label) as progress:
            results[settings] = work(progress)
        if len(results) > _MOST_REMEMBERED:
            del results[next(iter(results))]
    return results[settings]
