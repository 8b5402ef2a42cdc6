"""Read label columns as classes or as numbers, alike in all files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd

from tasksim._base import InputError, Note, Option, check_choice, listing, quote
from tasksim._columns import MOST_CLASSES, as_vector, name_key, read_labels, spelled_as, value_key
from tasksim._tasks import Outcome
from tasksim.data._cut import Threshold
from tasksim.data._cut_tasks import cut_tasks
from tasksim.data._plan import PlannedTask
from tasksim.data._table import Table

_MEASUREMENT_ADVICE = Note(
    ", each read as a class. If it is a measurement, set ",
    Option("outcome", "number"),
    ", or make a few classes with ",
    Option("cut"),
    ".",
)
#: Beyond these numbers of values, a label with fractions gets a note, any label is examined,
#: and a numeric label is a quantity.
_FEW_VALUES = 5
_MANY_VALUES = 20
_MOST_NUMBERS = 100
#: The fewest rows that a class needs, on average, in a label of many numbers or words.
_ROWS_A_NUMBER = 5
_ROWS_A_WORD = 3


@dataclass(eq=False)
class _Label:
    """A file's label column. ``y`` holds it as classes, among which a word may be one."""

    table: Table
    column: str
    y: pd.Series[Any]

    @classmethod
    def read(cls, table: Table, column: str) -> _Label:
        return cls(table, column, table._labels(column))

    @property
    def numeric(self) -> bool:
        return self.table._columns[self.column].reading.form == "number" and bool(self.y.count())

    @property
    def fractional(self) -> bool:
        """Whether it has more than a few values, and not all are whole."""
        values = self.table.frame[self.column]
        return self.numeric and values.nunique() > _FEW_VALUES and bool((values % 1 > 0).any())

    @property
    def crowded(self) -> bool:
        """Whether it has too many values to be meant as classes."""
        distinct, rows = self.y.nunique(), int(self.y.count())
        plain = self.y.dtype.kind in "iuf"
        most = min(rows / _ROWS_A_NUMBER, _MOST_NUMBERS) if plain else rows / _ROWS_A_WORD
        many = self.fractional or distinct > min(most, MOST_CLASSES)
        return distinct > _MANY_VALUES and many

    @property
    def opening(self) -> str:
        return (
            f"{self.table.name}: the label {quote(self.column)} takes {self.y.nunique():,} values"
        )


def outcome_choices(tables: Sequence[Table], label: str | int) -> list[Outcome]:
    """Return the outcomes that make sense for a label, with the one that is assumed first.

    Examples
    --------
    >>> import tasksim
    >>> table = tasksim.read_table(b"grade,sold\\n3,0\\n5,1\\n6,1\\n8,0\\n")
    >>> outcome_choices([table], "grade"), outcome_choices([table], "sold")
    (['class', 'number'], ['class'])
    """
    labels = [_Label.read(table, name) for table in tables if (name := table.find(label))]
    labels = [each for each in labels if each.y.count()]
    if not labels or not all(each.numeric for each in labels):
        return ["class"]
    distinct = max(each.table.frame[each.column].nunique() for each in labels)
    if any(each.crowded for each in labels):
        return ["number"] if distinct > _MANY_VALUES * 2 else ["number", "class"]
    return ["class", "number"] if distinct > 2 else ["class"]


