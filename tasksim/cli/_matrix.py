"""``tasksim matrix``: ETS between all pairs of tasks."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from tasksim._utils.errors import InputError
from tasksim.cli._console import (
    Commands,
    add_rule_option,
    add_run_options,
    print_notes,
    progress_bar,
)
from tasksim.cli._task_options import add_task_options, tasks_from

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = """examples:
  tasksim matrix red.csv white.csv --label quality --cut 5
  tasksim matrix clinics.csv --by clinic --label outcome
  tasksim matrix survey.csv --label smokes,drinks,runs"""
_WIDEST = 100


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "matrix",
        help="empirical task similarity (ETS) between all pairs of tasks",
        description="Print empirical task similarity (ETS) for every pair of tasks, with targets\n"
        "in rows and sources in columns. To learn which source helps, use 'tasksim compare'.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="a task each, or one with --by")
    add_task_options(parser)
    add_rule_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the matrix."""
    from tasksim._utils.output import to_json
    from tasksim.rules import as_rule
    from tasksim.similarity import similarity_matrix

    rule, tasks = as_rule(args.rule), tasks_from(args, args.files)
    if len(tasks) < 2:
        print_notes(tasks.notes if args.by else [])
        raise InputError(
            f"{args.files[0]} makes one task, and a matrix needs two. Add a file, name a task "
            "column with --by, or give --label several columns."
        )
    with progress_bar("Fitting tasks") as advance:
        result = similarity_matrix(tasks, rule, args.n_jobs, seed=args.seed, progress=advance)
    print_notes(result.notes)
    print(to_json(result.to_dict()) if args.json else format_matrix(result.ets))


def format_matrix(ets: pd.DataFrame) -> str:
    """Lay out ETS for a terminal, numbering the columns if their names would not fit."""
    from tasksim._utils.text import printable

    rows = columns = [printable(name) for name in ets.index]
    longest = max(map(len, rows))
    if longest > 5 and longest + sum(max(len(name), 5) + 2 for name in rows) > _WIDEST:
        columns = [f"[{k + 1}]" for k in range(len(rows))]
        rows = [f"{number} {name}" for number, name in zip(columns, rows, strict=True)]
    table = ets.set_axis(rows).set_axis(columns, axis=1).to_string(float_format="{:.3f}".format)
    return (
        f"ETS, with targets in rows and sources in columns\n\n{table}\n\n"
        "Each entry is the share of the target's rows on which the source's cells agree with the\n"
        "target's own rule. Chance alone can make it high; 'tasksim compare' allows for that."
    )
