"""``tasksim reproduce figure3``: ETS between languages."""

from __future__ import annotations

import argparse

from tasksim.cli._classes import print_neighbours
from tasksim.cli._console import (
    Commands,
    add_rule_option,
    add_run_options,
    print_notes,
    progress_bar,
)


def register(figures: Commands) -> None:
    """Add the subcommand."""
    summary = "ETS between language-detection tasks"
    parser = figures.add_parser("figure3", help=summary, description=summary)
    add = parser.add_argument
    add(
        "--data",
        metavar="FILE",
        help="tab-separated sentences, such as Tatoeba's export (default: the shipped vectors)",
    )
    add(
        "--languages",
        metavar="A,B,C",
        help="language codes (default: por,spa,jpn,cmn,swe,dan,rus,ukr)",
    )
    add(
        "--max-rows",
        type=int,
        metavar="N",
        help="sentences a language (default: 1000)",
    )
    add(
        "--shares",
        type=shares,
        metavar="S,S",
        help="shares of the target's rows (default: 0.1,0.5,1)",
    )
    add(
        "--model",
        metavar="NAME",
        help="fasttext, or a sentence-transformers model or folder (default: character n-grams)",
    )
    add("--dimensions", type=int, metavar="N", help="length of the vectors (default: 16)")
    add("--save-vectors", metavar="FILE", help="write the vectors to this .npz file")
    add_rule_option(parser, default="tree:6")
    add_run_options(parser)
    parser.set_defaults(run=run)


def shares(text: str) -> list[float]:
    """Parse ``--shares``."""
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write numbers as 0.1,0.5,1; got {text!r}") from None


def run(args: argparse.Namespace) -> None:
    """Compute the figure and print its matrices."""
    from tasksim._base import to_json
    from tasksim.experiments import figure3

    names = (
        "languages",
        "max_rows",
        "shares",
        "model",
        "dimensions",
        "save_vectors",
        "rule",
        "seed",
        "n_jobs",
    )
    options = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    with progress_bar("Languages") as progress:
        result = figure3(args.data, **options, progress=progress)
    print_notes(result.notes)
    if args.json:
        print(to_json(result.to_dict()))
        return
    for position, (share, ets) in enumerate(result.by_share.items()):
        print("\n" * bool(position) + f"With {100 * share:g}% of the target's rows:")
        print_neighbours(ets)
