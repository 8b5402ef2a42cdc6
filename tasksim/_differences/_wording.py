"""The answers in words. The headline gives the simplest account, and no sentence repeats it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tasksim._base import Note, Option, amount, count, listing, quote
from tasksim._columns import from_days
from tasksim._differences._conditions import Region, describe
from tasksim._differences._overlap import FEWEST_GROUPS, PARTING
from tasksim._differences._score_tests import Measurement

if TYPE_CHECKING:
    from tasksim._differences._compute import Measurements
    from tasksim._differences._effects import Effect
    from tasksim._differences._inputs import ColumnShift
    from tasksim._differences._labels import LabelChange
    from tasksim._differences._rule import RegionCounts, RuleTest

#: A test is too weak to speak of "the same" if it could miss this large a difference.
_WEAK = 0.5
#: The rule's answer says how much of the target it covers, if that is less than this.
_NEARLY_ALL = 0.9
#: A smaller share of the target outside the source is what similar data give.
_FEW_OUTSIDE = 0.03
#: A region is described by how well one rule fits, if that differs this many times as much.
_TELLING_FIT = 2
#: The gap over all rows is mentioned if it is this share of a region's.
_TELLING_GAP = 0.6
_MOST_NAMED = 3
_SIDES = ("target", "source")
_YEARS = range(1800, 2100)
_MULTIPLES = {1 / 4: "a quarter", 1 / 3: "a third", 1 / 2: "half", 2 / 3: "two thirds"}
_MULTIPLES |= {3 / 4: "three quarters", 1.5: "1.5 times", 2: "twice", 3: "three times"}
_KINDS = {"reversed": "reversed", "new": "new", "gone": "gone", "reshaped": "of another shape"}
_HIDING = {"id": "identifying rows", "text": "free text"}


class Narrator:
    """Writes the sentences of one result."""

    def __init__(self, answers: Measurements) -> None:
        self._answers, self._rows, self._rule = answers, answers.inputs.rows, answers.rule
        self._target, self._source = self._rows.names
        self.classes = answers.outcomes.classes if answers.outcomes else []

    # The headline

    @cached_property
    def label_change(self) -> LabelChange | None:
        """The change of labels that the headline gives, if it gives one."""
        answers = self._answers
        if self._effect_or_swap:
            return answers.labels[0]
        if not answers.labels:
            return None
        change, more = answers.labels[0], self._rule_differs or answers.inputs.measured.differs
        if change.kind == "unmatched":
            return None if more or answers.shares.measured else change
        return None if change.kind == "renamed" and more else change

    @cached_property
    def _lead(self) -> str | None:
        """What the headline is about."""
        answers = self._answers
        found = {
            "labels": self.label_change and not self._effect_or_swap,
            "rule": self._rule_differs,
            "inputs": self._inputs_differ,
            "shares": answers.shares.shown,
        }
        return next((question for question in found if found[question]), None)

    @property
    def _effect_or_swap(self) -> bool:
        return self._rule is not None and self._rule.account == "effect or swap"

    @property
    def _rule_differs(self) -> bool:
        return self._rule is not None and self._rule.measured.differs

    @property
    def _inputs_differ(self) -> bool:
        return self._answers.inputs.measured.differs and not self._answers.follows_shares

    def headline(self) -> tuple[str, str]:
        """Return the headline, and the same in a few words about the source."""
        absent, unread = self._absent(), self._unread()
        if self._lead is None:
            brief = "its columns differ" if absent else ""
            return _joined(absent, self._no_difference(), unread), brief
        tell = {
            "labels": self._labels_headline,
            "rule": self._rule_headline,
            "inputs": self._inputs_headline,
            "shares": self._shares_headline,
        }
        headline, brief = tell[self._lead]()
        return _joined(headline, absent, unread), brief

    def _absent(self) -> str:
        """Name the columns that only one table has."""
        sentences = []
        for name, state in ((self._target, "gone from"), (self._source, "new in")):
            columns = [each.column for each in self._rows.encoder.left_out if each.task == name]
            if columns:
                subject = "column {} is" if len(columns) == 1 else "columns {} are"
                sentences.append(f"The {subject.format(_names(columns))} {state} {self._target}.")
        return _joined(*sentences)

    def _unread(self) -> str:
        """Name the columns that both tables have, and that some test could not use."""
        # An empty or constant column hides nothing, so it is named only if nothing else is.
        reasons = _HIDING if self._lead else _HIDING | {"empty": "empty", "constant": "constant"}
        parts = []
        for reason, words in reasons.items():
            columns = [each.column for each in self._rows.encoder.left_out if each.reason == reason]
            parts += [f"{_names(columns)} ({words})"] if columns else []
        aside = self._answers.ground.aside if self._answers.ground and self._rule else []
        return _joined(
            f"Not compared: {'; '.join(parts)}." if parts else "",
            f"The rules were compared without {_names(aside)}." if aside else "",
        )

    def _no_difference(self) -> str:
        answers, columns = self._answers, self._rows.encoder.columns
        compared = _names(columns) if len(columns) <= _MOST_NAMED else count(len(columns), "column")
        outcome = "the outcome's level" if answers.numeric else "the class shares"
        tests = {
            f"the inputs ({compared})": answers.inputs.measured,
            outcome: answers.shares.measured,
            "the rule": self._rule.measured if self._rule else None,
        }
        tested = [name for name, measured in tests.items() if measured]
        words = f"No difference was found in {listing(tested, quoted=False, conjunction='or')}"
        if answers.shares.measured and not self._rule:
            return f"{words}, but the rules could not be compared."
        if any(_weak(measured) for measured in tests.values() if measured):
            return f"{words}, though a large one could have been missed."
        return f"{words}."

    def _labels_headline(self) -> tuple[str, str]:
        change = self.label_change
        assert change is not None
        if change.kind == "unmatched":
            return f"The labels could not be matched. {change.sentence}", "its labels differ"
        also = "The rule differs too." if self._rule_differs and change.kind != "swapped" else ""
        if change.kind in ("swapped", "renamed"):
            return _joined(change.sentence, also), f"its labels seem {change.kind}"
        return _joined(change.sentence, also), "its classes are divided differently"

    def _rule_headline(self) -> tuple[str, str]:
        rule, answers = self._rule, self._answers
        assert rule is not None
        also = "The inputs differ too." if self._inputs_differ else ""
        if rule.account == "effect or swap":
            column = rule.effects[0].column
            return _joined(
                f"The effect of {column} is reversed in {self._target}, or its labels are swapped: "
                "no other column has an effect clear enough to tell.",
                also,
            ), f"its labels are swapped, or the effect of {column} is reversed"
        if rule.account == "effects":
            changed = [effect for effect in rule.effects if effect.suspected]
            brief = f"the effect of {_names([effect.column for effect in changed], 2)} differs"
            return _joined(self._changed_effects(changed), also), brief
        if rule.account == "factor":
            change = "reversed" if rule.factor < 0 else _as_strong(rule.factor)
            headline = f"The whole rule is {change} in {self._target}."
            return _joined(headline, also), "its rule differs throughout"
        opening = "Same inputs, different rule"
        if self._inputs_differ:
            opening = "Different inputs and a different rule"
        elif answers.follows_shares or _weak(answers.inputs.measured) or self._absent():
            opening = "A different rule"
        if rule.account == "regions":
            brief = f"its rule differs where {self.where(rule.regions[0].region)}"
            return f"{opening}. {self.region(rule.regions[0])}", brief
        extent = " throughout" if rule.account == "throughout" else ""
        return f"{opening}{extent}.", f"its rule differs{extent}"

    def _changed_effects(self, changed: list[Effect]) -> str:
        """Name each change once, together with the columns that could be behind it."""
        clauses: list[str] = []
        told: set[str] = set()
        for effect in changed:
            if effect.column in told:
                continue
            columns = [effect.column, *effect.rivals]
            told.update(columns)
            kinds = {each.kind for each in changed if each.column in columns}
            change = _KINDS.get(effect.kind) or _as_strong(effect.ratio)
            change = change if len(kinds) == 1 else "different"
            subject = listing(columns, _MOST_NAMED, quoted=False, conjunction="or")
            if clauses:
                clauses.append(f"that of {subject} is {change}")
            else:
                clauses.append(f"The effect of {subject} is {change} in {self._target}")
        if len(clauses) > _MOST_NAMED:
            return f"{clauses[0]}, and at least {len(clauses) - 1} other effects differ."
        if len(clauses) == 1 and changed[0].kind == "new" and changed[0].differs:
            return f"The effect of {changed[0].column} is new: {self._source} shows none."
        return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]])) + "."

    @property
    def _same_rule(self) -> str:
        rule = self._rule
        if rule is None:
            return ", and the rules could not be compared" if self._answers.outcomes else ""
        if rule.covered < _WEAK:
            return ", with too few similar rows to test the rules"
        return "" if _weak(rule.measured) else ", and no sign of a different rule"

    def _inputs_headline(self) -> tuple[str, str]:
        moved, shares = self._answers.inputs.moved, self._answers.shares
        opening = f"Different inputs{self._same_rule}"
        if not moved:
            how = "columns go together differently"
            return f"{opening}: the {how}.", f"its {how}"
        headline = f"{opening}: {self.shift(moved[0])[1]}."
        brief = f"its inputs differ in {_names([shift.feature.column for shift in moved], 2)}"
        if shares.shown and (shares.explained or 0) < _WEAK:
            headline += f" The {self._shares_differ} too."
            brief += f", and its {self._shares_differ}"
        return headline, brief

    def _shares_headline(self) -> tuple[str, str]:
        opening = "Different class shares"
        if self._answers.numeric:
            opening = f"A different {self._measures}"
        return f"{opening}{self._same_rule}: {self._shares_clause()}.", f"its {self._shares_differ}"

    # The inputs

    def inputs(self) -> str:
        """Answer the first question."""
        inputs = self._answers.inputs
        if not inputs.measured.differs:
            return _none_found(inputs.measured, " in a column")
        sentence = "The inputs differ in how their columns go together, not in any one column."
        if inputs.moved:
            extent = f"{len(inputs.moved):,} of {count(len(inputs.columns), 'column')}"
            detail = f": {self.shift(inputs.moved[0])[1]}"
            if self._lead == "inputs":
                detail = f": {_names([shift.feature.column for shift in inputs.moved])}"
            sentence = f"The inputs differ in {extent}{detail}."
        if self._answers.follows_shares:
            sentence += " They do not differ within a class, so the class shares may explain this."
        # Where the rules were compared, their answer says how far the tables overlap.
        if inputs.outside >= _FEW_OUTSIDE and not self._rule:
            share = _percents(inputs.outside)[0]
            sentence += f" {share} of {self._target} lies where {self._source} has no rows."
        return sentence

    def condition(self, shift: ColumnShift) -> str:
        """Write what most tells the tables apart in one column."""
        column, unseen = shift.feature.column, shift.unseen
        if unseen is not None:
            if len(unseen.values) == 1:
                return f"{column} is {cell_text(unseen.values[0])}"
            return f"{column} is one of {len(unseen.values):,} values"
        if shift.feature.kind == "text":
            return f"{column} has {shift.word}" if shift.word else ""
        if not np.isfinite(shift.condition.cut):
            return ""
        condition = shift.condition.rounded(self._rows.values, self._rows.encoder.features)
        return self.where((condition,))

    def shift(self, shift: ColumnShift) -> tuple[str, str]:
        """Say how the target's column has shifted, in a word or two and in a clause."""
        feature, column = shift.feature, shift.feature.column
        more = shift.shares[0] > shift.shares[1]
        if shift.unseen is not None:
            return "lost values" if shift.unseen.side else "new values", self._unseen(shift)
        if not shift.size:
            return "same", f"{column} is the same in both"
        often = "more often" if more else "less often"
        shares = f"in {self._target} ({' against '.join(_percents(*shift.shares))})"
        if feature.kind == "text":
            clause = f"{often} has {shift.word} {shares}" if shift.word else "is worded differently"
            return "other wording", f"{column} {clause}"
        if feature.kind in ("missing", "level"):
            direction = f"{often} {'missing' if feature.level is None else quote(feature.level)}"
            return direction, f"{column} is {direction} {shares}"
        direction, values = "higher" if more else "lower", np.unique(np.concatenate(shift.parts))
        if len(values) == 2 and feature.kind == "number":
            return direction, f"{column} is {often} {_amounts(*values)[1]} {shares}"
        if shift.both_ways:
            ranges = [np.ptp(np.quantile(part, [0.1, 0.9])) for part in shift.parts]
            direction = "more spread out" if ranges[0] > ranges[1] else "less spread out"
            return direction, f"{column} is {direction} in {self._target}"
        measure, centres = "median", [float(np.median(part)) for part in shift.parts]
        if centres[0] == centres[1]:
            measure, centres = "mean", [float(part.mean()) for part in shift.parts]
        texts = _amounts(*centres)
        if feature.kind == "date":
            direction = "later" if more else "earlier"
            texts = [str(day)[:10] for day in from_days(np.array(centres) + feature.first_day)]
        if (centres[0] > centres[1]) != more or texts[0] == texts[1]:
            return direction, f"{column} is mostly {direction} in {self._target}"
        figures = f"{measure} {' against '.join(texts)}"
        return direction, f"{column} is {direction} in {self._target} ({figures})"

    def _unseen(self, shift: ColumnShift) -> str:
        unseen, column = shift.unseen, shift.feature.column
        assert unseen is not None
        own, other = self._rows.names[unseen.side], self._rows.names[1 - unseen.side]
        where = f"in {count(unseen.rows, 'row')} of {own} ({_percents(unseen.share)[0]})"
        values = [cell_text(value, quoted=True) for value in unseen.values]
        if len(values) <= 2:
            return f"{column} is {' or '.join(values)} {where}, and never in {other}"
        return f"{where}, {column} has a value that {other} never has, such as {values[0]}"

    # The class shares, or the level and spread

    def shares(self) -> str:
        """Answer the second question."""
        shares, numeric = self._answers.shares, self._answers.numeric
        if self._answers.outcomes is None:
            return Note("The outcomes were not compared, because ", self._incomparable())
        if shares.measured is None:
            return "The class shares cannot be compared, because the tables share no class."
        if not shares.shown:
            return _none_found(shares.measured, numeric=numeric)
        clause = "" if self._lead == "shares" else f": {self._shares_clause()}"
        sentence = f"The {self._shares_differ}{clause}."
        if numeric and 0 not in shares.shown:
            return sentence
        what, part = "the change in level" if numeric else "that", shares.explained
        if part is None:
            return f"{sentence} The tables overlap too little to say if the inputs explain {what}."
        if not 0.1 <= part <= 0.9:
            extent = "little or none" if part < 0.1 else "all or nearly all"
            return f"{sentence} The inputs explain {extent} of {what}."
        rest = ", and the rest may be chance" if shares.rest_by_chance else ""
        return f"{sentence} The inputs explain about {round(part, 1):.0%} of {what}{rest}."

    @property
    def _measures(self) -> str:
        return " and ".join(("level", "spread")[k] for k in self._answers.shares.shown)

    @property
    def _shares_differ(self) -> str:
        if not self._answers.numeric:
            return "class shares differ"
        return f"{self._measures} {'differs' if len(self._answers.shares.shown) == 1 else 'differ'}"

    def _shares_clause(self) -> str:
        shares, target, source = self._answers.shares, self._target, self._source
        first, *others = (shares.table.iloc[k] for k in shares.shown)
        if not self._answers.numeric:
            ours, theirs = _percents(first["target"], first["source"])
            label = quote(self.classes[shares.shown[0]])
            return f"{label} is {ours} of {target} against {theirs} of {source}"
        ours, theirs = _amounts(*first)
        clause = f"the outcome's {first.name} is {ours} in {target} against {theirs} in {source}"
        for row in others:
            clause += f", and its {row.name} is {' against '.join(_amounts(*row))}"
        return clause

    def _incomparable(self) -> str:
        bare = [task.name for task in self._answers.tasks if not task.labelled]
        if bare:
            return f"{bare[0]} has no labels." if len(bare) == 1 else "neither table has labels."
        words = "one outcome is a number and the other a class. Read both in one way with "
        return Note(words, Option("outcome"), ".")

    # The rule

    def rule(self) -> str:
        """Answer the third question."""
        rule = self._rule
        if rule is None:
            return Note("The rules cannot be compared, because ", self._untested())
        if rule.measured.differs:
            sentence = self._figures(rule)
        else:
            where = " in a fifth of the rows"
            sentence = _none_found(rule.measured, where, numeric=self._answers.numeric)
        if rule.covered < _NEARLY_ALL:
            sentence += f" Only {_percents(rule.covered)[0]} of {self._target} has similar rows in "
            sentence += f"{self._source} to compare with."
        return sentence

    def _figures(self, rule: RuleTest) -> str:
        """Give the figures behind the account."""
        if rule.account == "swap":
            return "As the labels stand, the rule differs."
        if rule.account in ("effects", "effect or swap", "factor"):
            return self.effect(rule.effects[0])
        if not rule.regions:
            return "The rule differs, but not in any one region or column's effect."
        first = rule.regions[0]
        if rule.account == "throughout" or self._lead != "rule":
            return self.region(first)
        ours, theirs = (count(rows, "row") for rows in first.rows)
        return f"That region has {ours} of {self._target} and {theirs} of {self._source}."

    def _untested(self) -> str:
        rows, ground, first = self._rows, self._answers.ground, self._answers.inputs.columns[0]
        if ground is None:
            return self._incomparable()
        if rows.fewest_groups(rows.scored) < FEWEST_GROUPS:
            return f"that takes {FEWEST_GROUPS} distinct rows or groups in each table."
        in_both = self._answers.shares.table[list(_SIDES)].all(axis=1)
        if not self._answers.numeric and in_both.sum() < 2:
            return "that takes two classes that both tables have."
        words, column = "the tables have too few similar rows.", first.feature.column
        if first.size < PARTING:
            return words
        drop = Option("drop", column, function="read_tasks")
        return Note(f"{words} If {column} is in other units, convert it, or set ", drop, ".")

    @staticmethod
    def verdict(effect: Effect) -> tuple[str, str]:
        """Return the verdict on one effect, and the direction of its change."""
        if not effect.suspected:
            return "no difference found", ""
        return "different" if effect.differs else "uncertain", effect.kind

    def effect(self, effect: Effect) -> str:
        """Say what one step in a column does to the outcome of each table."""
        ends = effect.curves.iloc[effect.ends]
        start, end = (cell_text(value, quoted=True) for value in ends.index)
        subject, steps = "the mean outcome", [_amounts(*ends[side]) for side in _SIDES]
        if not self._answers.numeric:
            subject = f"the chance of {quote(self.classes[effect.watched])}"
            steps = [[_percents(chance)[0] for chance in ends[side]] for side in _SIDES]
        ours, theirs = map(" to ".join, steps)
        sentence = (
            f"As {effect.column} goes from {start} to {end}, {subject} goes from {ours} in "
            f"{self._target}, and from {theirs} in {self._source}."
        )
        if effect.rivals:
            sentence += f" It goes too closely with {_names(effect.rivals)} to tell which changed."
        return sentence

    def where(self, region: Region) -> str:
        """Write a region's conditions."""
        return describe(region, self._rows.values, self._rows.encoder.features)

    def region(self, counts: RegionCounts) -> str:
        """Say how the outcomes differ in a region, or else how badly one rule fits the other's."""
        rows, outcomes, where = self._rows, self._answers.outcomes, self.where(counts.region)
        assert outcomes is not None
        numeric, shown = self._answers.numeric, outcomes.telling_class(np.subtract(*counts.means))
        means = counts.means[:, shown]
        gap = abs(means[0] - means[1])
        own, lent = counts.fits[rows.larger], counts.fits[1 - rows.larger]
        if own - lent > _TELLING_FIT * gap / ((outcomes.Y.std() or 1.0) if numeric else 1.0):
            whose, other = rows.names[rows.larger], rows.names[1 - rows.larger]
            fit = "is right for {} of the rows of {}, against {} of its own"
            texts = _percents(lent, own)
            if numeric:
                fit = "has a correlation of {} with the outcome in {}, against {} with its own"
                texts = [f"{lent:.2f}", f"{own:.2f}"]
            return f"Where {where}, the rule of {whose} {fit.format(texts[0], other, texts[1])}."
        write = _amounts if numeric else _percents
        ours, theirs = write(*means)
        if numeric:
            ours = f"the outcome averages {ours}"
        else:
            ours = f"{ours} are {quote(self.classes[shown])}"
        sentence = f"Where {where}, {ours} in {self._target} against {theirs} in {self._source}."
        overall = [outcomes.Y[table, shown].mean() for table in rows.tables]
        if abs(overall[0] - overall[1]) > _TELLING_GAP * gap:
            sentence += f" Over all rows it is {' against '.join(write(*overall))}."
        return sentence

    def notes(self) -> list[str]:
        """Say why the rules were compared without some columns."""
        if not self._answers.ground or not self._answers.ground.aside:
            return []
        columns = listing(self._answers.ground.aside)
        words = f"The outcomes were compared without {columns}, in which the tables hardly overlap."
        return [Note(words, kind="columns set aside")]


