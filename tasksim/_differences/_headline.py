"""The three answers as one headline, and as a few words."""

from __future__ import annotations

import pandas as pd

from tasksim._base import Note, listing
from tasksim._differences._finding import Finding
from tasksim._differences._labels import LabelChange
from tasksim._differences._shares import Shares

#: A test is too weak to speak of "the same" if it could miss this large a difference.
_WEAK = 0.5
_MOST = 0.5


def summarise(
    inputs: Finding,
    shares: Shares,
    rule: Finding,
    columns: pd.DataFrame,
    labels: tuple[LabelChange, ...],
    regions: pd.DataFrame,
    *,
    throughout: bool,
    follows_shares: bool,
    covered: float,
) -> tuple[str, str]:
    """Return the headline and the brief, which lead with what matters most.

    ``follows_shares`` says that the inputs differ only because the class shares do. ``covered``
    is the share of the target on which the rules were compared. A headline that gives the
    first change of labels has that change's kind.
    """
    if changes := [change for change in labels if change.kind != "unmatched"]:
        change = changes[0]
        also = " The rule differs too." * (rule.differs and change.kind != "swapped")
        if change.kind != "renamed" or not (rule.differs or inputs.differs):
            brief = "its classes are divided differently"
            if change.kind in ("swapped", "renamed"):
                brief = f"its labels seem {change.kind}"
            return Note(change.sentence, also, kind=change.kind), brief
    shifted = inputs.differs and not follows_shares
    if rule.differs:
        opening = (
            "Different inputs and a different rule" if shifted else "Same inputs, different rule"
        )
        if follows_shares or (not shifted and _weak(inputs)):
            opening = "A different rule"
        if throughout or not len(regions):
            extent = " throughout" * throughout
            return f"{opening}{extent}.", f"its rule differs{extent}"
        first = regions.iloc[0]
        return f"{opening}. {first['sentence']}", f"its rule differs where {first['conditions']}"
    same_rule = ", and no sign of a different rule" * bool(covered >= _MOST and not _weak(rule))
    if shifted:
        moved = columns[columns["differs"]]
        if not len(moved):
            how = "the columns go together differently"
            return f"Different inputs{same_rule}: {how}.", "its columns go together differently"
        besides = bool(shares.finding.differs and (shares.explained or 0) < _MOST)
        brief = f"its inputs differ in {listing(moved.index, 2, quoted=False)}"
        brief += f", and {_brief(shares)}" * besides
        also = f" Also, {shares.clause}." * besides
        return f"Different inputs{same_rule}: {moved['sentence'].iloc[0]}.{also}", brief
    if shares.finding.differs:
        opening = f"A different {shares.subject}" if shares.measures else "Different class shares"
        return f"{opening}{same_rule}: {shares.clause}.", _brief(shares)
    if labels and not shares.finding.tested:
        words = f"The labels could not be matched. {labels[0].sentence}"
        return Note(words, kind=labels[0].kind), "its labels differ"
    findings = {"inputs": inputs, shares.subject: shares.finding, "rule": rule}
    tested = [name for name, finding in findings.items() if finding.tested]
    where = listing([f"the {name}" for name in tested], quoted=False, conjunction="or")
    few = any(map(_weak, findings.values())) or (shares.finding.tested and not rule.tested)
    caveat = ", but with so few rows a large one could have been missed" * bool(few)
    return f"No difference was found in {where}{caveat}.", ""


def _brief(shares: Shares) -> str:
    return f"its {shares.subject} {'differs' if len(shares.measures) == 1 else 'differ'}"


def _weak(finding: Finding) -> bool:
    return finding.detectable is not None and finding.detectable > _WEAK
