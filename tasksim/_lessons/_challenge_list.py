"""Sources to find, and the conditions that they are checked against."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tasksim import distributions as d
from tasksim.similarity import ExactSimilarity


@dataclass(frozen=True)
class Condition:
    """What is asked of a source, what was found, and whether that is enough."""

    wanted: str
    found: str
    met: bool


@dataclass(frozen=True)
class Challenge:
    """A target, and what to find for it. ``check`` takes the similarity of a source to it."""

    title: str
    task: str
    hint: str
    target: d.Distribution
    check: Callable[[ExactSimilarity], list[Condition]]


def _cells(result: ExactSimilarity, wanted: str, met: Callable[[int], bool]) -> Condition:
    n = result.source.n_cells
    return Condition(wanted, f"it has {n}", met(n))


def _adversarial_check(result: ExactSimilarity, wanted: str = "ATS is 0") -> Condition:
    return Condition(wanted, f"it is {result.ats:.3f}", result.adversarial)


def _adversarial(result: ExactSimilarity) -> list[Condition]:
    return [_cells(result, "Two cells or more", lambda n: n >= 2), _adversarial_check(result)]


def _bridge(result: ExactSimilarity) -> list[Condition]:
    return [
        _cells(result, "Three cells at most", lambda n: n <= 3),
        Condition("TS is at least 0.95", f"it is {result.ts:.3f}", result.ts >= 0.95 - 1e-9),
    ]


def _one_way(result: ExactSimilarity) -> list[Condition]:
    return [
        Condition("ATS is 1", f"it is {result.ats:.3f}", result.ats >= 1 - result.tolerance),
        _adversarial_check(result.reverse, "Swapped, ATS is 0"),
    ]


def _orthogonal(result: ExactSimilarity) -> list[Condition]:
    return [_adversarial_check(result), _adversarial_check(result.reverse, "Swapped, ATS is 0")]


#: The keys appear in links, so they never change.
CHALLENGES = {
    "adversarial": Challenge(
        "Adversary",
        "Draw a source that is adversarial for Quads.",
        "Every cell must hold equal amounts of its two leading quadrants. Try a mirror image.",
        d.quads(),
        _adversarial,
    ),
    "bridge": Challenge(
        "Three cells",
        "XOR has four cells. Come close to it with only three.",
        "Squares that touch at a corner are different cells. One square can make a bridge.",
        d.xor(),
        _bridge,
    ),
    "one_way": Challenge(
        "One way",
        "Draw a perfect source for XOR, for which XOR is adversarial.",
        "No cell may cross an axis, and each quadrant must be shared equally by two classes.",
        d.xor(),
        _one_way,
    ),
    "orthogonal": Challenge(
        "Orthogonal",
        "Draw a source that is orthogonal to XOR.",
        "Use stripes, so that each is cut in half by an axis and each quadrant holds two.",
        d.xor(),
        _orthogonal,
    ),
}
