"""``tasksim reproduce``: the paper's three figures."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from tasksim._base import InputError
from tasksim.cli._classes import print_neighbours
from tasksim.cli._options import (
    Commands,
    add_count,
    add_destination,
    add_rule_option,
    add_run_options,
)
from tasksim.cli._output import print_json, print_notes, progress_bar

if TYPE_CHECKING:
    import pandas as pd


_OUTPUT = "figure2.json"
_TITLES = {
    "ets": "ETS, held out",
    "ets_in_sample": "in sample",
    "accuracy": "accuracy",
    "accuracy_alone": "alone",
    "transfer_efficiency": "transfer efficiency",
    "right": "ETS chose right",
}
_WITH_INTERVAL = ("ets", "accuracy", "transfer_efficiency")


def register(commands: Commands) -> None:
    """Add the subcommand."""
    summary = "recompute one of the paper's figures"
    parser = commands.add_parser("reproduce", help=summary, description=summary)
    figures = parser.add_subparsers(title="figures", metavar="FIGURE", required=True)
    _register_figure1(figures)
    _register_figure2(figures)
    _register_figure3(figures)


def _list_of(convert: Callable[[str], float], example: str) -> Callable[[str], list[float]]:
    """Return a parser of numbers with commas between them."""

    def parse(text: str) -> list[float]:
        try:
            return [convert(part) for part in text.split(",")]
        except ValueError:
            raise argparse.ArgumentTypeError(f"write {example}; got {text!r}") from None

    return parse


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of these options that are set, with the seed and the number of workers."""
    values = {name: getattr(args, name) for name in (*names, "seed", "n_jobs")}
    return {name: value for name, value in values.items() if value is not None}


def _register_figure1(figures: Commands) -> None:
    summary = "TS, ATS and ETS between XOR, Quads, R-XOR and F-XOR"
    parser = figures.add_parser("figure1", help=summary, description=summary)
    add_count(parser, "--rows", "size of each sample (default: 750)", 750)
    parser.add_argument(
        "--coarse", metavar="NAME[:SIZE]", help="a rule that learns few cells (default: pruned)"
    )
    parser.add_argument(
        "--fine", metavar="NAME[:SIZE]", help="a rule that overpartitions (default: knn:1)"
    )
    add_run_options(parser)
    parser.set_defaults(run=_figure1)


def _figure1(args: argparse.Namespace) -> None:
    """Print the six matrices."""
    from tasksim._base import exported
    from tasksim.experiments import figure1

    with progress_bar("Figure 1") as progress:
        result = figure1(**_given(args, "rows", "coarse", "fine"), progress=progress)
    with progress_bar("Recovering cells") as progress:
        recovered = result.recover(progress=progress)
    notes = [*result.notes, *recovered.notes]
    print_notes(notes)
    matrices = {
        "ts": ("TS, exact", result.ts),
        "ats": ("ATS, exact", result.ats),
        "ets_coarse": (f"ETS with the coarse rule {result.coarse!r}", result.ets_coarse),
        "ets_fine": (f"ETS with the overpartitioning rule {result.fine!r}", result.ets_fine),
        "recovered_ts": ("TS, recovered from the samples", recovered.ts),
        "recovered_ats": ("ATS, recovered from the samples", recovered.ats),
    }
    if args.json:
        document = {
            "tasks": list(result.ts.index),
            **{key: matrix.to_numpy() for key, (_, matrix) in matrices.items()},
            "recovered_reliable": recovered.reliable.to_numpy(),
            "rows": args.rows,
            "seed": result.seed,
            "coarse": repr(result.coarse),
            "fine": repr(result.fine),
            "notes": notes,
        }
        print_json(exported(document))
        return
    print("Rows are targets and columns are sources; the paper has them the other way round.")
    for key, (title, matrix) in matrices.items():
        shown = matrix.map("{:.3f}".format)
        if key in ("recovered_ts", "recovered_ats") and recovered.notes:
            title += " (? marks what is not reliable)"
            shown = (shown + " ").where(recovered.reliable, shown + "?")
        print(f"\n{title}\n{shown.to_string()}")


