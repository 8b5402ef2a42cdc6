"""The toy distributions as controls and links describe them: a family and some settings.

Keys and defaults are part of the link format, so they never change. Titles may.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from tasksim import distributions as d
from tasksim._base import InputError, check_choice, check_integer, check_number
from tasksim.dashboard import shell
from tasksim.dashboard.shell import Field, IntegerField, NumberField, OneOf

MOST_CLASSES = 10
LONGEST_SIDE = 24
MOST_BLOBS = 16
SPREADS = (0.05, 0.6)
WEIGHTS = (1, 20)

ROWS = OneOf(750, (10, 20, 40, 100, 200, 400, 750, 1500, 3000, 5000, 10_000))
#: Roughly how many rows of a toy task a tree gets through in a second, on a slow machine.
TOY_ROWS_A_SECOND = 50_000
#: Roughly how many times longer than a tree it takes to recover a toy task's cells.
RECOVERY_COST = 15

#: Joins the items of a list in a link, where it needs no escaping.
_AND = "x"
#: The prior weight of a class that has not been given one.
_USUAL_WEIGHT = 5

#: The settings that hold the arguments of each of a distribution's modifiers.
_SETTINGS_OF = {
    "rotate": ("rotate",),
    "shift": ("right", "up"),
    "merge_classes": ("merge",),
    "permute_classes": ("order",),
    "with_priors": ("priors",),
    "with_label_noise": ("noise",),
}


@dataclass(frozen=True)
class _IntegersField(Field):
    """At most one whole number a class."""

    minimum: int
    maximum: int
    default: tuple[int, ...] = ()

    def parse(self, name: str, text: str) -> tuple[int, ...]:
        items = text.split(_AND)
        check_integer(f"The length of {name}", len(items), 1, MOST_CLASSES)
        return tuple(
            check_integer(name, shell.read_number(i), self.minimum, self.maximum) for i in items
        )

    def format(self, value: tuple[int, ...]) -> str:
        return _AND.join(map(str, value))


@dataclass(frozen=True)
class _GridField(Field):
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
class _BlobsField(Field):
    """Blobs, as ``distributions.blobs`` takes them."""

    default: tuple[tuple[float, float, float, int], ...]

    def parse(self, name: str, text: str) -> tuple[tuple[float, float, float, int], ...]:
        numbers = [shell.read_number(item) for item in text.split(_AND)]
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
    return Setting(title, IntegerField(default, minimum, maximum), 1)


def _real(title: str, default: float, minimum: float, maximum: float, step: float) -> Setting:
    return Setting(title, NumberField(float(default), float(minimum), float(maximum)), float(step))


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
        "Paint", d.painted, {"rows": Setting("Grid", _GridField(_FIRST_PAINTING))}
    ),
    "blobs": DistributionKind(
        "Blobs", d.blobs, {"blobs": Setting("Blobs", _BlobsField(_FIRST_BLOBS))}
    ),
}

#: The families that visitors draw, and the setting that holds the drawing.
DRAWN = {"painted": "rows", "blobs": "blobs"}

#: What can be done to any family, in the order in which it is applied.
MODIFIERS = {
    "rotate": _real("Rotate (degrees)", 0, -180, 180, 1),
    "right": _real("Shift right", 0, -1, 1, 0.05),
    "up": _real("Shift up", 0, -1, 1, 0.05),
    "merge": Setting("Merge classes", _IntegersField(0, MOST_CLASSES - 1)),
    "order": Setting("Permute classes", _IntegersField(0, MOST_CLASSES - 1)),
    "priors": Setting("Set class priors", _IntegersField(*WEIGHTS)),
    "noise": _real("Label noise", 0, 0, 0.45, 0.05),
}


@dataclass(frozen=True)
class DistributionSpec:
    """A key of ``FAMILIES``, and the settings that differ from their defaults."""

    family: str
    changes: tuple[tuple[str, Any], ...] = ()

    @property
    def settings(self) -> Mapping[str, Setting]:
        """The family's parameters, then the modifiers."""
        return {**FAMILIES[self.family].settings, **MODIFIERS}

    @property
    def drawn(self) -> bool:
        """Whether the visitor draws this family."""
        return self.family in DRAWN

    @property
    def modified(self) -> bool:
        """Whether any modifier is set."""
        return any(key in MODIFIERS for key, _ in self.changes)

    @property
    def title(self) -> str:
        """A short name."""
        return self.build().name

    def __getitem__(self, key: str) -> Any:
        return dict(self.changes).get(key, self.settings[key].field.default)

    def but(self, **changes: Any) -> DistributionSpec:
        """Return this spec with some settings changed."""
        values = dict(self.changes) | changes
        kept = [k for k, s in self.settings.items() if k in values and values[k] != s.field.default]
        return DistributionSpec(self.family, tuple((key, values[key]) for key in kept))

    def without(self, *keys: str) -> DistributionSpec:
        """Return this spec with some settings back at their defaults."""
        return DistributionSpec(
            self.family, tuple(pair for pair in self.changes if pair[0] not in keys)
        )

    def modified_as(self, model: d.Distribution) -> DistributionSpec:
        """Return this spec with the modifiers of ``model``, if the controls can set them."""
        texts = {}
        for modifier, values in model.modifiers:
            for key, value in zip(_SETTINGS_OF.get(modifier, ()), values, strict=False):
                texts[key] = MODIFIERS[key].field.format(value)
        spec = self.but(**{key: MODIFIERS[key].field.parse(key, texts[key]) for key in texts})
        if spec.build().modifiers != model.modifiers:
            raise InputError(
                "The page cannot set its modifiers: it applies each at most once, in the order "
                "of its controls. Read the file in Python with distributions.from_json."
            )
        return spec

    def build(self) -> d.Distribution:
        """Return the distribution."""
        return _build(self)

    def code(self) -> str:
        """Return the Python expression that makes the distribution."""
        return self.build().to_python()


