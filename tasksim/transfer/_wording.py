"""A comparison's answer in words, and what a reader should know about how it was made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Note, count, listing, quote
from tasksim._tasks import Task
from tasksim.transfer._errors import Judgement
from tasksim.transfer._links import PoolLink
from tasksim.transfer._outcomes import Classes, ClassSummary
from tasksim.transfer._problem import Problem
from tasksim.transfer._recommendation import Cause, Recommendation

_MOST_NAMED = 4
_MOST_EXPLAINED = 3
_CAUSES: dict[Cause, str] = {
    "unavailable": "all its rows are later than the target's, or in the same groups",
    "noise": "its labels cannot be predicted from its columns",
    "unrelated": "what it teaches does not hold in the target",
    "outdone": "it disagrees with sources that fit the target better",
    "not needed": "it brings no clear gain over the target's own rows",
    "minority": "it disagrees with the larger sources",
}
NO_LABELS = "the target has no labels to judge by"
_HIGH_ETS = 0.8
#: ETS is no finding if shuffled labels come this close to it.
_CLOSE_TO_CHANCE = 0.03


@dataclass(frozen=True)
class Units:
    """How errors are called and written."""

    numeric: bool
    balanced: bool

    @property
    def error_name(self) -> str:
        return "RMSE" if self.numeric else "balanced error" if self.balanced else "error"

    @property
    def score_name(self) -> str:
        return "R²" if self.numeric else "AUC"

    def error(self, value: float, finer: int = 0) -> str:
        """Write an error in whole percents or three digits, and with ``finer`` digits more."""
        if not self.numeric:
            return f"{value:z.{max(finer, int(0 < abs(value) < 0.02))}%}"
        whole = int(np.floor(np.log10(abs(value)))) + 1 if value else 1
        places = 3 + finer - whole
        if whole <= -4:
            return f"{value:.{2 + finer}e}"
        return f"{round(value, places):z,.{max(places, 0)}f}"

    def finer(self, before: float, after: float) -> int:
        """Return how many more digits it takes to tell two errors apart, if one is enough."""
        return int(before != after and self.error(before) == self.error(after))

    def interval(self, low: float | None, high: float | None) -> str:
        """Write an error's interval in brackets, with a space before, if it has one."""
        if low is None or high is None:
            return ""
        return f" (90% interval {self.error(low)} to {self.error(high)})"

    def range(self, low: float, high: float) -> str:
        if self.numeric:
            return f"{self.error(low, -1)} to {self.error(high, -1)}".replace("-", "−")
        return f"{100 * low:z.1f} to {100 * high:z.1f} points".replace("-", "−")


def headline(found: Recommendation, target: str, units: Units, guessing: bool) -> str:
    """Say what to learn from, and what error to expect within what interval."""
    name, interval = units.error_name, units.interval(found.error_low, found.error_high)
    finer = 0 if found.error_alone is None else units.finer(found.error_alone, found.error)
    error = f"{units.error(found.error, finer)}{interval}"
    expect = f"expect {'a' if units.balanced else 'an'} {name} of about {error}"
    if found.error_alone is None:
        if not found.sources:
            return f"No model can be learned for {target}: no source's labels can be predicted."
        claim = f"if {target} is like {'it' if len(found.sources) == 1 else 'them'}, {expect}"
    elif found.verdict == "helps":
        claim = f"{name} falls from about {units.error(found.error_alone, finer)} to {error}"
    elif found.sources and not guessing:
        relation = "not clearly below" if found.error < found.error_alone else "much the same as"
        claim = f"{expect}, {relation} the {units.error(found.error_alone, finer)} alone"
    else:
        claim = expect
    if guessing:
        claim += ", which is little or no better than guessing"
    if not found.sources:
        names = list(found.left_out)
        nothing = f"{names[0]} does not" if len(names) == 1 else "No source would"
        return f"Learn from {target} alone: {claim}. {nothing} lower it."
    sentence = f"Learn from {_together(found)}: {claim}."
    if found.left_out:
        sentence += f" Leave out {listing(found.left_out, _MOST_NAMED, quoted=False)}."
    return sentence


