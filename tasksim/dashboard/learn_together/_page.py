"""The Learn together page: its link, the choice of tasks, and its tabs.

Each tab is a module with ``main_control(link)``, ``controls(link)`` and ``show(link)``. A view that
learns tasks asks ``_tasks`` for them, so that trouble with uploads holds up no other view.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

import streamlit as st

from tasksim.dashboard.learn_together._tasks import toy_is_chosen, view_setting
from tasksim.dashboard.shell import SEED, Field, Flag, IntegerField, Link, NumberField, OneOf
from tasksim.dashboard.uploads import link_with_uploads
from tasksim.data import MOST_TASKS
from tasksim.multitask import AGGREGATORS, PAIRS

TABS = {
    "kernel": "Kernel learning",
    "tuning": "Bayesian tuning",
    "evolution": "Evolution",
    "gradients": "Gradient bargaining",
}

_STRUCTURES = "learned", "similarity", "unsigned", "clustered", "graph", "mean", "pooled"

#: An ``own_view`` is the view of uploaded tasks, which opens on the one that uses them.
FIELDS: dict[str, Field] = {
    "tab": OneOf("kernel", TABS),
    "seed": SEED,
    "toy": Flag(),  # whether a visitor who has uploads wants the toy family instead
    "uploads": Flag(),  # whether the visitor had uploads, which a reload loses
    "kernel.structure": OneOf("learned", (*_STRUCTURES, "independent")),
    "kernel.penalty": OneOf("auto", ("auto", "trace", "schatten", "prior")),
    "tuning.mode": OneOf("warm_start", ("warm_start", "average", "cost_aware")),
    "tuning.target": IntegerField(1, 1, MOST_TASKS),
    "tuning.budget": IntegerField(6, 4, 20),
    "tuning.cost": NumberField(0.25, 0.1, 0.5),
    "tuning.uncertainty": Flag(),
    "evolution.view": OneOf("pair", ("pair", "selection")),
    "evolution.own_view": OneOf("selection", ("selection", "pair")),
    "evolution.method": OneOf("mfea2", ("mfea2", "mfea", "explicit")),
    "evolution.pair": OneOf("CI-MS", PAIRS),
    "evolution.evaluations": OneOf(20_000, (20_000, 50_000, 100_000)),
    "evolution.similarity": Flag(True),
    "gradients.view": OneOf("arrows", ("arrows", "paths", "network")),
    "gradients.own_view": OneOf("network", ("network", "arrows", "paths")),
    "gradients.method": OneOf("nash", AGGREGATORS),
    "gradients.angle": IntegerField(130, 0, 180),
    "gradients.length": NumberField(3.0, 0.0, 5.0),
    "gradients.rival": OneOf("mean", (*AGGREGATORS, "first", "second")),
    "gradients.trunks": OneOf("shared", ("shared", "similarity")),
}


def open_link() -> Link:
    """Return the page's settings."""
    address = st.query_params.to_dict()
    link = link_with_uploads("learn_together", FIELDS, toy=toy_is_chosen())
    # The tasks may have changed since the address was written, as on Back from an upload. The
    # view that it names stays open.
    was_own = address.get("uploads") == "1" and address.get("toy") != "1"
    named, in_use = f"{link['tab']}.{'own_view' if was_own else 'view'}", view_setting(link)
    if "uploads" in address and in_use in FIELDS and named != in_use:
        link.set(**{in_use: link[named]})
        st.rerun()  # to write the address
    return link


def open_tab(link: Link) -> ModuleType:
    """Return the open tab. Only it is imported, as each needs libraries of its own."""
    return import_module(f"tasksim.dashboard.learn_together._{link['tab']}")
