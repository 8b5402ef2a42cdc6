"""``tasksim reproduce``: the paper's three figures."""

from __future__ import annotations

from tasksim.cli import _figure1, _figure2, _figure3
from tasksim.cli._console import Commands


def register(commands: Commands) -> None:
    """Add the subcommand."""
    summary = "recompute one of the paper's figures"
    parser = commands.add_parser("reproduce", help=summary, description=summary)
    figures = parser.add_subparsers(title="figures", metavar="FIGURE", required=True)
    for module in (_figure1, _figure2, _figure3):
        module.register(figures)
