"""A comparison's answer in words, and what a reader should know about how it was made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tasksim._base import Note, as_note, count, listing, quote
from tasksim._columns import matching_classes
from tasksim._tasks import Task
from tasksim.transfer._gain import Judgement
from tasksim.transfer._outcomes import Classes, ClassSummary
from tasksim.transfer._problem import Problem
from tasksim.transfer._recommendation import NOT_NEEDED, Recommendation
from tasksim.transfer._stack import Stack
from tasksim.transfer._validation import Validation

_FEW_IN_A_CLASS = 20
_FEW_ROWS = 150
_MOST_NAMED = 5
_MOST_EXPLAINED = 3
#: A model is little better than guessing up to this AUC, or this R².
_GUESSING_AUC, _GUESSING_R2 = 0.55, 0.02
NUMERIC_SCORES_NOTE = Note(
    "LEEP, NCE, the H-scores and TransRate are about classes, so they are left out for a numeric "
    "outcome. LogME takes its regression form.",
    kind="numeric scores",
)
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

    def guesses(self, score: float) -> bool:
        """Return whether a model with this AUC or R² has learned next to nothing."""
        return score <= (_GUESSING_R2 if self.numeric else _GUESSING_AUC)

    def error(self, value: float, finer: int = 0) -> str:
        """Write an error in whole percents or three digits, and with ``finer`` digits more."""
        if not self.numeric:
            return f"{value:z.{max(finer, int(0 < abs(value) < 0.02))}%}"
        whole = int(np.floor(np.log10(abs(value)))) + 1 if value else 1
        places = 3 + finer - whole
        if whole <= -4:
            return f"{value:.{2 + finer}e}"
        return f"{round(value, places):z,.{max(places, 0)}f}"

    def step(self, before: float, after: float) -> tuple[str, str]:
        """Write two errors with enough digits to tell them apart."""
        pairs = [(self.error(before, finer), self.error(after, finer)) for finer in range(3)]
        return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])

    def range(self, low: float, high: float) -> str:
        if self.numeric:
            return f"{self.error(low, -1)} and {self.error(high, -1)}".replace("-", "−")
        return f"{100 * low:z.1f} and {100 * high:z.1f} points".replace("-", "−")


def headline(found: Recommendation, target: str, units: Units) -> str:
    """Lead with the action and its size."""
    name, left_out = units.error_name, listing(found.left_out, _MOST_NAMED, quoted=False)
    if found.error_alone is None or found.measured_error is None:
        return _unmeasured_headline(found, target, units)
    if not found.sources:
        error = units.error(found.error_alone)
        if found.error_alone == 0:
            return f"Learn from {target} alone: it already makes no errors on held-out rows."
        if _has_rows_enough(found, units):
            return (
                f"Learn from {target} alone: it has rows enough, and its {name} is about {error}."
            )
        nothing = f"{left_out} does not lower" if len(found.left_out) == 1 else "no source lowers"
        return f"Learn from {target} alone: {nothing} its {name} of about {error}."
    before, after = units.step(found.error_alone, found.error)
    falls = "falls" if found.verdict == "helps" else "probably falls"
    sentence = f"Learn from {_together(found)}: {name} {falls} from about {before} to {after}"
    if found.measured_error > found.error_alone:
        measured = units.step(found.error_alone, found.measured_error)[1]
        sentence += (
            f", although it measured {measured}, because that measurement is rough and what "
            f"the source{' teaches' if len(found.sources) == 1 else 's teach'} fits the target"
        )
    return f"{sentence}." + f" Leave out {left_out}." * bool(left_out)


def advice(found: Recommendation, problem: Problem, target: str, units: Units) -> str:
    """Say how sure the answer is, what would settle it, and why sources are left out."""
    sentences = []
    if found.gain_low is None or found.gain_high is None or found.probability is None:
        sentences.append(_unmeasured_caveat(found, target))
    elif problem.leaking:
        sentences.append("These errors may be far too low, so settle the warning before you act.")
    elif found.sources:
        sentences.append(
            f"The chance of a gain is {_chance(found.probability)}, and its 90% interval lies "
            f"between {units.range(found.gain_low, found.gain_high)}. {units.score_name} is "
            f"{found.score_alone:z.2f} alone and {found.score:z.2f} with "
            f"{found.sources[0] if len(found.sources) == 1 else 'these sources'}."
        )
        if found.verdict != "helps" and not _has_rows_enough(found, units):
            limit, rows = _scarcity(problem)
            sentences.append(
                f"A gain is likelier than not{f', but {limit}' * bool(limit)}; more labelled rows "
                f"of {rows} would settle it."
            )
    else:
        sentences.append(f"{units.score_name} is {found.score:z.2f}.")
    if units.guesses(found.score):
        sentences.append(f"The model predicts {target} little or no better than guessing.")
    if _has_rows_enough(found, units):
        single = len(problem.sources) == 1
        opening = f"{target} has nearly rows enough: " * bool(found.sources)
        subject = problem.sources[0].name if single else "the sources" if opening else "The sources"
        sentences.append(
            f"{opening}{subject} would have clearly helped a target of up to about "
            f"{found.helped_up_to:,} rows; this one has {len(problem.outcome):,}."
        )
    by_reason: dict[str, list[str]] = {}
    for name, why in found.left_out.items():
        if as_note(why).kind != NOT_NEEDED.kind or found.sources:
            by_reason.setdefault(why, []).append(name)
    for why, names in list(by_reason.items())[:_MOST_EXPLAINED]:
        each = "Each of " * (len(names) > 1)
        sentences.append(f"{each}{listing(names, _MOST_NAMED, quoted=False)} is left out: {why}.")
    return " ".join(sentences)


def reason(found: Judgement, problem: Problem) -> str:
    """Say in a clause why a source that bears on the target has its verdict."""
    if found.verdict == "helps":
        return f"the chance of a gain is {_chance(found.probability)}"
    if found.verdict == "hurts":
        return "the loss is more than chance would give"
    if found.error_alone == 0:
        return "the target alone makes no errors"
    if found.leaking and found.worthwhile:
        return "the gain may come from the suspected leak"
    if not found.worthwhile:
        return NOT_NEEDED
    limit = _scarcity(problem)[0] or "it is small"
    return (
        f"a gain is {'likelier than not' if found.probability > 0.5 else 'possible'}, but {limit}"
    )


def _has_rows_enough(found: Recommendation, units: Units) -> bool:
    """A target that cannot be predicted is not one that has rows enough."""
    return found.helped_up_to is not None and not units.guesses(found.score)


def _together(found: Recommendation) -> str:
    if len(found.sources) > _MOST_NAMED and not found.left_out:
        return f"all {len(found.sources)} sources together"
    return listing(found.sources, _MOST_NAMED, quoted=False) + " together" * (
        len(found.sources) > 1
    )


def _chance(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"about {probability:.0%}"


def _scarcity(problem: Problem) -> tuple[str, str]:
    """Return what there is too little of, if anything, and whose rows would mend that."""
    sizes, outcome = problem.holdout.class_sizes, problem.outcome
    rarest = int(np.where(sizes > 1, sizes, sizes.max() + 1).argmin())
    if isinstance(outcome, Classes) and problem.balanced and sizes[rarest] < _FEW_IN_A_CLASS:
        label = outcome.names[rarest]
        shown = quote(label) if isinstance(label, str) else label
        return f"there are only {sizes[rarest]} {_draws(problem)} of class {shown}", "that class"
    groups = int(problem.holdout.clusters.max()) + 1
    return f"the target has only {groups} {_draws(problem)}" * (groups < _FEW_ROWS), "the target"


def _draws(problem: Problem) -> str:
    grouped = problem.holdout.clusters.max() + 1 < len(problem.outcome)
    return "independent rows" if grouped else "rows"


def _unmeasured_headline(found: Recommendation, target: str, units: Units) -> str:
    if not found.sources:
        return f"No model can be learned for {target}: no source's labels can be predicted."
    left_out = listing(found.left_out, _MOST_NAMED, quoted=False)
    return (
        f"Learn from {_together(found)}: if {target} is like "
        f"{'it' if len(found.sources) == 1 else 'them'}, expect "
        f"{'a' if units.balanced else 'an'} {units.error_name} of about "
        f"{units.error(found.error)}." + f" Leave out {left_out}." * bool(left_out)
    )


def _unmeasured_caveat(found: Recommendation, target: str) -> str:
    origin = "leaving out one source at a time"
    if len(found.sources) < 2:
        origin = "held-out rows of the source itself, so it is probably too low"
    return (
        f"Nothing here has been checked on {target}, because it has no labels or only one class so "
        f"far. The figure comes from {origin}. A few dozen labelled rows would test it."
    )


def holdout_notes(target: Task, problem: Problem) -> list[str]:
    """State how errors were weighed and which rows were kept apart."""
    holdout, sizes, remarks = problem.holdout, np.bincount(target.codes), {}
    if problem.balanced:
        remarks["balanced errors"] = (
            f"its classes have from {sizes.min():,} to {sizes.max():,} rows. Errors are balanced "
            "errors, the mean of the classes' error rates, and the model weighs classes equally."
        )
    if target.outcome == "class" and (single := target.classes[holdout.class_sizes < 2].tolist()):
        remarks["classes not judged"] = (
            "a class with one distinct row cannot be held out, so the errors and similarity leave "
            f"out {listing(single)}."
        )
    if target.groups is None and (repeats := len(target) - int(holdout.groups.max()) - 1):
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
    if shared := [f"{s.name} ({s.overlap:,})" for s in problem.sources if s.overlap]:
        remark = (
            f"Rows of {target.name}, or of their groups, also appear in "
            f"{listing(shared, quoted=False)}. Except in ETS, no row is judged by anything learned "
            "from its copy or its group."
        )
        notes.append(Note(remark, kind="shared rows"))
    return notes


def class_notes(
    target: Task, validation: Validation, stack: Stack, used: Sequence[str]
) -> list[str]:
    """Say what became of classes that only a source has, and of labels that had to be matched."""
    problem, notes = validation.problem, list[str]()
    if not isinstance(problem.outcome, Classes):
        return []
    own, predicted = target.classes.tolist(), problem.outcome.names[stack.possible].tolist()
    for pool in validation.pools:
        names = [problem.sources[member].name for member in pool.members]
        if not isinstance(pool.outcome, ClassSummary):
            continue
        subject, link = listing(names, quoted=False), stack.links[pool.members]
        further = pool.outcome.names[
            matching_classes(pool.outcome.names.tolist(), own) < 0
        ].tolist()
        if link.kind == "matched" and link.columns is not None and names[0] in used:
            pairs = zip(problem.outcome.names, link.columns, strict=True)
            matches = [
                f"{quote(pool.outcome.names[column])} as {quote(name)}"
                for name, column in pairs
                if column >= 0 and pool.outcome.names[column] != name
            ]
            remark = (
                f"its labels fit {target.name} only when read differently, so the model reads "
                f"{listing(matches, quoted=False)}. Check the file for a mistake."
            )
            notes.append(Note(remark, kind="matched labels", subject=subject))
        elif further and len(further) < pool.outcome.width:
            known = names[0] in used and set(further) <= set(predicted)
            remark = f"{target.name} has no row of {listing(further)}. " + (
                "The classes correspond otherwise, so the model can predict these too, but its "
                "error on them is unknown."
                if known
                else "The recommended model does not predict these."
            )
            notes.append(Note(remark, kind="further classes", subject=subject))
    return notes


def chance_notes(frame: pd.DataFrame) -> list[str]:
    """Warn where ETS looks like a finding and is not."""
    close = frame["ets_chance"] >= frame["ets"] - _CLOSE_TO_CHANCE
    if (hollow := frame[(frame["ets"] >= _HIGH_ETS) & close]).empty:
        return []
    remark = (
        f"ETS is high for {listing(hollow.index, quoted=False)}, but about as high with the labels "
        "shuffled (ets_chance), so it is no finding. Read similarity and the errors instead."
    )
    return [Note(remark, kind="ETS at chance")]