def advice(found: Recommendation, problem: Problem, target: str, units: Units) -> str:
    """Say how sure the gain is, what was measured, and why sources are left out."""
    sentences = []
    if not problem.measured:
        origin = "leaving out one source at a time"
        if len(found.sources) < 2:
            origin = "held-out rows of the source itself, so it is probably too low"
        sentences += [_unchecked(target), f"The figure comes from {origin}."]
    elif problem.leaking:
        sentences.append("These errors may be far too low, so settle the warning before you act.")
    elif found.sources:
        sentences.append(_gain(found, units))
        sentences.append(_measurement(found, problem, units))
    else:
        sentences.append(f"{units.score_name} is {found.score:z.2f}.")
    if found.helped_up_to is not None:
        sentences.append(
            f"With its {len(problem.outcome):,} rows, {target} has rows enough; a target of "
            f"{found.helped_up_to:,} would have gained clearly."
        )
    by_reason: dict[str, list[str]] = {}
    for name, why in found.left_out.items():
        by_reason.setdefault(why, []).append(name)
    for why, names in list(by_reason.items())[:_MOST_EXPLAINED]:
        subject = listing(names, _MOST_NAMED, quoted=False)
        sentences.append(f"{'Each of ' if len(names) > 1 else ''}{subject} is left out: {why}.")
    return " ".join(sentences)


def _gain(found: Recommendation, units: Units) -> str:
    assert found.probability is not None
    assert found.gain_low is not None
    assert found.gain_high is not None
    return (
        f"The chance of a gain is {chance(found.probability)}, and the gain's 90% interval is "
        f"{units.range(found.gain_low, found.gain_high)}. {units.score_name} goes from "
        f"{found.score_alone:z.2f} to {found.score:z.2f}."
    )


def _measurement(found: Recommendation, problem: Problem, units: Units) -> str:
    """Give what the target's rows alone measured. Only here is the difference explained."""
    assert found.measured_error is not None
    assert found.measured_error_alone is not None
    rows = count(int(problem.holdout.scored.sum()), "held-out row")
    return (
        f"By themselves, the {rows} measured {units.error(found.measured_error_alone)} alone and "
        f"{units.error(found.measured_error)} with help; the expected figures are steadier, since "
        "they also use what the sources tell."
    )


def caveats(problem: Problem, target: str, guessing: bool) -> tuple[str, ...]:
    """Return what anyone who uses a model's predictions should know."""
    found = list(problem.warnings)
    if guessing:
        remark = f"The model predicts {target} little or no better than guessing."
        found.insert(0, Note(remark, kind="guessing"))
    if not problem.measured:
        found.append(Note(_unchecked(target), kind="not checked"))
    return tuple(found)


def left_out(causes: Mapping[int, Cause], sources: Sequence[Task]) -> dict[str, str]:
    """Say in a clause why each of these sources is not used."""
    return {sources[k].name: Note(_CAUSES[causes[k]], kind=causes[k]) for k in sorted(causes)}


def reason(found: Judgement, why_left_out: str | None) -> str:
    """Say in a clause why a source is left out, or else how sure its gain is."""
    by_itself = f"by itself, its chance of a gain is {chance(found.probability)}"
    return by_itself if why_left_out is None else f"left out: {why_left_out}"


def chance(probability: float) -> str:
    """Write a probability without claiming certainty."""
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def stand_in_note(errors: Mapping[str, float], units: Units) -> str:
    """Give the error on each source that stood in for the target."""
    figures = (f"{units.error(error)} on {name}" for name, error in errors.items())
    remark = f"Held out, the {units.error_name} is {listing(figures, quoted=False)}."
    return Note(remark, kind="stand-in errors")


