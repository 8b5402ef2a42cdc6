"""The lessons' settings as a link. ``why.rows`` in the address is the field ``rows`` of ``why``."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tasksim._lessons import CHALLENGES, LESSONS, Lesson
from tasksim.dashboard.shell.controls import SEED, RuleField
from tasksim.dashboard.shell.link import Field, Integer, Link, OneOf
from tasksim.dashboard.toys.spec import DistributionField, DistributionSpec

_MOST_STEPS = 10_000
_DRAWS = (5, 10, 20, 50)


def _usual(name: str) -> Any:
    key, _, attribute = name.partition(".")
    return getattr(LESSONS[key], attribute)


def _pair(key: str, target: str, source: str | DistributionSpec) -> dict[str, Field]:
    return {f"{key}.target": DistributionField(target), f"{key}.source": DistributionField(source)}


def _one_of(name: str, options: Any) -> dict[str, Field]:
    return {name: OneOf(_usual(name), options)}


BLANK = DistributionSpec("painted").but(
    rows=("0" * _usual("challenges.SIDE"),) * _usual("challenges.SIDE")
)

FIELDS: dict[str, Field] = {
    "lesson": OneOf(next(iter(LESSONS)), LESSONS),
    "seed": SEED,
    **_pair("why", "xor", "quads"),
    **_one_of("why.rows", _usual("why.ROWS")),
    **_pair("cells", "xor", DistributionSpec("quads").but(rotate=25)),
    "cells.step": Integer(_usual("cells.step"), 0, _MOST_STEPS),
    **_pair("ties", "xor", "rxor"),
    "turn.target": DistributionField("xor"),
    "turn.angle": Integer(_usual("turn.angle"), 0, max(_usual("turn.ANGLES"))),
    "finer.target": DistributionField("wedges"),
    **_one_of("finer.side", _usual("finer.SIDES")),
    **_pair("rules", "xor", DistributionSpec("rxor").but(noise=0.1)),
    "rules.rule": RuleField(_usual("rules.rule")),
    **_one_of("rules.rows", _usual("rules.ROWS")),
    **_one_of("rules.draws", _DRAWS),
    **_pair("transfer", "xor", DistributionSpec("quads").but(noise=0.2)),
    "transfer.rule": RuleField(_usual("transfer.rule")),
    **_one_of("transfer.rows", _usual("transfer.ROWS")),
    **_one_of("transfer.draws", _DRAWS),
    **_pair("convergence", "rxor", DistributionSpec("xor").but(noise=0.1)),
    **_one_of("convergence.rows", _usual("convergence.ROWS")),
    **_one_of("challenges.task", CHALLENGES),
    "challenges.source": DistributionField(BLANK),
}


def open_link() -> Link:
    """Return the page's settings. The address holds only those of the lesson on show."""
    return Link("lessons", FIELDS, section="lesson")


def open_lesson(link: Link) -> Lesson:
    """Return the lesson on show, at the link's settings."""
    settings = {
        name.partition(".")[2]: link[name].build() if name in distributions(link) else link[name]
        for name in _names(link)
    }
    return replace(LESSONS[link["lesson"]], seed=link["seed"], **settings)


def distributions(link: Link) -> list[str]:
    """Return those of the open lesson's settings that hold a distribution."""
    return [name for name in _names(link) if isinstance(FIELDS[name], DistributionField)]


def _names(link: Link) -> list[str]:
    return [name for name in FIELDS if name.startswith(f"{link['lesson']}.")]
