"""From the uploaded files and the visitor's choices to the arguments of ``read_tasks``.

Choices are kept apart from the widgets, whose options change as files come and go. Nothing here
draws a control, so a choice counts on every page as soon as it is made.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tasksim._base import InputError, Note, Option, count, listing
from tasksim._columns import match_names
from tasksim.dashboard import shell
from tasksim.dashboard.uploads._files import TABLES, Upload, held, most_upload_bytes
from tasksim.data import (
    SEPARATORS,
    WITHIN,
    Table,
    align,
    check_task_count,
    outcome_choices,
    parse_cut,
    read_table,
    renamed,
    suggest_by,
    suggest_label,
    suggest_renames,
    task_names,
    upload_limit,
)

_CHOSEN = "uploads_chosen"
_HEADERS: dict[str, bool | int] = {"yes": True, "no": False}
#: What ``group`` and ``time`` take besides a column, and how their controls word it.
KEYWORDS = {
    "group": {"none": "none: all rows are apart"},
    "time": {"none": "none: order does not matter", "row": "row: the order of the rows"},
}

_COLUMN_CONTROLS = ("label", "by", "group", "time", "drop", "keep", "text")
_SINGLE_COLUMN = Note(
    " has a single column, so it is not a table of features and a label. If it has more, set ",
    Option("separator"),
    ".",
)
#: More unmatched columns than this get no controls.
MOST_UNMATCHED = 40


def choices_made() -> dict[str, Any]:
    """Return what the visitor last set each control to. Changing it changes the controls."""
    made: dict[str, Any] = st.session_state.setdefault(_CHOSEN, {})
    return made


def chosen(key: str, default: Any = None) -> Any:
    """Return what the visitor last set the control ``key`` to."""
    return choices_made().get(key, default)


def one_of(key: str, choices: Sequence[Any], suggestion: Any = None) -> Any:
    """Return the visitor's choice while it is on offer, and otherwise the suggestion."""
    value = chosen(key, suggestion)
    return value if value is None or value in choices else suggestion


def some_of(key: str, choices: Sequence[str], suggestion: Sequence[str] = ()) -> list[str]:
    """Return those of the visitor's choices that are on offer, or else the suggestion."""
    wanted = chosen(key, suggestion)
    value = [choice for choice in wanted if choice in choices]
    return list(suggestion) if wanted and not value else value


_HEADERS |= {f"row {number}": number for number in range(1, 51)}
_CODE_PAGES = (*range(1250, 1259), 874, 932, 949, 950, 850)
ENCODINGS = ["utf-8", "utf-16", *(f"cp{page}" for page in _CODE_PAGES), "gb18030", "mac_roman"]

#: The reader's options that are chosen from a list, and their choices.
PICKED: dict[str, Sequence[str]] = {
    "header": list(_HEADERS),
    "separator": list(SEPARATORS),
    "encoding": ENCODINGS,
    "decimal": ["point", "comma"],
    "dates": ["day-first", "month-first"],
}
#: The reader's options that are typed, and their help.
TYPED = {
    "names": "Column names, with commas, if the file has no header. Others without one take them.",
    "missing": "Cells that mean “no value”, with commas, in place of NA, ? and their kin.",
}


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """An upload, and the table that it gave or the reason why it gave none."""

    upload: Upload
    signature: str
    table: Table | None
    refusal: str = ""

    def key(self, control: str) -> str:
        """Return the key of one of this file's own controls."""
        return f"{control}_{self.upload.number}"


def _read(upload: Upload) -> ParsedFile:
    """Read an upload under its own options, unless an earlier run did."""
    options = _options(upload)
    signature = repr((upload.name, upload.digest, options))

    def read() -> ParsedFile:
        with st.spinner(f"Reading {shell.literal(upload.name)}"), upload_limit(most_upload_bytes()):
            try:
                table = read_table(upload.data, name=upload.name, **options)
            except InputError as error:
                return ParsedFile(upload, signature, None, Note(error))
        return ParsedFile(upload, signature, table)

    state, key = held(TABLES), f"file {upload.number}"
    before: ParsedFile | None = state.derived[key][1] if key in state.derived else None
    after = state.derive(key, signature, read)
    if before and before.upload is upload and before.table and after.table:
        _follow_names(list(before.table.forms), list(after.table.forms))
    return after


