"""``tasksim classes``: which classes of one table, or one set of images, are alike."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tasksim._base import InputError, printable
from tasksim.cli._options import (
    Commands,
    add_count,
    add_destination,
    add_rule_option,
    add_run_options,
    add_task_options,
    tasks_from,
)
from tasksim.cli._output import print_json, print_notes, progress_bar, wrapped

if TYPE_CHECKING:
    import pandas as pd

    from tasksim._tasks import Task

_EXAMPLES = """examples:
  tasksim classes letters.csv --label letter --html letters.html
  tasksim classes tickets.csv --label team --text message
  tasksim classes photos.zip --images          one folder a class; needs the embed extra"""


def register(commands: Commands) -> None:
    """Add the subcommand."""
    summary = "show which classes of one table or set of images are alike"
    parser = commands.add_parser("classes", help=summary, description=summary, epilog=_EXAMPLES)
    add = parser.add_argument
    add("file", metavar="PATH", help="a table, or with --images a folder or zip")
    add_task_options(parser)
    add("--images", action="store_true", help="PATH holds images, one folder a class")
    add(
        "--image-model",
        metavar="NAME",
        help="a vision model or its folder (default: facebook/dinov2-small)",
    )
    add("--classes", metavar="A,B,C", help="compare only these classes")
    add_count(parser, "--max-rows", "rows drawn of a class (default: 300)", 300)
    add_count(parser, "--repeats", "draws averaged (default: 3)", 3)
    add_destination(parser, "--html", "write the heatmap and dendrogram to this page")
    add_rule_option(parser, default="tree:6")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Compare the classes and print the matrix."""
    from tasksim.similarity import class_similarity

    task = _read_task(args)
    with progress_bar("Pairs of classes") as progress:
        result = class_similarity(
            task,
            args.rule,
            classes=None if args.classes is None else [c.strip() for c in args.classes.split(",")],
            max_rows=args.max_rows,
            repeats=args.repeats,
            seed=args.seed,
            n_jobs=args.n_jobs,
            progress=progress,
        )
    if args.html is not None:
        from tasksim._reports import classes_report

        args.html.write(classes_report(result, task.name))
    print_notes(result.notes)
    if args.json:
        print_json(result.to_dict())
    else:
        print(wrapped(result.headline), end="\n\n")
        print_neighbours(result.ets)


def _read_task(args: argparse.Namespace) -> Task:
    if args.images or args.image_model is not None or Path(args.file).is_dir():
        from tasksim.data import DEFAULT_MODEL, read_images

        if args.label:
            raise InputError("--label does not apply to images, whose folders are their classes.")
        with progress_bar("Images") as progress:
            return read_images(args.file, args.image_model or DEFAULT_MODEL, progress=progress)
    tasks = tasks_from(args, [args.file])
    if len(tasks) > 1:
        raise InputError(
            f"These options make {len(tasks)} tasks, and 'classes' looks within one. Give one "
            "--label and no --by, or use 'tasksim matrix'."
        )
    return tasks[0]


def print_neighbours(ets: pd.DataFrame) -> None:
    """Print a matrix of ETS with each target's nearest neighbour beside it."""
    from tasksim.similarity import all_nearest

    table = ets.copy()
    nearest = all_nearest(ets).map(lambda names: " = ".join(map(printable, names)))
    table.insert(len(ets), "nearest", nearest, allow_duplicates=True)
    table = table.rename(index=printable, columns=printable)
    print("ETS, with targets in rows and sources in columns\n")
    print(table.rename_axis(index=None, columns=None).to_string(float_format="{:.3f}".format))
