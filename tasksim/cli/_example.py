"""``tasksim example``: write example files to try the other commands on."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from tasksim._base import InputError
from tasksim.cli._options import Commands


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "example",
        help="write example CSV files to try the commands on",
        description="Write five generated clinics as CSV files, with new patients to predict.\n"
        "Alder is small, Birch and Cedar are like it, Elm has older patients, and Maple\n"
        "changed its drug. No patient is real.",
    )
    parser.add_argument("folder", metavar="FOLDER", help="where to write; it is made if need be")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Write the files, and print a command that uses them."""
    from tasksim._base import write_file
    from tasksim.data import EXAMPLE_LABELS, NEW_ROWS_FILE, example_files

    folder = Path(args.folder)
    files = {folder / name: text.encode() for name, text in example_files("clinics").items()}
    try:
        for path, content in files.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{path} exists and would be replaced. Choose another folder.")
        (folder / NEW_ROWS_FILE).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder."
        ) from error
    for path, content in files.items():
        if not path.exists():
            write_file(path, content)

    *clinics, new = files
    print(f"Wrote {len(clinics)} generated clinics to {folder}, and new patients to {new}. Try:\n")
    pattern, label = f"{shlex.quote(folder.as_posix())}/*.csv", EXAMPLE_LABELS["clinics"]
    print(f"  tasksim compare {pattern} --label {label}")
    print(f"  tasksim compare {pattern} --label {label} --predict {shlex.quote(new.as_posix())}")