def label_sentence(
    kind: str, ours: Sequence[Any], theirs: Sequence[Any], target: str, source: str
) -> str:
    first, second = listing(ours), listing(theirs)
    if kind == "unmatched":
        sides = ((ours, first, target), (theirs, second, source))
        only = [f"{name} has rows labelled {text}" for labels, text, name in sides if labels]
        return f"Only {', and only '.join(only)}."
    look = "looks" if len(ours) == 1 else "look"
    if kind in ("swapped", "renamed"):
        return f"Labels seem {kind}: {first} in {target} {look} like {second} in {source}."
    return f"Classes seem {kind}: {first} in {target} {look} like {second} in {source}."


def _weak(measured: Measurement) -> bool:
    return measured.detectable > _WEAK


def _none_found(measured: Measurement, where: str = "", *, numeric: bool = False) -> str:
    """Say how large a change could have been missed."""
    size = "any size"
    if numeric:
        size = f"up to {max(measured.detectable, 0.1):.1f} standard deviations"
    elif measured.detectable < 1:
        size = f"up to {count(max(1, round(100 * measured.detectable)), 'point')}"
    return f"A change of {size}{where} could have been missed."


def _as_strong(ratio: float) -> str:
    """Write a ratio of effects as the nearest plain multiple, such as "about half as strong"."""
    if not 1 / 5 < ratio < 3.5:
        return "far weaker" if ratio < 1 else "far stronger"
    if 0.8 < ratio < 1.3:
        return "somewhat weaker" if ratio < 1 else "somewhat stronger"
    nearest = min(_MULTIPLES, key=lambda multiple: abs(np.log(multiple / ratio)))
    return f"about {_MULTIPLES[nearest]} as strong"


def _percents(*shares: float) -> list[str]:
    """Write shares with enough decimals to tell them from each other, and from 0% and 100%."""
    for places in range(3):
        texts = {share: f"{share:.{places}%}" for share in (0.0, 1.0, *shares)}
        if len(set(texts.values())) == len(texts):
            break
    return [texts[share] for share in shares]


def _amounts(*values: float) -> list[str]:
    """Write numbers with three significant digits, or as many more as tell them apart."""
    for digits in range(3, 16):
        texts = [amount(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    are_years = all(value in _YEARS for value in values)
    return [text.replace(",", "") for text in texts] if are_years else texts


def cell_text(value: Any, *, quoted: bool = False) -> str:
    """Write a cell: a number, a date or a category."""
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if isinstance(value, str):
        return quote(value) if quoted else value
    return f"{value:.15g}" if value == round(value) else amount(value, 4)


def _names(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    return listing(names, most, quoted=False)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