@lru_cache(maxsize=128)
def _build(spec: DistributionSpec) -> d.Distribution:
    """Modifiers may name classes that a change of parameters has removed; those are ignored."""
    family = FAMILIES[spec.family]
    made = family.build(**{key: spec[key] for key in family.settings})
    if spec["rotate"]:
        made = made.rotate(spec["rotate"])
    if spec["right"] or spec["up"]:
        made = made.shift(spec["right"], spec["up"])
    merged = [label for label in made.classes.tolist() if label in spec["merge"]]
    if len(merged) > 1:
        made = made.merge_classes(merged)
    labels = made.classes.tolist()
    order = [label for label in dict.fromkeys([*spec["order"], *labels]) if label in labels]
    if order != labels:
        made = made.permute_classes(order)
    if spec["priors"]:
        made = made.with_priors(class_weights(spec, len(labels)))
    return made.with_label_noise(spec["noise"]) if spec["noise"] else made


def class_weights(spec: DistributionSpec, n_classes: int) -> list[int]:
    """Return one prior weight for each class."""
    return [*spec["priors"], *[_USUAL_WEIGHT] * n_classes][:n_classes]


class DistributionField(Field):
    """A spec in a link: ``rxor~angle_30~noise_0.1``."""

    def __init__(self, default: str | DistributionSpec) -> None:
        self.default = DistributionSpec(default) if isinstance(default, str) else default

    def parse(self, name: str, text: str) -> DistributionSpec:
        family, *parts = text.split("~")
        spec = DistributionSpec(check_choice(name, shell.abridge(family), FAMILIES))
        for part in parts:
            key, _, value = part.partition("_")
            check_choice(f"A setting of {name}", shell.abridge(key), spec.settings)
            spec = spec.but(**{key: spec.settings[key].field.parse(f"{name} {key}", value)})
        spec.build()
        return spec

    def format(self, value: DistributionSpec) -> str:
        parts = [f"{key}_{value.settings[key].field.format(item)}" for key, item in value.changes]
        return "~".join([value.family, *parts])


class DistributionsField(Field):
    """Several specs in a link, separated by spaces."""

    _ONE = DistributionField("xor")

    def __init__(self, default: tuple[str, ...], most: int) -> None:
        self.default = tuple(map(DistributionSpec, default))
        self.most = most

    def parse(self, name: str, text: str) -> tuple[DistributionSpec, ...]:
        texts = text.split()
        check_integer(f"The number of {name}", len(texts), 0, self.most)
        return tuple(dict.fromkeys(self._ONE.parse(name, item) for item in texts))

    def format(self, value: tuple[DistributionSpec, ...]) -> str:
        return " ".join(map(self._ONE.format, value))
