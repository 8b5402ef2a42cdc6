"""The sentences that report a similarity."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tasksim.similarity._rule._pairs import RuleSimilarity

#: Under this similarity, one rule explains less than a tenth of the other's variance.
UNRELATED = 0.3
#: From this similarity, it explains about two thirds.
ALIKE = 0.8
#: An interval that reaches this does not show that two rules differ.
_SAME = 0.98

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
