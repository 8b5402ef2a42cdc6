"""``tasksim compare``: which source will help a target, and what is predicted for new rows?"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from tasksim._base import InputError, Note, listing
from tasksim.cli._options import (
    Commands,
    add_count,
    add_destination,
    add_rule_option,
    add_run_options,
    add_switch,
    add_task_options,
    checked_max_rows,
    several_tasks_from,
)
from tasksim.cli._output import print_csv, print_json, print_notes, progress_bar
from tasksim.cli._summary import comparison_summary

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.data import Predictions, Table, Tasks
    from tasksim.transfer import Comparison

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
    group = parser.add_argument_group("predictions")
    group.add_argument(
        "--predict", metavar="FILE", help="predict these rows; CSV goes to standard output"
    )
    add_destination(group, "--output", "write the predictions here instead")
    group.add_argument(
        "--use",
        action="append",
        metavar="A,B,...",
        help="the sources to learn from, or the target's name for none (default: as recommended)",
    )
    add_destination(group, "--save-model", "write the fitted model, for joblib.load in Python")
    add_switch(
        parser,
        "--balanced",
        "weigh all classes equally in errors and the model (default: if they are uneven)",
    )
    add_count(
        parser,
        "--max-rows",
        "sample larger tasks down to about this; 0 uses all rows (default: 20000)",
    )
    add_switch(
        parser,
        "--baselines",
        "judge plain models beside ours (default: for up to 3000 rows; always in JSON and reports)",
    )
    add_switch(
        parser, "--recovered", "estimate the paper's TS and ATS (default: in JSON and reports)"
    )
    add_rule_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Compare, then print and write what was asked for."""
    from tasksim import transfer
    from tasksim.rules import as_rule

    # Whatever can be refused is refused before the long work.
    if args.output is not None and args.predict is None:
        raise InputError("--output holds predictions. Name the rows to label with --predict.")
    max_rows = transfer.MAX_ROWS if args.max_rows is None else checked_max_rows(args.max_rows)
    rule, tasks = as_rule(args.rule), several_tasks_from(args)
    target = _choose_target(args, tasks)
    use = None if args.use is None else _chosen_sources(args.use, tasks, target)
    rows = None if args.predict is None else tasks.read_rows(args.predict, target=target)

    sources = [task for task in tasks if task is not target]
    options = {"balanced": args.balanced, "max_rows": max_rows, "seed": args.seed}
    with progress_bar("Comparing") as advance:
        result = transfer.compare(
            target, sources, rule=rule, **options, n_jobs=args.n_jobs, progress=advance
        )
    with progress_bar("Measuring similarity") as advance:
        result.measure_similarities(n_jobs=args.n_jobs, progress=advance)
    notes, recovered = list(result.notes), None
    in_full = args.json or args.report is not None
    if args.recovered or (in_full and args.recovered is None):
        with progress_bar("Recovering TS and ATS") as advance:
            recovered = transfer.recover_comparison(result, advance)
        notes += recovered.notes
    few = sum(map(len, result.tasks)) <= _ROWS_FOR_BASELINES
    with_baselines = in_full or args.baselines or (few and args.baselines is None)
    if with_baselines:
        with progress_bar("Judging plain models") as advance:
            result.measure_baselines(n_jobs=args.n_jobs, progress=advance)
    predicted, model_notes = _use_model(args, result, use, rows)
    notes += model_notes
    if args.report is not None:
        from tasksim._reports import ReportParts, render_report

        source = use[0] if use else None
        with progress_bar("Writing the report") as advance:
            parts = ReportParts.compute(
                result, source, use, recovered=recovered, n_jobs=args.n_jobs, progress=advance
            )
        code = f"import tasksim\n\n{tasks.code}\ntarget = tasks.named({target.name!r})\n"
        code += transfer.comparison_script("tasks", use, rule=args.rule, **options)
        args.report.write(render_report(result, parts, code))

    print_notes(note for note in notes if args.json or note not in result.warnings)
    if args.json:
        fields = transfer.comparison_fields(result, recovered) | _prediction_fields(predicted)
        print_json(fields | {"notes": notes})
        return
    blocks = [comparison_summary(result, with_baselines), recovered.text() if recovered else ""]
    summary = "\n\n".join(filter(None, [*blocks, predicted.score if predicted else ""]))
    if predicted is not None and args.output is None:
        print(summary, file=sys.stderr)
        print_csv(predicted.csv)
    else:
        print(summary)


def _choose_target(args: argparse.Namespace, tasks: Tasks) -> Task:
    if args.target is not None:
        return tasks.named(args.target)
    if args.by is not None:
        raise InputError(
            f"Name the task to learn with --target: one of {listing(tasks.names, 30)}."
        )
    return tasks[0]


def _chosen_sources(values: list[str], tasks: Tasks, target: Task) -> list[str]:
    """Return the sources that ``--use`` names: none for the target alone."""
    names = [name for text in values for name in _task_names(text, tasks)]
    return [name for name in dict.fromkeys(names) if name != target.name]


def _task_names(text: str, tasks: Tasks) -> list[str]:
    """Split at commas, except within the name of a task."""
    from tasksim._columns import value_key

    known = {value_key(name) for name in tasks.names}
    parts, names = text.split(","), []
    while parts:
        runs = range(len(parts), 0, -1)
        length = next((n for n in runs if value_key(",".join(parts[:n])) in known), 1)
        try:
            names.append(tasks.named(",".join(parts[:length])).name)
        except InputError as error:
            raise InputError("--use: ", error) from error
        del parts[:length]
    return names


def _use_model(
    args: argparse.Namespace, result: Comparison, use: list[str] | None, rows: Table | None
) -> tuple[Predictions | None, list[str]]:
    """Fit the model if it is wanted, write its files, and return the predictions and notes."""
    from tasksim.data import model_file, predictions

    if rows is None and args.save_model is None:
        return None, []
    sources = list(result.recommendation.sources) if use is None else use
    with progress_bar("Fitting the model") as advance:
        model = result.model(sources, n_jobs=args.n_jobs, progress=advance)
    learned = ["the target", *sources] if result.tasks[0].labelled else sources
    origin = listing(learned, 12, quoted=False) if sources else "the target alone"
    if args.save_model is not None:
        args.save_model.write(model_file(model))
    if rows is None:
        return None, [Note(f"The saved model is learned from {origin}.", kind="model")]
    found = predictions(model, rows)
    if args.output is not None:
        args.output.write(found.csv)
    return found, [*found.notes, Note(f"The predictions are learned from {origin}.", kind="model")]


def _prediction_fields(found: Predictions | None) -> dict[str, Any]:
    if found is None:
        return {}
    return {
        "predictions": found.frame[found.added[0]].tolist(),
        "prediction_flags": found.frame[found.added[-1]].tolist(),
        "prediction_score": found.score or None,
    }
