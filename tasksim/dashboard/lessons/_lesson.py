"""What a lesson is made of, and the pieces that lessons share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import plotly.graph_objects as go

from tasksim._task import Task
from tasksim.dashboard.shared.export import type_size
from tasksim.dashboard.shared.link import Field, Link
from tasksim.dashboard.shared.toys.spec import DistributionField, DistributionSpec
from tasksim.dashboard.shared.ui import chart
from tasksim.distributions import Distribution
from tasksim.similarity import exact_similarity

_HEIGHT, _PRESENTING_HEIGHT = 320, 390

exact = lru_cache(maxsize=128)(exact_similarity)


@dataclass(frozen=True)
class Lesson:
    """A live figure, one thing to try, and the formula behind it.

    Attributes
    ----------
    key : str
        Its name in links, which never changes. The names of its ``fields`` start with it.
    tab : str
        A word for the row of lessons.
    title, lead, try_this, formula : str
        Markdown.
    show : callable
        Draws the figure and the sentence that reads it.
    code : callable
        Returns Python that prints the same numbers.
    controls : callable or None
        Draws the lesson's own widgets. The page adds the seed and the choice of distributions.
    own_pad : bool
        Whether ``show`` places the drawing pad itself.
    """

    key: str
    tab: str
    title: str
    lead: str
    try_this: str
    formula: str
    fields: Mapping[str, Field]
    show: Callable[[Link], None]
    code: Callable[[Link], str]
    controls: Callable[[Link], None] | None = None
    own_pad: bool = False


def pair_fields(
    key: str, target: str | DistributionSpec, source: str | DistributionSpec
) -> dict[str, Field]:
    """Return a lesson's fields for a target and a source."""
    return {f"{key}.target": DistributionField(target), f"{key}.source": DistributionField(source)}


def pair(link: Link, key: str) -> tuple[Distribution, Distribution]:
    """Return the target and the source of :func:`pair_fields`."""
    return link[f"{key}.target"].build(), link[f"{key}.source"].build()


def dots(link: Link, distribution: Distribution) -> Task:
    """Return a sample to draw over a distribution's cells."""
    return distribution.sample(400, seed=link["seed"])


def size(link: Link) -> dict[str, Any]:
    """Return the ``height`` and ``type_size`` of a figure."""
    height = _PRESENTING_HEIGHT if link.presenting else _HEIGHT
    return {"height": height, "type_size": type_size(link)}


def draw(figure: go.Figure, key: str, alt: str) -> None:
    """Show a figure without its toolbar; the Share menu saves images."""
    chart(figure, key, config={"displayModeBar": False}, alt=alt)


def script(body: str, **distributions: Distribution) -> str:
    """Return ``body`` after the imports and the definitions of these distributions."""
    lines = ["import tasksim", "from tasksim import distributions as d", ""]
    lines += [f"{name} = {value.to_python()}" for name, value in distributions.items()]
    return "\n".join([*lines, body])
