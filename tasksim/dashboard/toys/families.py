"""The distributions that the toy pages offer, and the settings that each one takes.

Keys and defaults are part of the link format, so they never change. Titles may.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from tasksim import distributions as d
from tasksim._base import InputError, check_integer, check_number
from tasksim.dashboard.shell.link import Field, Integer, Number, read_number

MOST_CLASSES = 10
LONGEST_SIDE = 24
MOST_BLOBS = 16
SPREADS = (0.05, 0.6)
WEIGHTS = (1, 20)

#: Joins the items of a list in a link, where it needs no escaping.
_AND = "x"


@dataclass(frozen=True)
class _Integers(Field):
    """At most one whole number a class."""

    minimum: int
    maximum: int
    default: tuple[int, ...] = ()

    def parse(self, name: str, text: str) -> tuple[int, ...]:
        items = text.split(_AND)
        check_integer(f"The length of {name}", len(items), 1, MOST_CLASSES)
        return tuple(check_integer(name, read_number(i), self.minimum, self.maximum) for i in items)

    def format(self, value: tuple[int, ...]) -> str:
        return _AND.join(map(str, value))


@dataclass(frozen=True)
class _Rows(Field):
    """A painted grid, as ``distributions.painted`` takes it."""

    default: tuple[str, ...]

    def parse(self, name: str, text: str) -> tuple[str, ...]:
        rows = tuple(text.split(_AND))
        row = re.compile(f"[0-9.]{{{len(rows[0])}}}")
        if max(len(rows), len(rows[0])) > LONGEST_SIDE:
            raise InputError(f"{name} may be at most {LONGEST_SIDE} squares a side.")
        if not all(map(row.fullmatch, rows)) or not "".join(rows).strip("."):
            raise InputError(f"{name} must be equally long rows of digits; it may be cut short.")
        return rows

    def format(self, value: tuple[str, ...]) -> str:
        return _AND.join(value)


@dataclass(frozen=True)
class _Blobs(Field):
    """Blobs, as ``distributions.blobs`` takes them."""

    default: tuple[tuple[float, float, float, int], ...]

    def parse(self, name: str, text: str) -> tuple[tuple[float, float, float, int], ...]:
        numbers = [read_number(item) for item in text.split(_AND)]
        if len(numbers) % 4 or len(numbers) > 4 * MOST_BLOBS:
            raise InputError(f"{name} must be 1 to {MOST_BLOBS} blobs of four numbers each.")
        return tuple(
            (
                check_number(f"{name}: x", x, -1, 1),
                check_number(f"{name}: y", y, -1, 1),
                check_number(f"{name}: spread", spread, *SPREADS),
                check_integer(f"{name}: class", label, 0, MOST_CLASSES - 1),
            )
            for x, y, spread, label in zip(*[iter(numbers)] * 4, strict=True)
        )

    def format(self, value: tuple[tuple[float, ...], ...]) -> str:
        return _AND.join(Field.format(self, number) for blob in value for number in blob)


@dataclass(frozen=True)
class Setting:
    """A parameter or modifier. Those with a ``step`` are set by a slider."""

    title: str
    field: Field
    step: float | None = None


@dataclass(frozen=True)
class DistributionKind:
    """A constructor, and its settings by the names of its arguments."""

    title: str
    build: Callable[..., d.Distribution]
    settings: Mapping[str, Setting] = field(default_factory=dict)


def _count(title: str, default: int, minimum: int, maximum: int) -> Setting:
    return Setting(title, Integer(default, minimum, maximum), 1)


def _real(title: str, default: float, minimum: float, maximum: float, step: float) -> Setting:
    return Setting(title, Number(float(default), float(minimum), float(maximum)), float(step))


def _mixture(n: int, classes: int, seed: int) -> d.Distribution:
    """Return stretched Gaussians at random, in round numbers so that their Python is short."""
    rng = np.random.default_rng(seed)
    means = rng.uniform(-0.75, 0.75, (n, 2)).round(2)
    spreads, correlations = rng.uniform(0.1, 0.26, (n, 2)), rng.uniform(-0.7, 0.7, n)
    covariances = [
        np.round([[a * a, r * a * b], [r * a * b, b * b]], 3).tolist()
        for (a, b), r in zip(spreads, correlations, strict=True)
    ]
    labels = [component % classes for component in range(n)]
    return d.gaussian_mixture(means.tolist(), labels, covariances=covariances)


_FIRST_PAINTING = ("0" * 12,) * 2 + ("001111111100",) * 3 + ("000001100000",) * 5 + ("0" * 12,) * 2
_FIRST_BLOBS = ((-0.5, 0.4, 0.2, 0), (0.5, 0.4, 0.2, 1), (0.0, -0.45, 0.25, 2))
_CLASSES = _count("Classes", 2, 2, 6)
_LAYOUT = {"classes": _count("Classes", 3, 2, 8), "seed": _count("Layout", 0, 0, 30)}

FAMILIES = {
    "xor": DistributionKind("XOR", d.xor),
    "quads": DistributionKind("Quads", d.quads),
    "rxor": DistributionKind("R-XOR", d.rotated_xor, {"angle": _real("Angle", 45, 0, 90, 1)}),
    "fxor": DistributionKind("F-XOR", d.finer_xor),
    "checkerboard": DistributionKind(
        "Checks", d.checkerboard, {"k": _count("Squares a side", 3, 1, 12)}
    ),
    "stripes": DistributionKind(
        "Stripes", d.stripes, {"n": _count("Stripes", 4, 1, 16), "classes": _CLASSES}
    ),
    "wedges": DistributionKind(
        "Wedges", d.wedges, {"n": _count("Wedges", 6, 2, 16), "classes": _CLASSES}
    ),
    "rings": DistributionKind(
        "Rings", d.rings, {"n": _count("Rings", 3, 1, 8), "classes": _CLASSES}
    ),
    "spirals": DistributionKind(
        "Spirals", d.spirals, {"turns": _real("Turns", 1, 0, 3, 0.25), "classes": _CLASSES}
    ),
    "moons": DistributionKind("Moons", d.moons, {"width": _real("Width", 0.2, 0.05, 0.28, 0.01)}),
    "voronoi": DistributionKind("Voronoi", d.voronoi, {"n": _count("Sites", 12, 2, 60), **_LAYOUT}),
    "gaussian_xor": DistributionKind(
        "G-XOR", d.gaussian_xor, {"spread": _real("Spread", 0.25, *SPREADS, 0.05)}
    ),
    "mixture": DistributionKind(
        "Mixture", _mixture, {"n": _count("Gaussians", 5, 2, 10), **_LAYOUT}
    ),
    "painted": DistributionKind(
        "Paint", d.painted, {"rows": Setting("Grid", _Rows(_FIRST_PAINTING))}
    ),
    "blobs": DistributionKind("Blobs", d.blobs, {"blobs": Setting("Blobs", _Blobs(_FIRST_BLOBS))}),
}

#: The families that visitors draw, and the setting that holds the drawing.
DRAWN = {"painted": "rows", "blobs": "blobs"}

#: What can be done to any family, in the order in which it is applied.
MODIFIERS = {
    "rotate": _real("Rotate (degrees)", 0, -180, 180, 1),
    "right": _real("Shift right", 0, -1, 1, 0.05),
    "up": _real("Shift up", 0, -1, 1, 0.05),
    "merge": Setting("Merge classes", _Integers(0, MOST_CLASSES - 1)),
    "order": Setting("Permute classes", _Integers(0, MOST_CLASSES - 1)),
    "priors": Setting("Set class priors", _Integers(*WEIGHTS)),
    "noise": _real("Label noise", 0, 0, 0.45, 0.05),
}
