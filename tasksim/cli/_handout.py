"""``tasksim handout``: write all the lessons as one HTML file that works offline."""

from __future__ import annotations

import argparse

from tasksim._base import InputError
from tasksim.cli._options import Commands
from tasksim.cli._output import progress_bar


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "handout",
        help="write the lessons as one offline HTML file",
        description="Write all the lessons as one HTML file. Each main slider still moves, and\n"
        "students need no server and no network.",
    )
    parser.add_argument("output", metavar="FILE", help="the file to write, such as lessons.html")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Work through the lessons and write the file."""
    from tasksim._base import check_writable, is_stream, write_file
    from tasksim._lessons import render_handout

    path = check_writable(args.output)
    if path.suffix.lower() not in (".html", ".htm") and not is_stream(path):
        raise InputError(
            f"{path} would not open in a browser. End its name with .html, as in lessons.html."
        )
    with progress_bar("Lessons") as progress:
        page = render_handout(progress=progress)
    write_file(path, page)
    if not is_stream(path):
        print(f"Wrote {path} ({len(page) / 1e6:.1f} MB). Open it in any current browser.")
