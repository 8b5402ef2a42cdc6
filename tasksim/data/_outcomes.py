"""Read label columns as classes or as numbers, alike in all files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import pandas as pd

from tasksim._base import Floats, InputError, Note, Option, check_choice, listing, quote
from tasksim._columns import MOST_CLASSES, as_vector, name_key, read_labels, spelled_as, value_key
from tasksim._tasks import Outcome
from tasksim.data._cut import WITHIN, Cut, Threshold
from tasksim.data._plan import PlannedTask
from tasksim.data._table import Table

_MEASUREMENT_ADVICE = Note(
    ", each read as a class. If it is a measurement, set ",
    Option("outcome", "number"),
    ", or make a few classes with ",
    Option("cut"),
    ".",
)
#: With more values than this, a label that has fractions is a measurement.
_FEW_VALUES = 5
#: With more than this, any label may be one.
_MANY_VALUES = 20
#: With more than this, a numeric label is one.
_MOST_NUMBERS = 100
#: The fewest rows that a class needs, on average, in a label of many numbers or words.
_ROWS_A_NUMBER = 5
_ROWS_A_WORD = 3
#: Up to this many numbers are grades, as on a seven-point scale.
_MOST_GRADES = 7
#: A count's largest quarter of values holds under this share of the rows; even codes hold 0.25.
_THIN_TAIL = 0.1

#: A class's shares in two tasks earn a note if they differ by this much, or by this ratio.
_SHARE_DIFFERENCE = 0.35
_SHARE_RATIO = 5
#: They must also be this many standard errors apart.
_STANDARD_ERRORS = 3


@dataclass(eq=False)
class _LabelColumn:
    """A file's label column. ``y`` holds it as classes, among which a word may be one."""

    table: Table
    column: str
    y: pd.Series[Any] = field(init=False)

    def __post_init__(self) -> None:
        self.y = self.table._labels(self.column)

    @property
    def numeric(self) -> bool:
        return self.table.forms[self.column] == "number" and bool(self.y.count())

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
    def quantity(self) -> bool:
        """Whether it measures or counts: it has fractions, is crowded, or thins out upward."""
        if not self.numeric:
            return False
        shares = self.table.frame[self.column].value_counts(normalize=True).sort_index()
        tail = shares.iloc[3 * len(shares) // 4 :].sum()
        return self.fractional or self.crowded or (len(shares) > _MOST_GRADES and tail < _THIN_TAIL)


def outcome_choices(tables: Sequence[Table], label: str | int) -> list[Outcome]:
    """Return the outcomes that make sense for a label, with the one that is assumed first.

    Examples
    --------
    >>> import tasksim
    >>> table = tasksim.read_table(b"grade,sold\\n3,0\\n5,1\\n6,1\\n8,0\\n")
    >>> outcome_choices([table], "grade"), outcome_choices([table], "sold")
    (['class', 'number'], ['class'])
    """
    labels = [_LabelColumn(table, table.column(label)) for table in tables if table.find(label)]
    labels = [each for each in labels if each.y.count()]
    if not labels or not all(each.numeric for each in labels):
        return ["class"]
    distinct = max(each.table.frame[each.column].nunique() for each in labels)
    if any(each.quantity for each in labels):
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
    labels = {key: _LabelColumn(table, str(key[1])) for key, table in columns.items()}
    filled = [label for label in labels.values() if label.y.count()]
    if cut and filled and not any(label.numeric for label in filled):
        raise InputError(
            f"{filled[0].table.name}: the label {quote(filled[0].column)} is not numeric (it "
            f"holds {listing(filled[0].y.dropna().unique(), 3)}), so it cannot be cut. Remove "
            "the cut, or choose another label."
        )
    insisted = cut is not None or outcome is not None
    numbers, notes = ([], []) if insisted else _quantities(filled)
    if outcome == "number":
        numbers = filled
    classes = [label for label in filled if label not in numbers and not (cut and label.numeric)]
    for label in classes:
        notes += _check_value_count(label, insisted=insisted)
    notes += _spell_alike(classes)

    # Labels of one name share their quantiles.
    to_cut: dict[str, dict[PlannedTask, Floats]] = {}
    for task in plan:
        found = labels.get((task.position, str(task.label)))
        if found is None or found not in filled:
            task.outcome = outcome or ("number" if numbers and not classes else "class")
        elif found in classes:
            task.y = task.own(found.y)
            task.table = task.table._with_labels([found.column])
        elif not cut:
            task.y, task.outcome = task.own(found.table.frame[found.column]), "number"
        else:
            task.y = task.own(found.table.frame[found.column])
            if task.y.count():
                family = to_cut.setdefault(name_key(task.label), {})
                family[task] = task.y.to_numpy(float, na_value=np.nan)
    for family in to_cut.values():
        assert cut
        notes += _cut_within(family, cut) if cut[0].within else _cut_together(family, cut)
    return notes


def _quantities(labels: list[_LabelColumn]) -> tuple[list[_LabelColumn], list[str]]:
    """Return the labels that measure a quantity, with a note.

    A small file has few values of anything, so it follows the files that have many.
    """
    clear = {name_key(each.column): each for each in labels if each.quantity}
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
            kind="numeric label",
        )
        for each in clear.values()
    ]
    return [each for each in labels if each.numeric and name_key(each.column) in clear], notes