def _register_figure2(figures: Commands) -> None:
    summary = "ETS and transfer efficiency of networks pretrained on CIFAR-100"
    parser = figures.add_parser(
        "figure2",
        help=summary,
        description=f"{summary}.\nNeeds the torch extra, and about a minute a replication on one "
        "core.\nRun the same command again to resume after an interruption.",
    )
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument(
        "--data", metavar="PATH", help="cifar-100-binary.tar.gz, its folder, or .npz shards"
    )
    data.add_argument(
        "--miniature", action="store_true", help="run on digits, in seconds and without PyTorch"
    )
    add = parser.add_argument
    add_count(parser, "--replications", "draws of the tasks (default: 20; miniature: 10)")
    add(
        "--sizes",
        type=_list_of(int, "whole numbers as 125,250"),
        metavar="N,N",
        help="target rows (default: 125,250,375,500; miniature: 5,10,20,40)",
    )
    add_count(parser, "--epochs", "passes over the rows (default: 20)")
    add("--device", help="a PyTorch device, such as cpu (default: a GPU if there is one)")
    add_count(parser, "--width", "the miniature's hidden units (default: 32)")
    add_destination(
        parser,
        "--output",
        f"where results are kept and resumed (default: {_OUTPUT}; miniature: none)",
    )
    # Each worker would hold its own PyTorch and images, perhaps all on one GPU.
    add_run_options(parser, n_jobs=1)
    parser.set_defaults(run=_figure2)


def _figure2(args: argparse.Namespace) -> None:
    """Run the experiment and print its summary."""
    from tasksim._base import to_json
    from tasksim.experiments import figure2, figure2_miniature

    options = _given(args, "replications", "sizes", "epochs", "device", "width")
    for name in ("epochs", "device") if args.miniature else ("width",):
        if name in options:
            mode = "--miniature" if args.miniature else "--data"
            raise InputError(f"--{name} does not apply with {mode}. Leave it out.")
    if args.miniature:
        with progress_bar("Replications") as progress:
            result = figure2_miniature(**options, progress=progress)
        if args.output is not None:
            args.output.write(to_json(result.to_dict()) + "\n")
    else:
        output = os.fspath(args.output or _OUTPUT)
        result = figure2(args.data, output=output, **options, progress=partial(_log, output))
    if args.json:
        print_json(result.to_dict())
        return
    print(f"Means and 90% intervals. Replications: {result.replications}.")
    print("Transfer efficiency is error with the source over error alone: lower is better.\n")
    print(_format(result.summary))
    print("\nThe similar source minus the dissimilar one, on the same tasks:\n")
    print(_format(result.lead.join(result.choice["right"])))


def _log(output: str, done: int, total: int) -> None:
    """Print lines rather than a bar: a run this long is often followed through a log file."""
    state = f"kept in {output}" if done else "each takes about a minute on one core"
    print(f"{done} of {total} replications done; {state}", file=sys.stderr, flush=True)


def _format(table: pd.DataFrame) -> str:
    text = table.map(lambda value: f"{value:z.3f}", na_action="ignore").astype(object)
    for name in _WITH_INTERVAL:
        interval = " (" + text[f"{name}_low"] + " to " + text[f"{name}_high"] + ")"
        text[name] += interval.fillna("")
    shown = text[[name for name in _TITLES if name in text]].fillna("-").rename(columns=_TITLES)
    return shown.reset_index().to_string(index=False)


def _register_figure3(figures: Commands) -> None:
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
    add_count(parser, "--max-rows", "sentences a language (default: 1000)")
    add(
        "--shares",
        type=_list_of(float, "numbers as 0.1,0.5,1"),
        metavar="S,S",
        help="shares of the target's rows (default: 0.1,0.5,1)",
    )
    add(
        "--model",
        metavar="NAME",
        help="fasttext, or a sentence-transformers model or folder (default: character n-grams)",
    )
    add_count(parser, "--dimensions", "length of the vectors (default: 16)")
    add_destination(parser, "--save-vectors", "write the vectors to this .npz file")
    add_rule_option(parser, default="tree:6")
    add_run_options(parser)
    parser.set_defaults(run=_figure3)


def _figure3(args: argparse.Namespace) -> None:
    """Compute the figure and print its matrices."""
    from tasksim.experiments import figure3

    names = ("languages", "max_rows", "shares", "model", "dimensions", "save_vectors", "rule")
    with progress_bar("Languages") as progress:
        result = figure3(args.data, **_given(args, *names), progress=progress)
    print_notes(result.notes)
    if args.json:
        print_json(result.to_dict())
        return
    for position, (share, ets) in enumerate(result.by_share.items()):
        if position:
            print()
        print(f"With {100 * share:g}% of the target's rows:")
        print_neighbours(ets)
