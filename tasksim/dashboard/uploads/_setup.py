"""From the parsed files and the visitor's choices to the arguments of ``read_tasks``.

Nothing here draws, so a choice counts on every page as soon as it is made.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tasksim._base import InputError, Note, Option, count, listing
from tasksim._columns import match_names
from tasksim.dashboard.uploads._matching import (
    Unmatched,
    fit_together,
    model_table,
    unmatched_columns,
)
from tasksim.dashboard.uploads._reading import ParsedFile
from tasksim.dashboard.uploads._widgets import chosen, one_of, some_of
from tasksim.data import (
    WITHIN,
    Table,
    align,
    outcome_choices,
    parse_cut,
    renamed,
    suggest_by,
    suggest_label,
    task_names,
)

#: The value of ``group`` that says that every row is another individual.
NO_GROUP = "none"

_SINGLE_COLUMN = Note(
    " has a single column, so it is not a table of features and a label. If it has more, set ",
    Option("separator"),
    ".",
)


@dataclass(eq=False)
class Setup:
    """How the files are to be made into tasks.

    Attributes
    ----------
    files : list of ParsedFile
        Every upload.
    used, tables : list
        The files that are used, and their tables with the columns renamed.
    aside : list of str
        Why each of the other files is left out.
    model : str
        The file whose column names the others are matched to.
    unmatched : list of Unmatched
        The columns that could be renamed, whether or not they are.
    offered, options : dict
        The choices and the value of each option of ``read_tasks`` that has a control.
    """

    files: list[ParsedFile]
    used: list[ParsedFile] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    aside: list[str] = field(default_factory=list)
    model: str = ""
    unmatched: list[Unmatched] = field(default_factory=list)
    offered: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def quantitative(self) -> bool:
        """Whether a label holds a quantity, so that it can be cut or predicted as a number."""
        return "number" in self.offered["outcome"]

    def labels_of(self, file: ParsedFile, table: Table) -> list[str]:
        """Return the label columns that one of the used files has."""
        own = chosen(file.key("label"))
        keys = [self.options["rename"].get(own, own)] if own else self.options["label"]
        return [name for key in keys if (name := table._find(key))]

    def arguments(self, *, unlabelled: bool) -> dict[str, Any]:
        """Return the options for ``read_tasks``, or refuse for want of a file or a label."""
        if not self.used:
            raise InputError("None of the files can be used. Upload a table, such as a CSV file.")
        shared, labels = self.options["label"], {}
        names = task_names([file.upload.name for file in self.used])
        for name, file, table in zip(names, self.used, self.tables, strict=True):
            if chosen(file.key("label")) and (own := self.labels_of(file, table)):
                labels[name] = own[0]
        if not (shared or labels or (unlabelled and chosen("no_label"))):
            raise ChoiceNeeded("Set ", Option("label"), " to the column that you want to predict.")
        label = shared[0] if len(shared) == 1 else shared
        if labels:
            label = labels | {"*": shared} if shared else labels
        return self.options | {"label": label or None, "unlabelled": unlabelled}


class ChoiceNeeded(InputError):
    """Nothing is wrong, but the visitor has yet to make a choice."""


def set_up(files: Sequence[ParsedFile]) -> Setup:
    """Decide which files are used and how. One bad file never holds up the others."""
    setup = Setup(list(files))
    readable: dict[ParsedFile, Table] = {}
    for file in files:
        if file.table is None:
            setup.aside.append(file.refusal)
        elif len(file.table._names) < 2:
            setup.aside.append(Note(file.upload.name, _SINGLE_COLUMN))
        else:
            readable[file] = file.table
    if readable:
        _match(setup, readable)
        _choose_label(setup)
        _choose_columns(setup)
    return setup


def all_columns(tables: Sequence[Table]) -> list[str]:
    """List the tables' columns, with one spelling for those that match."""
    names: list[str] = []
    for table in tables:
        known = match_names(table._names, names)
        names += [name for name in table._names if name not in known]
    return names