def _check_value_count(label: _LabelColumn, *, insisted: bool) -> list[str]:
    """Refuse a label with too many values to be meant as classes."""
    distinct = label.y.nunique()
    fact = f"the label {quote(label.column)} takes {distinct:,} values in {label.y.count():,} rows"
    opening = Note(fact, kind="many classes", subject=label.table.name)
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
    if label.numeric and distinct > _MANY_VALUES:
        return [opening + _MEASUREMENT_ADVICE]
    return []


def _spell_alike(labels: list[_LabelColumn]) -> list[str]:
    """Spell each class in one way across files. Spellings within a file are left to Task."""
    if len(labels) < 2:
        return []
    spelling: dict[str, Any] = {}
    firsts: dict[str, list[Any]] = {}
    changed: dict[Any, Any] = {}
    for label in labels:
        classes = read_labels(as_vector(label.y, label.column), label.column).classes.tolist()
        # Only one and the same column may have Y and N in this file, and 1 and 0 in that.
        first = firsts.setdefault(name_key(label.column), classes)
        names = spelled_as(pd.Series(classes, dtype=object), first).tolist()
        names = [spelling.setdefault(value_key(n), n) if isinstance(n, str) else n for n in names]
        changes = {old: new for old, new in zip(classes, names, strict=True) if old != new}
        if changes:
            keys = {value_key(old): new for old, new in changes.items()}
            own = {v: keys.get(value_key(v), v) for v in label.y.dropna().unique()}
            label.y, changed = label.y.astype(object).map(own), changed | changes
    if not changed:
        return []
    pairs = listing((f"{quote(old)} = {quote(new)}" for old, new in changed.items()), quoted=False)
    text = f"Read spellings of a label in different files as one class: {pairs}."
    return [Note(text, kind="merged spellings")]


def _cut_together(family: dict[PlannedTask, Floats], cut: list[Threshold]) -> list[str]:
    pooled = np.concatenate(list(family.values()))
    shared = Cut.fit(cut, pooled)
    all_alike = shared.apply(pooled).nunique() < 2
    for task, values in family.items():
        task.y, task.cut = shared.apply(values), shared
        required = task.rows is None and not task.optional
        if task.y.nunique() < 2 and (required or all_alike):
            own = values if task.rows is None else pooled
            raise InputError(
                f"{task.table.name}: the cut leaves one class only, as {quote(task.label)} runs "
                f"from {np.nanmin(own):g} to {np.nanmax(own):g}. Cut inside that range, or "
                "within each task, as with ",
                Option("cut", f"{WITHIN}median"),
                ".",
            )
    text = f"Cut the label {quote(next(iter(family)).label)} into {listing(shared.classes)}."
    return [Note(text, kind="cut"), *_uneven_note(list(family))]


def _cut_within(family: dict[PlannedTask, Floats], cut: list[Threshold]) -> list[str]:
    places = []
    for task, values in family.items():
        task.cut = own = Cut.fit(cut, values)
        task.y = own.apply(values)
        places.append(f"{'/'.join(f'{t.value:.6g}' for t in own.thresholds)} in {task.name}")
    text = (
        f"Cut the label {quote(next(iter(family)).label)} within each task into "
        f"{listing(own.classes)}: at {listing(places, quoted=False)}."
    )
    return [Note(text, kind="cut")]


def _uneven_note(plan: list[PlannedTask]) -> list[str]:
    """Name the class and the two tasks whose shares differ most surely, if they differ greatly."""
    table = pd.DataFrame([task.y.value_counts() for task in plan if task.y is not None]).fillna(0)
    counts = table.to_numpy(float)
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / sizes
    # A two-proportion z-test for each pair of tasks and class: (tasks, tasks, classes).
    low, high = shares[:, None], shares[None]
    mean = (counts[:, None] + counts[None] + 0.5) / (sizes[:, None] + sizes[None] + 1)
    errors = np.sqrt(mean * (1 - mean) * (1 / sizes[:, None] + 1 / sizes[None]))
    great = (high - low > _SHARE_DIFFERENCE) | (high > _SHARE_RATIO * low)
    gaps = np.where(great & (high - low > _STANDARD_ERRORS * errors), high - low, 0)
    if not gaps.any():
        return []
    rare, common, column = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
    return [
        Note(
            f"The cut leaves tasks with very different shares: {quote(table.columns[column])} is "
            f"{shares[rare, column]:.1%} of {plan[rare].name} but {shares[common, column]:.1%} "
            f"of {plan[common].name}. If high and low are relative to each task, set ",
            Option("cut", f"{WITHIN}median"),
            ".",
            kind="uneven cut",
        )
    ]
