"""The link of the Learn together page. It holds the open tab's settings, and never an upload."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from streamlit.delta_generator import DeltaGenerator

from tasksim.dashboard.shared.link import Choice, Field, Flag, Integer, Link, Number
from tasksim.dashboard.shared.toys.sampling import SEED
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
    "tab": Choice("kernel", TABS),
    "seed": SEED,
    "kernel.structure": Choice("learned", (*_STRUCTURES, "independent")),
    "kernel.penalty": Choice("auto", ("auto", "trace", "schatten", "prior")),
    "tuning.mode": Choice("warm_start", ("warm_start", "average", "cost_aware")),
    "tuning.target": Integer(1, 1, MOST_TASKS),
    "tuning.budget": Integer(6, 4, 20),
    "tuning.cost": Number(0.25, 0.1, 0.5),
    "tuning.uncertainty": Flag(),
    "evolution.view": Choice("pair", ("pair", "selection")),
    "evolution.own_view": Choice("selection", ("selection", "pair")),
    "evolution.method": Choice("mfea2", ("mfea2", "mfea", "explicit")),
    "evolution.pair": Choice("CI-MS", PAIRS),
    "evolution.evaluations": Choice(20_000, (20_000, 50_000, 100_000)),
    "evolution.similarity": Flag(True),
    "gradients.view": Choice("arrows", ("arrows", "paths", "network")),
    "gradients.own_view": Choice("network", ("network", "arrows", "paths")),
    "gradients.method": Choice("nash", AGGREGATORS),
    "gradients.angle": Integer(130, 0, 180),
    "gradients.length": Number(3.0, 0.0, 5.0),
    "gradients.rival": Choice("mean", (*AGGREGATORS, "first", "second")),
    "gradients.trunks": Choice("shared", ("shared", "similarity")),
}


def open_link() -> Link:
    """Return the page's settings."""

    def relevant(link: Link) -> list[str]:
        return [name for name in FIELDS if "." not in name or name.startswith(f"{link['tab']}.")]

    return Link("learn_together", FIELDS, relevant=relevant)


def select(
    place: DeltaGenerator,
    link: Link,
    name: str,
    label: str,
    titles: Mapping[Any, str] | None = None,
    **options: Any,
) -> Any:
    """Show a list of the choices of the setting ``name``, and return the chosen one."""
    field = FIELDS[name]
    assert isinstance(field, Choice)
    title = _plain if titles is None else titles.__getitem__
    return place.selectbox(
        label, list(field.options), format_func=title, **link.bind(name), **options
    )


def _plain(choice: str | int) -> str:
    return choice if isinstance(choice, str) else f"{choice:,}"


def slide(
    place: DeltaGenerator, link: Link, name: str, label: str, step: float, **options: Any
) -> Any:
    """Show a slider over the range of the setting ``name``, and return its value."""
    field = FIELDS[name]
    assert isinstance(field, Integer | Number)
    return place.slider(
        label, field.minimum, field.maximum, step=step, **link.bind(name), **options
    )
