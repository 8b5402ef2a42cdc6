"""``tasksim compare``: which source will help a target?"""

from __future__ import annotations

import argparse
import sys
import textwrap
from typing import TYPE_CHECKING

from tasksim._utils.errors import InputError, check_integer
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
    from tasksim._task import Task
    from tasksim.data import Tasks
    from tasksim.similarity import RecoveredSources
    from tasksim.transfer import Comparison

_EXAMPLES = """examples:
  tasksim compare red.csv white.csv --label quality --cut 5
  tasksim compare clinics.csv --by clinic --target Leeds --label outcome --report leeds.html
  tasksim compare mine.csv a.csv b.csv --label churn --predict new.csv --output predicted.csv"""
_LEGEND = """\
alone, with  cross-validated {error} without and with the source
efficiency   with / alone: below 1 is a gain
similarity   0 is no better than random cells, 1 is perfect; with its 90% interval
ets, chance  the paper's ETS, and what shuffled source labels score"""


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "compare",
        help="rank sources by how much they help a target, and predict new rows",
        description="Rank sources by how much they lower the target's error, and say how surely.",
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
    add_rule_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Compare, then print and write what was asked for."""
    from tasksim._utils.output import to_json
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
    with progress_bar("Recovering TS and ATS") as advance:
        recovered = recover_comparison(result, advance)
    predicted = request.run(result)
    fields = comparison_fields(result, recovered) | predicted.fields
    fields["notes"] += predicted.notes
    if args.report is not None:
        from tasksim.plots import ReportParts, render_report

        source = request.use[0] if request.use else None
        with progress_bar("Writing the report") as advance:
            parts = ReportParts.compute(
                result, source, recovered=recovered, n_jobs=args.n_jobs, progress=advance
            )
        code = comparison_script(result, tasks.code, args.rule)
        args.report.write(render_report(result, parts, code))

    print_notes(fields["notes"])
    summary = "\n\n".join(filter(None, [_summary(result, recovered), predicted.score]))
    if args.json:
        print(to_json(fields))
    elif predicted.csv is not None:
        print(summary, file=sys.stderr)
        print_csv(predicted.csv)
    else:
        print(summary)


def _choose_target(args: argparse.Namespace, tasks: Tasks) -> Task:
    from tasksim._utils.text import listing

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


def _summary(result: Comparison, recovered: RecoveredSources) -> str:
    from tasksim._utils.text import printable
    from tasksim.transfer import error_name

    target = result._study.target
    lines = [["source", "verdict", "alone", "with", "efficiency", "similarity", "ets", "chance"]]
    for name, row in result.table.iterrows():
        interval = row[["similarity", "similarity_low", "similarity_high"]]
        lines.append(
            [
                printable(name),
                row["verdict"],
                f"{row['error_alone']:.1%}",
                f"{row['error_with']:.1%}",
                f"{row['transfer_efficiency']:.2f}",
                "{:z.2f} ({:z.2f} to {:z.2f})".format(*interval),
                f"{row['ets']:.3f}",
                f"{row['ets_chance']:.3f}",
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    blocks = [
        f"{printable(result.headline)}\n{textwrap.fill(printable(result.advice), 88)}",
        f"Target: {printable(target.name)} ({len(target):,} rows). Greatest expected gain first.",
        "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines),
        _LEGEND.format(error=error_name(result.balanced)),
        recovered.text(),
    ]
    return "\n\n".join(filter(None, blocks))
