"""``tasksim inspect``: show how a file is read."""

from __future__ import annotations

import argparse

from tasksim._base import count, printable, quote
from tasksim.cli._options import Commands, add_reader_options, table_from
from tasksim.cli._output import print_json, print_notes


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "inspect",
        help="show how a file is read",
        description="List a file's columns with their kinds and gaps, and note what was left\n"
        "out, converted or guessed. Reads text tables, workbooks, Parquet and ARFF files.",
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print strict JSON")
    add_reader_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the file's columns."""
    from tasksim._base import exported
    from tasksim.data import suggest_label

    table = table_from(args, args.file)
    columns, label = table.describe(), suggest_label(table)
    print_notes(table.notes)
    if args.json:
        records = columns.drop(columns="examples").reset_index().to_dict("records")
        report = {"rows": len(table.frame), "columns": records, "suggested_label": label}
        print_json(exported(report | {"notes": table.notes}))
        return
    print(f"{table.name}: {count(len(table.frame), 'row')}, {count(len(columns), 'column')}\n")
    names = [printable(name) for name in columns.index]
    width = max(map(len, [*names, "name"]))
    rows = [("#", "name", *columns.columns)]
    rows += [(k + 1, names[k], *row) for k, row in enumerate(columns.to_numpy().tolist())]
    for position, name, kind, missing, distinct, examples in rows:
        print(f"{position:>4}  {name:<{width}}  {kind:<8}  {missing:>7}  {distinct:>8}  {examples}")
    unsure = "No column is plainly the label. Name it with --label in the other commands."
    print(f"\nLikely label: {quote(label)}" if label else f"\n{unsure}")