def _together(found: Recommendation) -> str:
    number = len(found.sources)
    if number > _MOST_NAMED:
        return f"{'' if found.left_out else 'all '}{number} sources together"
    return listing(found.sources, quoted=False) + (" together" if number > 1 else "")


def _unchecked(target: str) -> str:
    return f"Nothing has been checked on {target}, which has no labels or only one class so far."


def holdout_notes(target: Task, problem: Problem) -> list[str]:
    """State how errors were weighed and which rows were kept apart."""
    holdout, sizes, remarks = problem.holdout, np.bincount(target.codes), {}
    if problem.balanced:
        remarks["balanced errors"] = (
            f"its classes have from {sizes.min():,} to {sizes.max():,} rows. Errors are balanced "
            "errors, the mean of the classes' error rates, and the model weighs classes equally."
        )
    single = target.classes[holdout.class_sizes < 2].tolist() if target.outcome == "class" else []
    if single:
        remarks["classes not judged"] = (
            "a class with one distinct row cannot be held out, so the errors leave "
            f"out {listing(single)}."
        )
    repeats = len(target) - int(holdout.groups.max()) - 1
    if target.groups is None and repeats:
        remarks["repeated rows"] = (
            f"{count(repeats, 'row repeats', 'rows repeat')} an earlier one, or nearly. Such rows "
            "are held out together."
        )
    if holdout.times is not None:
        remarks["held out by time"] = (
            f"{count(int(holdout.scored.sum()), 'row is', 'rows are')} judged, each by models of "
            "earlier rows only."
            if np.ptp(holdout.times)
            else "all its rows have one time, so they are held out at random, and only earlier "
            "source rows are used."
        )
    notes: list[str] = [Note(remarks[kind], kind=kind, subject=target.name) for kind in remarks]
    shared = [f"{s.name} ({s.overlap:,})" for s in problem.sources if s.overlap]
    if shared:
        remark = (
            f"Rows of {target.name}, or of their groups, also appear in "
            f"{listing(shared, quoted=False)}. Except in ETS, no row is judged by anything learned "
            "from its copy or its group."
        )
        notes.append(Note(remark, kind="shared rows"))
    return notes


def class_notes(target: Task, problem: Problem, links: Sequence[PoolLink]) -> list[str]:
    """Say which labels the model reads differently, and which classes only its sources have."""
    notes: list[str] = []
    for link in links:
        theirs, ours = link.pool.outcome, problem.outcome
        if link.columns is None or not isinstance(theirs, ClassSummary):
            continue
        assert isinstance(ours, Classes)
        subject = listing((problem.sources[n].name for n in link.pool.sizes), quoted=False)
        lent = link.columns >= 0
        pairs = zip(theirs.names[link.columns[lent]], ours.names[lent], strict=True)
        matches = [f"{quote(old)} as {quote(new)}" for old, new in pairs if old != new]
        further = ours.names[lent & (ours.sizes == 0)].tolist()
        if matches:
            remark = (
                f"its labels fit {target.name} only when read differently, so the model reads "
                f"{listing(matches, quoted=False)}. Check the file for a mistake."
            )
            notes.append(Note(remark, kind="matched labels", subject=subject))
        elif further:
            remark = (
                f"{target.name} has no row of {listing(further)}. The classes correspond "
                "otherwise, so the model can predict these too, but its error on them is unknown."
            )
            notes.append(Note(remark, kind="further classes", subject=subject))
    return notes


def chance_notes(frame: pd.DataFrame) -> list[str]:
    """Warn where ETS looks like a finding and is not."""
    close = frame["ets_chance"] >= frame["ets"] - _CLOSE_TO_CHANCE
    hollow = frame[(frame["ets"] >= _HIGH_ETS) & close]
    if hollow.empty:
        return []
    remark = (
        f"ETS is high for {listing(hollow.index, quoted=False)}, but about as high with the labels "
        "shuffled (ets_chance), so it is no finding. Read similarity and the errors instead."
    )
    return [Note(remark, kind="ETS at chance")]