def read_outcomes(
    plan: Sequence[PlannedTask], cut: list[Threshold] | None, outcome: Outcome | None
) -> list[str]:
    """Give each planned task its outcome and labels, and return notes."""
    if outcome is not None:
        check_choice("outcome", outcome, get_args(Outcome))
    if cut and outcome == "number":
        raise InputError(
            Option("cut"), " makes classes, but ", Option("outcome", "number"), " keeps the "
            "numbers. Choose one of the two.",
        )  # fmt: skip
    columns = {(task.position, task.label): task.table for task in plan if task.label}
    labels = {key: _Label.read(table, str(key[1])) for key, table in columns.items()}
    filled = [label for label in labels.values() if label.y.count()]
    if cut and filled and not any(label.numeric for label in filled):
        raise InputError(
            f"{filled[0].table.name}: the label {quote(filled[0].column)} is not numeric (it "
            f"holds {listing(filled[0].y.dropna().unique(), 3)}), so it cannot be cut. Remove "
            "the cut, or choose another label."
        )
    insisted = cut is not None or outcome is not None
    numbers, notes = (filled * (outcome == "number"), []) if insisted else _quantities(filled)
    classes = [label for label in filled if label not in numbers and not (cut and label.numeric)]
    for label in classes:
        notes += _check_value_count(label, insisted=insisted)
    notes += _spell_alike(classes)

    to_cut = []
    for task in plan:
        found = labels.get((task.position, str(task.label)))
        if found is None or found not in filled:
            task.outcome = outcome or ("number" if numbers and not classes else "class")
        elif found in classes:
            task.y = task.own(found.y)
            task.table = task.table._with_labels([found.column])
        else:
            task.y = task.own(found.table.frame[found.column])
            task.outcome = "class" if cut else "number"
            to_cut += [task] * bool(cut)
    return notes + cut_tasks(to_cut, cut or [])


def _quantities(labels: list[_Label]) -> tuple[list[_Label], list[str]]:
    """Return the labels that measure a quantity, with a note.

    A small file has few values of anything, so it follows the files that have many.
    """
    clear = {name_key(each.column): each for each in labels if each.numeric and each.crowded}
    if not clear:
        return [], []
    notes: list[str] = [
        Note(
            f"Read the label {quote(each.column)} as a number to predict, since it takes "
            f"{each.y.nunique():,} values in {each.table.name}. To make classes of it, set ",
            Option("cut", "median"),
            " or another cut; if each value is a class, set ",
            Option("outcome", "class"),
            ".",
        )
        for each in clear.values()
    ]
    alike = [each for each in labels if each.numeric and name_key(each.column) in clear]
    return [each for each in labels if each in alike or each.fractional], notes


def _check_value_count(label: _Label, *, insisted: bool) -> list[str]:
    """Refuse a label with too many values to be meant as classes."""
    distinct, opening = label.y.nunique(), f"{label.opening} in {label.y.count():,} rows"
    if distinct > MOST_CLASSES:
        remedy: str = "Choose another label"
        if label.numeric:
            remedy = Note("Cut it into classes, as with ", Option("cut", "median"))
        raise InputError(f"{opening}; the limit is {MOST_CLASSES:,} classes. ", remedy, ".")
    if insisted:
        return []
    if label.crowded:
        raise InputError(
            f"{opening}. Choose another label, or set ",
            Option("cut", "none"),
            " if each value is a class. If they are numbers among words, set ",
            Option("outcome", "number"),
            ".",
        )
    if distinct > _MANY_VALUES:
        return [opening + _MEASUREMENT_ADVICE] * label.numeric
    return [label.opening + _MEASUREMENT_ADVICE] * label.fractional


def _spell_alike(labels: list[_Label]) -> list[str]:
    """Spell each class in one way across files. Spellings within a file are left to Task."""
    spelling: dict[str, Any] = {}
    firsts: dict[str, list[Any]] = {}
    changed: dict[Any, Any] = {}
    for label in labels if len(labels) > 1 else []:
        classes = read_labels(as_vector(label.y, label.column), label.column).classes.tolist()
        # Only one and the same column may have Y and N in this file, and 1 and 0 in that.
        first = firsts.setdefault(name_key(label.column), classes)
        names = spelled_as(pd.Series(classes, dtype=object), first).tolist()
        names = [spelling.setdefault(value_key(n), n) if isinstance(n, str) else n for n in names]
        if changes := {old: new for old, new in zip(classes, names, strict=True) if old != new}:
            keys = {value_key(old): new for old, new in changes.items()}
            own = {v: keys.get(value_key(v), v) for v in label.y.dropna().unique()}
            label.y, changed = label.y.astype(object).map(own), changed | changes
    if not changed:
        return []
    pairs = listing((f"{quote(old)} = {quote(new)}" for old, new in changed.items()), quoted=False)
    return [f"Read spellings of a label in different files as one class: {pairs}."]