def _follow_names(old: list[str], new: list[str]) -> None:
    """Keep the chosen columns chosen when an option such as Names gives them other names."""
    if len(old) != len(new) or set(old) == set(new):
        return
    names, made = dict(zip(old, new, strict=True)), choices_made()
    for key, value in list(made.items()):
        control, _, label = key.partition(" of ")
        if label in names:
            made[f"{control} of {names[label]}"] = made.pop(key)
        elif key.partition("_")[0] in _COLUMN_CONTROLS:
            several = isinstance(value, list)
            made[key] = [names.get(v, v) for v in value] if several else names.get(value, value)


def _options(upload: Upload) -> dict[str, Any]:
    options = {control: chosen(f"{control}_{upload.number}") for control in ("sheet", *PICKED)}
    options["header"] = _HEADERS.get(options["header"])
    for control in TYPED:
        text = chosen(f"{control}_{upload.number}", "").strip()
        options[control] = [part.strip() for part in text.split(",")] if text else None
    return options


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

    @property
    def outcome_is_guessed(self) -> bool:
        """Whether the visitor has yet to say how such a quantity is to be treated."""
        return self.quantitative and not (self.options["cut"] or self.options["outcome"])

    def label_key(self, control: str) -> str:
        """Return the key of a choice, such as the cut, that holds for the present label only."""
        return f"{control} of {next(iter(self.labels), '')}"

    @property
    def labels(self) -> list[str]:
        """The label columns of all the used files."""
        pairs = zip(self.used, self.tables, strict=True)
        return list(dict.fromkeys(name for pair in pairs for name in self.labels_of(*pair)))

    def labels_of(self, file: ParsedFile, table: Table) -> list[str]:
        """Return the label columns that one of the used files has."""
        own = chosen(file.key("label"))
        keys = [self.options["rename"].get(own, own)] if own else self.options["label"]
        return list(filter(None, map(table.find, keys)))

    def arguments(self, *, unlabelled: bool) -> dict[str, Any]:
        """Return the options for ``read_tasks``, or refuse for want of a file or a label."""
        if not self.used:
            raise InputError("None of the files can be used. Upload a table, such as a CSV file.")
        shared, labels = self.options["label"], {}
        names = task_names([file.upload.name for file in self.used])
        for name, file, table in zip(names, self.used, self.tables, strict=True):
            own = self.labels_of(file, table)
            if own and chosen(file.key("label")):
                labels[name] = own[0]
        if not (shared or labels or (unlabelled and chosen("no_label"))):
            raise ChoiceNeeded("Set ", Option("label"), " to the column that you want to predict.")
        label = shared[0] if len(shared) == 1 else shared
        if labels:
            label = labels | {"*": shared} if shared else labels
        return self.options | {"label": label or None, "unlabelled": unlabelled}


class ChoiceNeeded(InputError):
    """Nothing is wrong, but the visitor has yet to make a choice."""


def current_setup() -> Setup:
    """Return how the uploads are to be made into tasks, as the choices now stand."""
    state = held(TABLES)
    check_task_count(len(state.files), "These files")
    files = [_read(upload) for upload in state.files]
    signature = repr(([file.signature for file in files], choices_made()))
    return state.derive("setup", signature, lambda: _set_up(files))


def _set_up(files: Sequence[ParsedFile]) -> Setup:
    """Decide which files are used and how. One bad file never holds up the others."""
    setup = Setup(list(files))
    readable: dict[ParsedFile, Table] = {}
    for file in files:
        if file.table is None:
            setup.aside.append(file.refusal)
        elif len(file.table.forms) < 2:
            setup.aside.append(Note(file.upload.name, _SINGLE_COLUMN))
        else:
            readable[file] = file.table
    if readable:
        _match(setup, readable)
        _choose_label(setup)
        _choose_columns(setup)
    return setup


def _all_columns(tables: Sequence[Table]) -> list[str]:
    """List the tables' columns, with one spelling for those that match."""
    names: list[str] = []
    for table in tables:
        known = match_names(list(table.forms), names)
        names += [name for name in table.forms if name not in known]
    return names


def _match(setup: Setup, readable: dict[ParsedFile, Table]) -> None:
    """Rename the columns that the visitor has matched, and keep the files that then fit."""
    model = _model_table(list(readable.values()))
    setup.model = model.name
    setup.unmatched = _unmatched_columns(model, list(readable.values()))
    matches = {each.column: one_of(each.key, each.spare) for each in setup.unmatched}
    rename = {old: new for old, new in matches.items() if new}
    given = []
    for file, table in readable.items():
        try:
            if not _fit_together(renamed(table, rename), model):
                raise InputError(_misfit(table, model))
        except InputError as error:
            setup.aside.append(Note(error))
        else:
            setup.used.append(file)
            given.append(table)
    rename = {old: new for old, new in rename.items() if any(t.find(old) for t in given)}
    setup.options["rename"] = rename
    setup.tables = align(given, rename)


