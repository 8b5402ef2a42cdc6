"""Which uploaded tables belong together, and which of their columns may be the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tasksim._columns import match_names
from tasksim.data import Table, suggest_renames

#: More unmatched columns than this get no controls.
MOST_UNMATCHED = 40


@dataclass(frozen=True)
class Unmatched:
    """A column of ``file`` that the model table lacks, and that table's ``spare`` columns."""

    file: str
    column: str
    spare: tuple[str, ...]
    likely: str | None


def fit_together(first: Table, second: Table) -> bool:
    """Return whether two tables have a column in common: by name, or else by position."""
    if first.has_header and second.has_header:
        return bool(match_names(first._names, second._names))
    return len(first._names) == len(second._names)


def model_table(tables: Sequence[Table]) -> Table:
    """Return the first of the largest set of tables that fit together. A stray is never it."""
    central = max(
        tables, key=lambda table: (sum(fit_together(table, t) for t in tables), table.frame.size)
    )
    fitting = [table for table in tables if fit_together(table, central)]
    return next((table for table in fitting if table.has_header), fitting[0])


def unmatched_columns(model: Table, tables: Sequence[Table]) -> list[Unmatched]:
    """List the columns that could be the model's under other names, each once."""
    found: dict[str, Unmatched] = {}
    for table in tables:
        if table is model or not table.has_header:
            continue
        matched = match_names(model._names, table._names)
        spare = [name for name in model._names if name not in matched]
        taken = set(matched.values())
        extra = [name for k, name in enumerate(table._names) if k not in taken][:MOST_UNMATCHED]
        if spare and extra:
            likely = suggest_renames([model, table])
            for name in extra:
                found.setdefault(name, Unmatched(table.name, name, tuple(spare), likely.get(name)))
    return list(found.values())
