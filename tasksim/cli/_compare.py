"""``tasksim compare``: which source will help a target?"""

from __future__ import annotations

import argparse
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from tasksim._utils.errors import InputError, check_choice, check_integer
from tasksim.cli._console import (
    Commands,
    add_rule_option,
    add_run_options,
    print_notes,
    progress_bar,
)
from tasksim.cli._task_options import add_task_options, tasks_from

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
    add = parser.add_argument_group("results").add_argument
    add("--report", metavar="FILE", help="write an HTML report that opens offline")
    add("--predict", metavar="FILE", help="label these rows; CSV goes to standard output")
    add("--output", metavar="FILE", help="write the predictions here instead")
    add("--use", metavar="NAME", help="the source to predict with and explain (default: the best)")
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
    from tasksim._utils.output import to_csv, to_json, write_file
    from tasksim.rules import as_rule
    from tasksim.transfer import (
        MAX_ROWS,
        compare,
        comparison_fields,
        comparison_script,
        predictions,
        recover_comparison,
    )

    _check_outputs(args)
    if args.max_rows:
        check_integer("--max-rows", args.max_rows, 100)
    rule, tasks = as_rule(args.rule), tasks_from(args, args.files)
    target = _choose_target(args, tasks)
    use = None if args.use is None else check_choice("--use", args.use, tasks.names)
    new = None if args.predict is None else tasks.read_rows(args.predict)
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
    fields, rows = comparison_fields(result, recovered), None

    if new is not None:
        name = use or result.best or target.name
        with progress_bar("Fitting the model") as advance:
            rows = predictions(result.model(name, progress=advance), new.frame)
        origin = "the target alone" if name == target.name else f"the target and {name}"
        fields["notes"] += [*new.notes, f"The predictions are learned from {origin}."]
        fields["predictions"] = rows.iloc[:, new.frame.shape[1]].tolist()
        if args.output is not None:
            write_file(args.output, to_csv(rows, index=False))
    if args.report is not None:
        from tasksim.plots import ReportParts, render_report

        source = None if use == target.name else use
        with progress_bar("Writing the report") as advance:
            parts = ReportParts.compute(
                result, source, recovered=recovered, n_jobs=args.n_jobs, progress=advance
            )
        code = comparison_script(result, tasks.code, args.rule)
        write_file(args.report, render_report(result, parts, code))

    print_notes(fields["notes"])
    if args.json:
        print(to_json(fields))
    elif rows is not None and args.output is None:
        print(_summary(result, recovered), file=sys.stderr)
        print(to_csv(rows, index=False), end="")
    else:
        print(_summary(result, recovered))


def _check_outputs(args: argparse.Namespace) -> None:
    from tasksim._utils.output import check_writable

    if args.output is not None and args.predict is None:
        raise InputError("--output holds predictions. Name the rows to label with --predict.")
    taken = {Path(path).resolve() for path in [*args.files, args.predict] if path is not None}
    for option, path in (("--output", args.output), ("--report", args.report)):
        if path is not None:
            if (resolved := check_writable(path).resolve()) in taken:
                raise InputError(f"{option} would overwrite {path}. Choose another name.")
            taken.add(resolved)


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
