"""The command, seen from outside: its help, exit codes and JSON."""

import io
import json
import os
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

from tasksim.cli import main

_CLINICS = "clinics.csv --by site --label outcome"
#: Runs whose JSON fields are kept. They run in the release's folder.
EXPORTS = {
    "inspect": "inspect clinics.csv",
    "matrix": f"matrix {_CLINICS} --rule tree:3 --seed 2",
    "classes": "classes species.csv --label kind --max-rows 30 --repeats 1",
    "compare": f"compare {_CLINICS} --target north --predict clinics.csv",
    "compare-recovered": "compare halves.csv --by site --label outcome --target near",
    "diff": "diff halves.csv --by site --label outcome --target near",
    "figure1": "reproduce figure1 --rows 60 --seed 1",
    "figure2": "reproduce figure2 --miniature --replications 2 --sizes 10 --width 8",
    "figure3": "reproduce figure3 --languages por,spa,rus,ukr --max-rows 100 --shares 0.5,1",
}
#: Runs whose exit code is kept.
EXITS = (
    "--version",
    "--help",
    "inspect clinics.csv",
    f"matrix {_CLINICS}",
    "--no-such-flag",
    "no-such-command",
    "inspect",
    "inspect absent.csv",
    "matrix clinics.csv --by site --label absent",
    f"matrix {_CLINICS} --rule absent",
    f"compare {_CLINICS} --target absent",
    "classes species.csv --label absent",
    "reproduce",
    "reproduce figure1 --rows 0",
    "reproduce figure2",
    "reproduce figure3 --languages por",
)


class InterruptedOutput(io.StringIO):
    """Standard output during which the user presses Ctrl-C."""

    def write(self, text):
        raise KeyboardInterrupt


def run(line, folder=".", output=None):
    """Return the exit code and standard output of a command line."""
    output = output or io.StringIO()
    with (
        chdir(folder),
        mock.patch.dict(os.environ, COLUMNS="200", NO_COLOR="1"),
        redirect_stdout(output),
        redirect_stderr(io.StringIO()),
    ):
        try:
            code = main(line.split())
        except SystemExit as stop:
            code = stop.code
    return code, output.getvalue()


def export(line, folder):
    """Return what a command line prints, which must be strict JSON."""

    def refuse(constant):
        raise AssertionError(f"tasksim {line} printed {constant}, which is not JSON")

    code, text = run(line, folder)
    assert code == 0, f"tasksim {line} exited with {code}"
    return json.loads(text, parse_constant=refuse)


def flags(command=""):
    """Return, for a command and those under it, the choices or "value" or "switch" of each flag."""
    code, text = run(f"{command} --help")
    assert code == 0, f"tasksim {command} --help exited with {code}"
    own = {}
    for entry in re.findall(r"^  (-\S+(?: \S+)*)", text, re.MULTILINE):
        choices = re.search(r" \{(.+?)\}", entry)
        takes = "switch" if entry.split()[-1].startswith("-") else "value"
        for flag in re.findall(r"(?:^|, )(--?[\w-]+)", entry):
            own[flag] = choices[1].split(",") if choices else takes
    found = {f"tasksim {command}".strip(): own}
    for listing in re.findall(r"^  [A-Z]+\n((?: {4}.*\n)+)", text, re.MULTILINE):
        for name in re.findall(r"^ {4}(\w[\w-]*)", listing, re.MULTILINE):
            found |= flags(f"{command} {name}".strip())
    return found


def changed_flags(old, new):
    """Return a line for each flag that is gone, or that refuses what it took."""
    lines = []
    for command, options in old.items():
        for flag, was in options.items():
            now = new.get(command, {}).get(flag, "gone")
            wider = isinstance(was, list) and (now == "value" or set(was) <= set(now))
            if now != was and not wider:
                lines.append(f"{command} {flag} was {was} and is {now}")
    return lines