def _misfit(table: Table, model: Table) -> str:
    if table.has_header:
        return (
            f"{table.name} shares no column with {model.name}. Its columns are "
            f"{listing(table.forms, 4)}."
        )
    return (
        f"{table.name} has no header and {count(len(table.forms), 'column')}, so it cannot be "
        f"matched by position with the {len(model.forms):,} of {model.name}."
    )


def _choose_label(setup: Setup) -> None:
    tables, columns = setup.tables, _all_columns(setup.tables)
    picked = chosen("label", ())
    by = suggest_by(tables[0]) if len(tables) == 1 and len(picked) < 2 else None
    by = one_of("by", columns, None if by in picked else by)
    label = some_of("label", columns, _likely_labels(tables, columns, by))
    setup.offered |= {"label": columns, "by": columns}
    setup.options |= {"label": label, "by": by}
    outcomes = sorted({each for name in setup.labels for each in outcome_choices(tables, name)})
    setup.offered["outcome"] = list(outcomes)
    cut = chosen(setup.label_key("cut"), "").strip() if setup.quantitative else ""
    outcome = None if cut else one_of(setup.label_key("outcome"), outcomes)
    if chosen(setup.label_key("within")) and can_cut_within(cut):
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
        if any(table.find(name) for name in labels):
            continue
        likely = suggest_label(table, [by] if by else [])
        # A column that the labelled files have too is one of their features.
        if likely and not any(t.find(likely) for t in tables if any(map(t.find, labels))):
            labels += [columns[position] for position in match_names([likely], columns).values()]
    return labels


def _choose_columns(setup: Setup) -> None:
    taken = [*setup.options["label"], setup.options["by"]]
    columns = [name for name in _all_columns(setup.tables) if name not in taken]
    forms = {name: {table.forms.get(name) for table in setup.tables} for name in columns}
    worded = [name for name in columns if "words" in forms[name]]
    dated = [name for name in columns if forms[name] & {"date", "number"}]
    offered = {"drop": columns, "keep": columns, "text": worded}
    keys = {
        key: list(dict.fromkeys([*KEYWORDS[key], *names]))
        for key, names in (("group", columns), ("time", dated))
    }
    setup.offered |= offered | keys
    setup.options |= {key: one_of(key, choices) for key, choices in keys.items()}
    setup.options |= {key: some_of(key, choices) for key, choices in offered.items()}


@dataclass(frozen=True)
class Unmatched:
    """A column of ``file`` that the model table lacks, and that table's ``spare`` columns."""

    file: str
    column: str
    spare: tuple[str, ...]
    likely: str | None

    @property
    def key(self) -> str:
        """The key of the control that renames it."""
        return f"rename_{self.column}"


def _fit_together(first: Table, second: Table) -> bool:
    """Return whether two tables have a column in common: by name, or else by position."""
    if first.has_header and second.has_header:
        return bool(match_names(list(first.forms), list(second.forms)))
    return len(first.forms) == len(second.forms)


def _model_table(tables: Sequence[Table]) -> Table:
    """Return the first of the largest set of tables that fit together. A stray is never it."""
    central = max(
        tables, key=lambda table: (sum(_fit_together(table, t) for t in tables), table.frame.size)
    )
    fitting = [table for table in tables if _fit_together(table, central)]
    return next((table for table in fitting if table.has_header), fitting[0])


def _unmatched_columns(model: Table, tables: Sequence[Table]) -> list[Unmatched]:
    """List the columns that could be the model's under other names, each once."""
    found: dict[str, Unmatched] = {}
    for table in tables:
        if table is model or not table.has_header:
            continue
        matched = match_names(list(model.forms), list(table.forms))
        spare = [name for name in model.forms if name not in matched]
        taken = set(matched.values())
        extra = [name for k, name in enumerate(table.forms) if k not in taken][:MOST_UNMATCHED]
        if spare and extra:
            likely = suggest_renames([model, table])
            for name in extra:
                found.setdefault(name, Unmatched(table.name, name, tuple(spare), likely.get(name)))
    return list(found.values())
