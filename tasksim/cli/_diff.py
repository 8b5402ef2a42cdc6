"""``tasksim diff``: how do two tables differ?"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tasksim._base import InputError, listing
from tasksim.cli._options import (
    Commands,
    add_count,
    add_destination,
    add_task_options,
    checked_max_rows,
    several_tasks_from,
)
from tasksim.cli._output import print_json, print_notes, progress_bar, wrapped

if TYPE_CHECKING:
    from tasksim._differences import Differences, Finding
    from tasksim._tasks import Task
    from tasksim.data import Tasks

_EXAMPLES = """examples:
  tasksim diff 2025.csv 2024.csv --label relapse
  tasksim diff 2025.csv 2024.csv --label relapse --group patient --report changes.html
  tasksim diff clinics.csv --by clinic --target Leeds --source York --label outcome"""
_NO_LABEL = "Only the inputs were compared. Name a column with --label to compare the outcomes too."
_MOST_DETAILS = 8


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "diff",
        help="say how two tables differ: in inputs, class shares and rule",
        description="Test whether two tables differ in their inputs, in their class shares and in\n"
        "the rule from inputs to label, and say which column's effect has changed, or where.\n"
        "Without --label, or if the target has no labels, only the inputs are compared.",
        epilog=_EXAMPLES,
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="the target, then the source; or one with --by")
    add("--target", metavar="NAME", help="the target, if the files make more than two tasks")
    add("--source", metavar="NAME", help="the source, likewise")
    add_task_options(parser)
    add_destination(parser, "--report", "write an HTML report that opens offline")
    text = "sample larger tasks down to this; 0 uses all rows (default: %(default)s)"
    add_count(parser, "--max-rows", text, 10_000)
    add("--seed", type=int, default=0, help="seed of all randomness (default: 0)")
    add("--json", action="store_true", help="print strict JSON")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the differences, and write the report if one is asked for."""
    from tasksim._differences import differences

    most = checked_max_rows(args.max_rows)
    tasks = several_tasks_from(args, unlabelled=not args.label)
    target, source = _choose(args, tasks)
    with progress_bar("Comparing") as advance:
        found = differences(target, source, max_rows=most, seed=args.seed, progress=advance)
    if args.report is not None:
        from tasksim._reports import differences_report

        code = (
            f"import tasksim\n\n{tasks.code}\n"
            f"target, source = tasks.named({target.name!r}), tasks.named({source.name!r})\n"
            f"found = tasksim.differences(target, source, max_rows={most}, seed={args.seed})\n"
            "print(found.headline)\n"
        )
        args.report.write(differences_report(found, target, source, args.seed, code))
    print_notes(found.notes if args.label else [_NO_LABEL, *found.notes])
    if args.json:
        print_json(found.to_dict())
    else:
        print(_summary(found))


def _choose(args: argparse.Namespace, tasks: Tasks) -> tuple[Task, Task]:
    """Return the target and the source: those named, or else the two in order."""

    named = [None if name is None else tasks.named(name) for name in (args.target, args.source)]
    others = [task for task in tasks if task not in named]
    if named[0] is not None and named[0] is named[1]:
        raise InputError(f"--target and --source both name {named[0].name}. Name two tasks.")
    if None in named and len(tasks) > 2:
        raise InputError(
            f"There are {len(tasks):,} tasks, and a difference takes two. Choose them with "
            f"--target and --source from {listing(tasks.names, 30)}."
        )
    target, source = (others.pop(0) if task is None else task for task in named)
    return target, source


def _summary(found: Differences) -> str:
    shifted = found.columns.loc[found.columns["differs"], "sentence"]
    changed = found.effects.loc[found.effects["direction"] != "", "sentence"]
    # Regions beside changed effects, or effects beside regions, would tell one change twice.
    evidence = changed if "effects" in found.figures else found.regions["sentence"]
    warnings = [wrapped("Warning: " + warning) for warning in found.further_warnings]
    shares = "Level and spread" if found.outcome == "number" else "Class shares"
    blocks = [
        "\n".join([wrapped(found.headline), *warnings]),
        wrapped(
            f"Target: {found.target} ({found.target_rows:,} rows). "
            f"Source: {found.source} ({found.source_rows:,} rows)."
        ),
        _answer(found, "Inputs", found.inputs, shifted),
        _answer(found, shares, found.shares, []),
        _answer(found, "Rule", found.rule, evidence),
    ]
    return "\n\n".join(blocks)


def _answer(found: Differences, question: str, finding: Finding, details: Iterable[str]) -> str:
    """Give a finding, and list the details that neither it nor the headline has."""
    untold = [detail for detail in details if detail not in found.headline + finding.sentence]
    if len(untold) > _MOST_DETAILS:
        untold[_MOST_DETAILS:] = [f"and {len(untold) - _MOST_DETAILS:,} more; --json has all"]
    items = (wrapped(detail, "  - ") for detail in untold)
    return "\n".join([f"{question}: {finding.verdict}", wrapped(finding.sentence, "  "), *items])
