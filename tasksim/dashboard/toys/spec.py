"""A distribution as the controls and links describe it: a family and some settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tasksim._base import InputError, check_choice, check_integer
from tasksim.dashboard.shell.link import Field, abridge
from tasksim.dashboard.toys.families import DRAWN, FAMILIES, MODIFIERS, Setting
from tasksim.distributions import Distribution

#: The prior weight of a class that has not been given one.
USUAL_WEIGHT = 5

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

    def modified_as(self, model: Distribution) -> DistributionSpec:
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

    def build(self) -> Distribution:
        """Return the distribution."""
        return _build(self)

    def code(self) -> str:
        """Return the Python expression that makes the distribution."""
        return self.build().to_python()


@lru_cache(maxsize=128)
def _build(spec: DistributionSpec) -> Distribution:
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
    return [*spec["priors"], *[USUAL_WEIGHT] * n_classes][:n_classes]


class DistributionField(Field):
    """A spec in a link: ``rxor~angle_30~noise_0.1``."""

    def __init__(self, default: str | DistributionSpec) -> None:
        self.default = DistributionSpec(default) if isinstance(default, str) else default

    def parse(self, name: str, text: str) -> DistributionSpec:
        family, *parts = text.split("~")
        spec = DistributionSpec(check_choice(name, abridge(family), FAMILIES))
        for part in parts:
            key, _, value = part.partition("_")
            check_choice(f"A setting of {name}", abridge(key), spec.settings)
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