def _match(setup: Setup, readable: dict[ParsedFile, Table]) -> None:
    """Rename the columns that the visitor has matched, and keep the files that then fit."""
    model = model_table(list(readable.values()))
    setup.model = model.name
    setup.unmatched = unmatched_columns(model, list(readable.values()))
    rename = {
        each.column: new
        for each in setup.unmatched
        if (new := one_of(f"rename_{each.column}", each.spare))
    }
    given = []
    for file, table in readable.items():
        try:
            if not fit_together(renamed(table, rename), model):
                raise InputError(_misfit(table, model))
        except InputError as error:
            setup.aside.append(Note(error))
        else:
            setup.used.append(file)
            given.append(table)
    rename = {old: new for old, new in rename.items() if any(t._find(old) for t in given)}
    setup.options["rename"] = rename
    setup.tables = align(given, rename)


def _misfit(table: Table, model: Table) -> str:
    if table.has_header:
        return (
            f"{table.name} shares no column with {model.name}. Its columns are "
            f"{listing(table._names, 4)}."
        )
    return (
        f"{table.name} has no header and {count(len(table._names), 'column')}, so it cannot be "
        f"matched by position with the {len(model._names):,} of {model.name}."
    )


def _choose_label(setup: Setup) -> None:
    tables, columns = setup.tables, all_columns(setup.tables)
    picked = chosen("label", ())
    by = suggest_by(tables[0]) if len(tables) == 1 and len(picked) < 2 else None
    by = one_of("by", columns, None if by in picked else by)
    label = some_of("label", columns, _likely_labels(tables, columns, by))
    setup.offered |= {"label": columns, "by": columns}
    setup.options |= {"label": label, "by": by}
    names = {n for pair in zip(setup.used, tables, strict=True) for n in setup.labels_of(*pair)}
    setup.offered["outcome"] = sorted({o for name in names for o in outcome_choices(tables, name)})
    cut = chosen("cut", "").strip() if setup.quantitative else ""
    outcome = (
        one_of("outcome", setup.offered["outcome"]) if setup.quantitative and not cut else None
    )
    if chosen("within") and can_cut_within(cut):
        cut = WITHIN + cut
    setup.options |= {"cut": cut or None, "outcome": outcome}


def can_cut_within(cut: str) -> bool:
    """Return whether a cut is at quantiles, which each task could take of its own rows."""
    try:
        thresholds = parse_cut(cut or None) or []
    except InputError:
        return False
    return bool(thresholds) and all(each.quantile and not each.within for each in thresholds)


def _likely_labels(tables: Sequence[Table], columns: list[str], by: str | None) -> list[str]:
    """Suggest a label, and another for a file that has it under a name of its own."""
    labels: list[str] = []
    for table in tables:
        if any(table._find(name) for name in labels):
            continue
        likely = suggest_label(table, [by] if by else [])
        # A column that the labelled files have too is one of their features.
        if likely and not any(t._find(likely) for t in tables if any(map(t._find, labels))):
            labels += [columns[position] for position in match_names([likely], columns).values()]
    return labels


def _choose_columns(setup: Setup) -> None:
    taken = [*setup.options["label"], setup.options["by"]]
    columns = [name for name in all_columns(setup.tables) if name not in taken]
    worded = {
        name
        for table in setup.tables
        for name, column in table._columns.items()
        if column.reading.form == "words"
    }
    offered = {"drop": columns, "keep": columns, "text": [n for n in columns if n in worded]}
    dated = [n for n in columns if any(_is_time(table, n) for table in setup.tables)]
    keys = {"group": [NO_GROUP, *(n for n in columns if n != NO_GROUP)], "time": dated}
    setup.offered |= offered | keys
    setup.options |= {key: one_of(key, choices) for key, choices in keys.items()}
    setup.options |= {key: some_of(key, choices) for key, choices in offered.items()}


def _is_time(table: Table, name: str) -> bool:
    return name in table._columns and table._columns[name].reading.form in ("date", "number")
