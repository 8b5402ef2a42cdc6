"""``tasksim matrix``: ETS between all pairs of tasks."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from typing import TYPE_CHECKING

from tasksim._base import printable
from tasksim.cli._options import (
    Commands,
    add_rule_option,
    add_run_options,
    add_task_options,
    several_tasks_from,
)
from tasksim.cli._output import print_json, print_notes, progress_bar, wrapped

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = """examples:
  tasksim matrix red.csv white.csv --label quality --cut 5
  tasksim matrix clinics.csv --by clinic --label outcome
  tasksim matrix survey.csv --label smokes,drinks,runs"""
_WIDEST = 100
_MEANINGS = {
    "class": "is the share of the target's rows on which the source's cells agree with the "
    "target's own rule",
    "number": "is how closely the target's means in the source's cells agree with those in its "
    "own cells, from 0 (unrelated) to 1 (the same)",
}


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
    from tasksim.rules import as_rule
    from tasksim.similarity import similarity_matrix

    rule, tasks = as_rule(args.rule), several_tasks_from(args)
    with progress_bar("Fitting tasks") as advance:
        result = similarity_matrix(tasks, rule, args.n_jobs, seed=args.seed, progress=advance)
    print_notes(result.notes)
    if args.json:
        print_json(result.to_dict())
    else:
        print(_formatted(result.ets, {task.outcome for task in tasks}))


def _formatted(ets: pd.DataFrame, outcomes: Collection[str]) -> str:
    """Lay out ETS for a terminal, numbering the columns if their names would not fit."""
    rows = columns = [printable(name) for name in ets.index]
    longest = max(map(len, rows))
    if longest > 5 and longest + sum(max(len(name), 5) + 2 for name in rows) > _WIDEST:
        columns = [f"[{k + 1}]" for k in range(len(rows))]
        rows = [f"{number} {name}" for number, name in zip(columns, rows, strict=True)]
    table = ets.set_axis(rows).set_axis(columns, axis=1).to_string(float_format="{:.3f}".format)
    meaning = f"Each entry {_MEANINGS[min(outcomes)]}."
    if len(outcomes) > 1:
        meaning += f" For a numeric target it {_MEANINGS['number']}."
    meaning += " Chance alone can make it high; 'tasksim compare' allows for that."
    return f"ETS, with targets in rows and sources in columns\n\n{table}\n\n{wrapped(meaning)}"
