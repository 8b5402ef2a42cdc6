"""Challenges: sources to find, and the requirements that they are checked against."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tasksim import distributions as d
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact, picture
from tasksim.plots import Paths, true_panel
from tasksim.similarity import ExactSimilarity


@dataclass(frozen=True)
class Requirement:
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
    check: Callable[[ExactSimilarity], list[Requirement]]


def _cells(result: ExactSimilarity, wanted: str, met: Callable[[int], bool]) -> Requirement:
    n = result.source.n_cells
    return Requirement(wanted, f"it has {n}", met(n))


def _adversarial_check(result: ExactSimilarity, wanted: str = "ATS is 0") -> Requirement:
    return Requirement(wanted, f"it is {result.ats:.3f}", result.adversarial)


def _adversarial(result: ExactSimilarity) -> list[Requirement]:
    return [_cells(result, "Two cells or more", lambda n: n >= 2), _adversarial_check(result)]


def _bridge(result: ExactSimilarity) -> list[Requirement]:
    return [
        _cells(result, "Three cells at most", lambda n: n <= 3),
        Requirement("TS is at least 0.95", f"it is {result.ts:.3f}", result.ts >= 0.95 - 1e-9),
    ]


def _one_way(result: ExactSimilarity) -> list[Requirement]:
    return [
        Requirement("ATS is 1", f"it is {result.ats:.3f}", result.ats >= 1 - result.tolerance),
        _adversarial_check(result.reverse, "Swapped, ATS is 0"),
    ]


def _orthogonal(result: ExactSimilarity) -> list[Requirement]:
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


@dataclass(frozen=True)
class Challenges(Lesson):
    """One challenge, checked for a ``source``. Without one, it is set as an exercise on paper."""

    key = "challenges"
    tab = "Challenges"
    title = "Challenges"
    lead = (
        "Colour the squares of a grid to make a source with the task similarity (TS) or the "
        "adjusted task similarity (ATS) that is asked for."
    )
    try_this = "Solve all four. Which needs the most cells?"
    formula = r"""With $m(A, k)$ the target's mass of class $k$ in your cell $A$,

$$
\mathrm{TS} = \sum_A \max_k \, m(A, k) \qquad
\mathrm{ATS} = \sum_{A \text{ not tied}} \max_k \, m(A, k)
$$

Squares of one colour that share an edge are one cell. A source is adversarial when ATS is 0, and
orthogonal when ATS is also 0 with the two tasks swapped."""
    control = "Challenge"
    SIDE = 8

    task: str = "adversarial"
    source: d.Distribution | None = None

    @property
    def target(self) -> d.Distribution:
        """The task that the source is measured against."""
        return CHALLENGES[self.task].target

    @property
    def hint(self) -> str:
        """A nudge towards an answer."""
        return CHALLENGES[self.task].hint

    @property
    def met(self) -> bool:
        """Whether the source meets every condition."""
        if self.source is None:
            return False
        result = exact(self.target, self.source)
        return all(each.met for each in CHALLENGES[self.task].check(result))

    def stops(self) -> Mapping[str, Self]:
        return {challenge.title: replace(self, task=key) for key, challenge in CHALLENGES.items()}

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        if self.source is None:
            return self._worksheet(size)
        challenge, result = CHALLENGES[self.task], exact(self.target, self.source)
        title = f"Your cells over {self.target.name}"
        chart = Chart(
            "challenge",
            self.overlay(title, result, size),
            challenge.task,
            f"{title}. {int(result.cells.tied.sum())} of {len(result.cells)} are tied.",
            {"TS": f"{result.ts:.3f}", "ATS": f"{result.ats:.3f}"},
            classes=classes_of(self.target),
            ties=True,
        )
        lines = [
            f"{'✓ Met' if condition.met else '✗ Not yet'}: {condition.wanted} ({condition.found})."
            for condition in challenge.check(result)
        ]
        return Slide([chart], "\n\n".join([f"**{challenge.task}**", *lines]))

    def _worksheet(self, size: Size) -> Slide:
        challenge, target = CHALLENGES[self.task], self.target
        panel = true_panel(f"Target: {target.name}", target)
        rules = [np.array([(at, 0), (at, 1)]) for at in np.linspace(0, 1, self.SIDE + 1)]
        grid = Paths([*rules, *(line[:, ::-1] for line in rules)], width=1)
        chart = Chart(
            "challenge",
            picture(replace(panel, layers=[*panel.layers, grid]), size),
            challenge.task,
            f"{target.name} under a grid of {self.SIDE} squares a side.",
            classes=classes_of(target),
        )
        wanted = "; ".join(c.wanted for c in challenge.check(exact(target, target)))
        return Slide(
            [chart],
            f"**{challenge.task}** Conditions: {wanted}.\n\nDraw on paper, or on the dashboard's "
            f"Lessons page, which checks each stroke. Hint: {challenge.hint}",
        )

    def _script(self) -> str:
        blank = "" if self.source is not None else 'source = d.painted(["00", "00"])  # your rows\n'
        return f"""{blank}
result = tasksim.exact_similarity(target, source)
print(f"{{source.n_cells}} cells: TS {{result.ts:.3f}}, ATS {{result.ats:.3f}}")
print(f"Swapped: ATS {{result.reverse.ats:.3f}}")"""
