"""Ties and ATS: adversarial and orthogonal pairs, and asymmetry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from tasksim import distributions as d
from tasksim._lessons._lesson import Chart, Lesson, Size, Slide, classes_of, exact
from tasksim.similarity import ExactSimilarity

_XOR = d.xor()
_ROTATED = d.rotated_xor()
_FINER = d.finer_xor()
_PAIRS = {
    "XOR and Quads": (_XOR, d.quads()),
    "XOR and R-XOR": (_XOR, _ROTATED),
    "F-XOR and XOR": (_FINER, _XOR),
    "F-XOR and R-XOR": (_FINER, _ROTATED),
}


@dataclass(frozen=True)
class Ties(Lesson):
    """TS and ATS of a pair, both ways."""

    key = "ties"
    tab = "Ties"
    title = "Ties and ATS"
    lead = (
        "A hatched cell is **tied**, so its label is a guess. **Adjusted** task similarity (ATS) "
        "is task similarity (TS) without such cells."
    )
    try_this = "Go through the four pairs. Which give another answer when swapped?"
    formula = r"""With $m(A, k)$ the target's mass of class $k$ in the source's cell $A$,

$$
\mathrm{ATS} = \sum_{A \text{ not tied}} \max_k \, m(A, k) \;\le\; \mathrm{TS}
$$

A source is **adversarial** for a target when ATS is 0. Two tasks are **orthogonal** when each is
adversarial for the other. For one number that has no direction, average the two ways."""
    control = "Pair"

    target: d.Distribution = _XOR
    source: d.Distribution = _ROTATED

    def stops(self) -> Mapping[str, Self]:
        return {
            name: replace(self, target=target, source=source)
            for name, (target, source) in _PAIRS.items()
        }

    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        result = exact(self.target, self.source)
        charts = [self._chart("ties", result, size), self._chart("swapped", result.reverse, size)]
        return Slide(charts, _reading(result), [*result.notes, *result.reverse.notes])

    def _chart(self, key: str, way: ExactSimilarity, size: Size) -> Chart:
        pair, tied = f"{way.source.name} over {way.target.name}", int(way.cells.tied.sum())
        prefix = "Swapped: " if key == "swapped" else ""
        return Chart(
            key,
            self.overlay(f"{pair}: TS {way.ts:.3f}, <b>ATS {way.ats:.3f}</b>", way, size),
            f"{prefix}The cells of {pair}",
            f"The cells of {pair}. {tied} of {len(way.cells)} are tied, so TS is {way.ts:.3f} "
            f"and ATS is {way.ats:.3f}.",
            {f"{prefix}TS": f"{way.ts:.3f}", f"{prefix}ATS": f"{way.ats:.3f}"},
            classes=classes_of(way.target),
            ties=bool(tied),
        )

    def _script(self) -> str:
        return """
result = tasksim.exact_similarity(target, source)
for way in (result, result.reverse):
    print(f"TS {way.ts:.3f}, ATS {way.ats:.3f}, adversarial: {way.adversarial}")
print("Orthogonal:", result.orthogonal)"""


def _reading(result: ExactSimilarity) -> str:
    if result.orthogonal:
        several = max(len(result.target.classes), len(result.source.classes)) > 2
        return "**Orthogonal:** every cell is tied both ways, so none has one best label." + (
            " With more than two classes, a tied cell may still rule some out." if several else ""
        )
    for way in (result, result.reverse):
        if way.adversarial:
            return (
                f"**{way.source.name} is adversarial for {way.target.name}:** all its cells are "
                f"tied. Swapped, ATS is {way.reverse.ats:.3f}, so similarity has a direction."
            )
    if min(result.ats, result.reverse.ats) >= 1 - result.tolerance:
        return "**The same cells:** relabel either task and you have the other."
    return "Neither is adversarial for the other: each has a cell with a clear winner."
