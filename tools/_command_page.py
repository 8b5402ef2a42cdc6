"""The command's reference, as Markdown, from what its parser prints for ``--help``."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from unittest.mock import patch

from tasksim.cli import main

_PREFACE = """\
This page holds what `tasksim --help` and `tasksim COMMAND --help` print. After the README's set-up
the command is `.venv/bin/tasksim`; activate the environment to call it `tasksim`.
[The first ten minutes](start.md) shows it at work."""
#: So wide that argparse wraps nothing, and with no colours.
_TERMINAL = {"COLUMNS": "10000", "PYTHON_COLORS": "0"}
_SUBCOMMAND_SECTIONS = ("commands", "figures")
_PROSE_SECTIONS = ("output",)
_OWN_SECTIONS = ("positional arguments", "options")


def command_page() -> Iterator[str]:
    """Yield the page's blocks."""
    yield "# The command"
    yield _PREFACE
    yield from _command([], {})


def _command(words: list[str], first_seen: dict[str, str]) -> Iterator[str]:
    """Yield the blocks of one command, and then those of its subcommands.

    ``first_seen`` names the command under which each section stands, so that none is repeated.
    """
    name = " ".join(["tasksim", *words])
    # A section runs on over empty lines for as long as it is indented.
    usage, *sections = re.split(r"\n\n(?=\S)", _help(words).strip())
    yield f"## {name}"
    yield f"```text\n{_short_usage(usage, name)}\n```"
    subcommands: list[str] = []
    for section in sections:
        heading, _, body = section.partition(":\n  ")
        if not body:
            yield _prose(_capital(section).rstrip(".") + ".")
            continue
        if heading in _SUBCOMMAND_SECTIONS:
            subcommands = list(_entries(body))
        first = first_seen.setdefault(section, name)
        if first != name and heading not in _OWN_SECTIONS:
            yield f"**{_capital(heading)}**: as for [`{first}`](#{first.replace(' ', '-')})."
        elif blocks := list(_section(heading, body, name)):
            yield from [f"**{_capital(heading)}**", *blocks]
    for subcommand in subcommands:
        yield from _command([*words, subcommand], first_seen)


def _section(heading: str, body: str, command: str) -> Iterator[str]:
    if heading == "examples":
        yield "```text\n" + body.replace("\n  ", "\n") + "\n```"
    elif heading in _PROSE_SECTIONS:
        yield _prose(body.replace("\n  ", "\n"))
    elif heading in _SUBCOMMAND_SECTIONS:
        anchor = command.replace(" ", "-")
        yield _table({f"[`{key}`](#{anchor}-{key})": text for key, text in _entries(body).items()})
    else:
        description, _, options = body.rpartition("\n\n")
        if description:
            yield _prose(description.replace("\n  ", "\n"))
        if entries := _entries(options):
            # Markdown's dialects share no way to put a bar in a table's code.
            yield _table({f"`{key.replace('|', '/')}`": text for key, text in entries.items()})


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _help(words: list[str]) -> str:
    printed = io.StringIO()
    with patch.dict(os.environ, _TERMINAL), redirect_stdout(printed), suppress(SystemExit):
        main([*words, "--help"])
    return printed.getvalue()


def _short_usage(usage: str, name: str) -> str:
    """Return the usage line with one word in place of all the optional flags."""
    required = re.sub(r"\[-(?:[^\[\]]|\[[^\[\]]*\])*\]", "", usage.partition(name)[2])
    return " ".join([name, "[OPTIONS]", *required.split()])


def _entries(body: str) -> dict[str, str]:
    """Return the help of each entry. That of a long entry starts on a line of its own."""
    # Before Python 3.13, argparse repeats a flag's value after each of its spellings.
    body = re.sub(r"(--[\w-]+)( \S+), (?=--[\w-]+\2)", r"\1, ", body)
    lines = re.sub(r"\n {6,}", "  ", body).splitlines()
    pairs = (line.strip().partition("  ") for line in lines)
    return {key: text.strip() for key, _, text in pairs if text and key != "-h, --help"}


def _table(entries: dict[str, str]) -> str:
    rows = (f"| {key} | {_prose(_capital(text))} |" for key, text in entries.items())
    return "\n".join(["| Name | Meaning |", "|---|---|", *rows])


def _prose(text: str) -> str:
    """Set flags as code, and escape what Markdown would take for markup."""
    escaped = re.sub(r"[*|]", r"\\\g<0>", text)
    return re.sub(r"'(tasksim [^']*)'|(?<![\w-])(--[a-z][a-z-]*)", r"`\1\2`", escaped)
