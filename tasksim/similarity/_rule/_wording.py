"""The sentences that report a similarity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tasksim._base import listing

if TYPE_CHECKING:
    from tasksim.similarity._rule._pairs import RuleSimilarity

#: Under this similarity, one rule explains less than a tenth of the other's variance.
UNRELATED = 0.3
#: From this similarity, it explains about two thirds.
ALIKE = 0.8
#: An interval that reaches this does not show that two rules differ.
_SAME = 0.98
_MOST_NAMED = 4
_NUMBERS = {2: "Two", 3: "Three", 4: "Four", 5: "Five", 6: "Six"}

SIMILARITY_CAPTION = (
    "Similarity is 1 for the same rule and 0 for an unrelated one, however noisy the labels."
)
CELLS_OR_RULE = (
    "ETS asks whether a source's cells serve the target, and similarity whether its rule is the "
    "same: F-XOR's cells serve XOR, though their rules are unrelated."
)


def pair_headline(found: RuleSimilarity) -> str:
    """Say what the interval shows, and no more."""
    pair = f"{found.target} and {found.source}"
    if found.unlearned:
        lacking = "neither" if len(found.unlearned) > 1 else found.unlearned[0]
        shows = "shows a" if len(found.unlearned) > 1 else "shows no"
        return f"Cannot tell how alike {pair} are: {lacking} {shows} clear rule in these rows."
    interval = f"90% interval {found.low:.2f} to {found.high:.2f}"
    if found.cannot_tell:
        return f"Cannot tell how alike {pair} are from so few rows ({interval})."
    if found.low >= ALIKE:
        verdict = "the same rule" if found.high >= _SAME else "nearly the same rule"
    elif found.low >= UNRELATED:
        verdict = "related rules" + (
            ", perhaps the same" if found.high >= _SAME else " that differ"
        )
    else:
        verdict = "unrelated rules" if found.high < UNRELATED else "different rules"
    if found.swapped:
        turned = "outcome reversed" if found.covariance.size == 1 else "labels swapped"
        verdict += f", but are alike only with {found.source}'s {turned}"
    return f"{pair} follow {verdict}: similarity {found.value:.2f} ({interval})."


def families_headline(
    families: Sequence[Sequence[str]], unplaced: Sequence[str], swapped: Sequence[str]
) -> str:
    """Say which tasks follow one rule. ``families`` are the placed ones, the largest first."""
    placed = sum(map(len, families))
    if placed < 2:
        total = placed + len(unplaced)
        return f"Cannot tell how alike these {total:,} tasks are: too few show a clear rule."
    these = f"{placed:,} of these {placed + len(unplaced):,}" if unplaced else f"These {placed:,}"
    joined = [family for family in families if len(family) > 1]
    alone = [family[0] for family in families if len(family) == 1]
    if not joined:
        sentence = f"{these} tasks each follow a different rule."
    elif len(joined) == 1 and len(alone) < len(joined[0]):
        sentence = f"{these} tasks follow one rule{', except ' if alone else ''}{_names(alone)}."
    elif len(joined) == 1:
        sentence = f"Of these tasks, only {_names(joined[0])} follow one rule."
    else:
        listed = "; ".join(map(_names, joined[:_MOST_NAMED]))
        more = f"; and {len(joined) - _MOST_NAMED} more" if len(joined) > _MOST_NAMED else ""
        sentence = f"{_NUMBERS.get(len(joined), len(joined))} families: {listed}{more}."
        if alone:
            sentence += f" {_names(alone)} {'fits' if len(alone) == 1 else 'fit'} none."
    if swapped:
        sentence += f" The labels of {_names(swapped)} run the other way."
    if unplaced:
        sentence += f" {_names(unplaced)} cannot be placed from these rows."
    return sentence


def _names(names: Sequence[str]) -> str:
    """List tasks. Those that are named by numbers are marked, or they would read as counts."""
    shown = _MOST_NAMED if len(names) <= _MOST_NAMED else _MOST_NAMED // 2
    marked = [f"#{name}" if name.isdigit() else name for name in names]
    return listing(marked, shown, quoted=False)
