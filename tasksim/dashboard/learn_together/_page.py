"""The Learn together page: its link, the choice of tasks, and its tabs.

Each tab is a module with ``controls(split, link)`` and ``show(split, link)``.
"""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from types import ModuleType

import streamlit as st

from tasksim._utils.errors import InputError
from tasksim.dashboard.learn_together._split import TaskSplit, toy_split, uploaded_split
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import SEED, lazy_tabs, pick_seed
from tasksim.dashboard.shared.link import Field, Flag, Integer, Link, Number, OneOf
from tasksim.dashboard.shared.navigation import page
from tasksim.dashboard.shared.uploads import CONTROL_TITLES, has_uploads, uploaded_tasks
from tasksim.dashboard.shared.wording import offer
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
    "kernel.structure": OneOf("learned", (*_STRUCTURES, "independent")),
    "kernel.penalty": OneOf("auto", ("auto", "trace", "schatten", "prior")),
    "tuning.mode": OneOf("warm_start", ("warm_start", "average", "cost_aware")),
    "tuning.target": Integer(1, 1, MOST_TASKS),
    "tuning.budget": Integer(6, 4, 20),
    "tuning.cost": Number(0.25, 0.1, 0.5),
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
    "gradients.angle": Integer(130, 0, 180),
    "gradients.length": Number(3.0, 0.0, 5.0),
    "gradients.rival": OneOf("mean", (*AGGREGATORS, "first", "second")),
    "gradients.trunks": OneOf("shared", ("shared", "similarity")),
}


def open_link() -> Link:
    """Return the page's settings."""
    return Link("learn_together", FIELDS, section="tab")


def controls(link: Link) -> None:
    """Show the choice of tasks, the open tab's settings and the seed."""
    if not has_uploads():
        st.page_link(page("compare"), label="Use your own tasks", icon=":material/upload:")
    else:
        st.radio(
            "Tasks",
            [False, True],
            format_func=lambda toy: "Toy family" if toy else "Your uploads",
            **link.bind("toy"),
        )
    with suppress(InputError):  # the body shows why the tasks cannot be used
        _tab(link).controls(_chosen_split(link), link)
    pick_seed(link)


def show(link: Link) -> Code | None:
    """Draw the open tab. Uploads are used as soon as there are any."""
    split = _chosen_split(link)
    if not split.toy:
        offer(CONTROL_TITLES, "on the Compare page")
    with lazy_tabs(TABS, link):
        code: Code | None = _tab(link).show(split, link)
        return code
    return None


def _chosen_split(link: Link) -> TaskSplit:
    uploads, seed = uploaded_tasks(), link["seed"]
    return toy_split(seed) if uploads is None or link["toy"] else uploaded_split(uploads, seed)


def _tab(link: Link) -> ModuleType:
    """Import only the open tab, as each needs libraries of its own."""
    return import_module(f"tasksim.dashboard.learn_together._{link['tab']}")
