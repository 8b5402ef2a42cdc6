"""The ``tasksim`` command.

Each subcommand is a module with ``register(subparsers)``, which adds its parser and sets
``run``. These modules import the numerical packages inside functions, to keep ``--help`` fast.
"""

from tasksim.cli._main import main

__all__ = ["main"]
