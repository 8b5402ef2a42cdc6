"""``tasksim reproduce figure1``: exact and empirical similarity of the paper's four toy tasks."""

from __future__ import annotations

import argparse

from tasksim.cli._console import Commands, add_run_options, print_notes, progress_bar


def register(commands: Commands) -> None:
    """Add the subcommand."""
    summary = "TS, ATS and ETS between XOR, Quads, R-XOR and F-XOR"
    parser = commands.add_parser("figure1", help=summary, description=summary)
    parser.add_argument(
        "--rows", type=int, default=750, metavar="N", help="size of each sample (default: 750)"
    )
    parser.add_argument(
        "--coarse", metavar="NAME[:SIZE]", help="a rule that learns few cells (default: pruned)"
    )
    parser.add_argument(
        "--fine", metavar="NAME[:SIZE]", help="a rule that overpartitions (default: knn:1)"
    )
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the six matrices."""
    from tasksim._base import exported, to_json
    from tasksim.experiments import FINE_RULE, figure1

    with progress_bar("Figure 1") as progress:
        result = figure1(
            rows=args.rows,
            coarse=args.coarse,
            fine=FINE_RULE if args.fine is None else args.fine,
            seed=args.seed,
            n_jobs=args.n_jobs,
            progress=progress,
        )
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
        print(to_json(exported(document)))
        return
    print("Rows are targets and columns are sources; the paper has them the other way round.")
    for key, (title, matrix) in matrices.items():
        shown = matrix.map("{:.3f}".format)
        if key.startswith("recovered") and recovered.notes:
            title += " (? marks what is not reliable)"
            shown = (shown + " ").where(recovered.reliable, shown + "?")
        print(f"\n{title}\n{shown.to_string()}")
