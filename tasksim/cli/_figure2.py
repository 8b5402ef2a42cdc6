"""``tasksim reproduce figure2``: choosing a pretrained network."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING, Any

from tasksim._base import InputError
from tasksim.cli._console import Commands, add_run_options, progress_bar
from tasksim.cli._destination import Destination, add_destination

if TYPE_CHECKING:
    import pandas as pd

    from tasksim.experiments import Pretraining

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


def register(figures: Commands) -> None:
    """Add the subcommand."""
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
    add(
        "--replications",
        type=int,
        metavar="N",
        help="draws of the tasks (default: 20; miniature: 10)",
    )
    add(
        "--sizes",
        type=row_counts,
        metavar="N,N",
        help="target rows (default: 125,250,375,500; miniature: 5,10,20,40)",
    )
    add("--epochs", type=int, metavar="N", help="passes over the rows (default: 20)")
    add("--device", help="a PyTorch device, such as cpu (default: a GPU if there is one)")
    add("--width", type=int, metavar="N", help="the miniature's hidden units (default: 32)")
    add_destination(
        parser,
        "--output",
        f"where results are kept and resumed (default: {_OUTPUT}; miniature: none)",
    )
    # Each worker would hold its own PyTorch and images, perhaps all on one GPU.
    add_run_options(parser, n_jobs=1)
    parser.set_defaults(run=run)


def row_counts(text: str) -> list[int]:
    """Parse ``--sizes``."""
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"write whole numbers as 125,250; got {text!r}") from None


def run(args: argparse.Namespace) -> None:
    """Run the experiment and print its summary."""
    from tasksim._base import to_json

    names = ("replications", "sizes", "epochs", "device", "width", "seed", "n_jobs")
    options = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    for name in ("epochs", "device") if args.miniature else ("width",):
        if name in options:
            mode = "--miniature" if args.miniature else "--data"
            raise InputError(f"--{name} does not apply with {mode}. Leave it out.")
    if args.miniature:
        result = _run_miniature(args.output, options)
    else:
        result = _run_cifar(args.data, os.fspath(args.output or _OUTPUT), options)
    if args.json:
        print(to_json(result.to_dict()))
        return
    print(f"Means and 90% intervals. Replications: {result.replications}.")
    print("Transfer efficiency is error with the source over error alone: lower is better.\n")
    print(_format(result.summary))
    print("\nThe similar source minus the dissimilar one, on the same tasks:\n")
    print(_format(result.lead.join(result.choice["right"])))


def _run_miniature(output: Destination | None, options: dict[str, Any]) -> Pretraining:
    from tasksim._base import to_json
    from tasksim.experiments import figure2_miniature

    with progress_bar("Replications") as progress:
        result = figure2_miniature(**options, progress=progress)
    if output is not None:
        output.write(to_json(result.to_dict()) + "\n")
    return result


def _run_cifar(data: str, output: str, options: dict[str, Any]) -> Pretraining:
    from tasksim.experiments import figure2

    # Lines rather than a bar: a run this long is often followed through a log file.
    def progress(done: int, total: int) -> None:
        state = f"kept in {output}" if done else "each takes about a minute on one core"
        print(f"{done} of {total} replications done; {state}", file=sys.stderr, flush=True)

    return figure2(data, output=output, **options, progress=progress)


def _format(table: pd.DataFrame) -> str:
    text = table.map(lambda value: f"{value:z.3f}", na_action="ignore").astype(object)
    for name in _WITH_INTERVAL:
        interval = " (" + text[f"{name}_low"] + " to " + text[f"{name}_high"] + ")"
        text[name] += interval.fillna("")
    shown = text[[name for name in _TITLES if name in text]].fillna("-").rename(columns=_TITLES)
    return shown.reset_index().to_string(index=False)
