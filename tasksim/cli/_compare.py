"""``tasksim compare``: which source will help a target?"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from tasksim._base import InputError, check_integer
from tasksim.cli._console import (
    Commands,
    add_rule_option,
    add_run_options,
    print_notes,
    progress_bar,
)
from tasksim.cli._destination import add_destination
from tasksim.cli._predict import PredictionRequest, add_prediction_options
from tasksim.cli._task_options import add_task_options, tasks_from
from tasksim.cli._terminal import print_csv

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.data import Tasks

_EXAMPLES = """examples:
  tasksim compare red.csv white.csv --label quality --cut 5
  tasksim compare clinics.csv --by clinic --target Leeds --label outcome --report leeds.html
  tasksim compare mine.csv a.csv b.csv --label churn --predict new.csv --output predicted.csv"""
#: Unless asked, the summary has baselines only up to this many rows, as they would take longest.
_ROWS_FOR_BASELINES = 3_000


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "compare",
        help="say which sources to learn a target from, and predict new rows",
        description="Say which sources lower the target's error, by how much and how surely.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the target, then the sources; or one with --by")
    add("--target", metavar="NAME", help="the task to learn (default: the first file's)")
    add_task_options(parser)
    add_destination(parser, "--report", "write an HTML report that opens offline")
    add_prediction_options(parser)
    parser.add_argument(
        "--balanced",
        action=argparse.BooleanOptionalAction,
        help="weigh all classes equally in errors and the model (default: if they are uneven)",
    )
    parser.add_argument(
        "--max-rows",
        type=int,
        metavar="N",
        help="sample larger tasks down to about this; 0 uses all rows (default: 20000)",
    )
    parser.add_argument(
        "--baselines",
        action=argparse.BooleanOptionalAction,
        help="judge plain models beside ours (default: for up to 3000 rows; always in JSON and "
        "reports)",
    )
    parser.add_argument(
        "--recovered",
        action=argparse.BooleanOptionalAction,
        help="estimate the paper's TS and ATS (default: in JSON and reports)",
    )
    add_rule_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Compare, then print and write what was asked for."""
    from tasksim._base import to_json
    from tasksim.cli._comparison_text import comparison_summary
    from tasksim.rules import as_rule
    from tasksim.transfer import (
        MAX_ROWS,
        compare,
        comparison_fields,
        comparison_script,
        recover_comparison,
    )

    if args.max_rows:
        check_integer("--max-rows", args.max_rows, 100)
    rule, tasks = as_rule(args.rule), tasks_from(args, args.files)
    target = _choose_target(args, tasks)
    request = PredictionRequest.read(args, tasks, target)
    with progress_bar("Comparing") as advance:
        result = compare(
            target,
            [task for task in tasks if task is not target],
            rule=rule,
            balanced=args.balanced,
            max_rows=MAX_ROWS if args.max_rows is None else args.max_rows or None,
            seed=args.seed,
            n_jobs=args.n_jobs,
            progress=advance,
        )
    recovered, in_full = None, args.json or args.report is not None
    if in_full if args.recovered is None else args.recovered:
        with progress_bar("Recovering TS and ATS") as advance:
            recovered = recover_comparison(result, advance)
    few = sum(map(len, result.tasks)) <= _ROWS_FOR_BASELINES
    if with_baselines := in_full or (few if args.baselines is None else args.baselines):
        with progress_bar("Judging plain models") as advance:
            result.measure_baselines(n_jobs=args.n_jobs, progress=advance)
    predicted = request.run(result)
    notes = [*result.notes, *(recovered.notes if recovered else ()), *predicted.notes]
    if args.report is not None:
        from tasksim._reports import ReportParts, render_report

        source = request.use[0] if request.use else None
        with progress_bar("Writing the report") as advance:
            parts = ReportParts.compute(
                result, source, recovered=recovered, n_jobs=args.n_jobs, progress=advance
            )
        code = comparison_script(result, tasks.code, args.rule)
        args.report.write(render_report(result, parts, code))

    print_notes(note for note in notes if args.json or note not in result.warnings)
    blocks = [comparison_summary(result, with_baselines), recovered.text() if recovered else None]
    summary = "\n\n".join(filter(None, [*blocks, predicted.score]))
    if args.json:
        print(to_json(comparison_fields(result, recovered) | predicted.fields | {"notes": notes}))
    elif predicted.csv is not None:
        print(summary, file=sys.stderr)
        print_csv(predicted.csv)
    else:
        print(summary)


def _choose_target(args: argparse.Namespace, tasks: Tasks) -> Task:
    from tasksim._base import listing

    if len(tasks) < 2:
        print_notes(tasks.notes if args.by else [])
        raise InputError(
            f"{args.files[0]} makes one task, so there is no source to compare. Add a file, name "
            "a task column with --by, or give --label several columns."
        )
    if args.target is not None:
        return tasks.named(args.target)
    if args.by is not None:
        raise InputError(
            f"Name the task to learn with --target: one of {listing(tasks.names, 30)}."
        )
    return tasks[0]
