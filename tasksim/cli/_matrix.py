"""``tasksim matrix``: which tasks follow one rule, and the similarity and ETS of all pairs."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from tasksim._base import printable, shorten
from tasksim.cli._options import (
    Commands,
    add_rule_option,
    add_run_options,
    add_task_options,
    several_tasks_from,
)
from tasksim.cli._output import print_json, print_notes, progress_bar, wrapped

if TYPE_CHECKING:
    import pandas as pd

    from tasksim.similarity import SimilarityMatrix

_EXAMPLES = """examples:
  tasksim matrix red.csv white.csv --label quality --cut 5
  tasksim matrix clinics.csv --by clinic --label outcome
  tasksim matrix survey.csv --label smokes,drinks,runs"""
_WIDEST = 100
#: Up to this many tasks get tables of numbers, and up to this many a picture made of digits.
_MOST_TABLED = 10
_MOST_PICTURED = 70
_LONGEST_NAME = 25


def register(commands: Commands) -> None:
    """Add the subcommand."""
    parser = commands.add_parser(
        "matrix",
        help="which tasks follow one rule, and the similarity and ETS of all pairs",
        description="Say which tasks follow one rule, and print every pair's similarity and ETS.\n"
        "To learn which source helps, use 'tasksim compare'.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="a task each, or one with --by")
    add_task_options(parser)
    add_rule_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Print the matrix."""
    from tasksim.rules import as_rule
    from tasksim.similarity import similarity_matrix

    rule, tasks = as_rule(args.rule), several_tasks_from(args)
    with progress_bar("Fitting tasks") as advance:
        result = similarity_matrix(tasks, rule, args.n_jobs, seed=args.seed, progress=advance)
    with progress_bar("Comparing pairs") as advance:
        found = result.measure_rules(advance)
    print_notes([*found.warnings, *result.notes, *found.notes])
    if args.json:
        print_json(result.to_dict())
    else:
        print("\n\n".join(_paragraphs(result)))


def _paragraphs(result: SimilarityMatrix) -> list[str]:
    from tasksim.similarity import CELLS_OR_RULE, SIMILARITY_CAPTION

    found = result.measure_rules()
    order, paragraphs = found.order, [wrapped(result.headline)]
    value, ets = result.similarity.loc[order, order], result.ets.loc[order, order]
    unknown = found.frame("cannot_tell", False).loc[order, order]
    key = f"{SIMILARITY_CAPTION} ? is 'cannot tell'. --json has every value and its interval."
    if len(order) <= _MOST_TABLED:
        return [
            *paragraphs,
            "Similarity, with targets in rows and sources in columns",
            _table(value.map("{:.2f}".format).mask(unknown, "?")),
            wrapped(key),
            "ETS",
            _table(ets.map("{:.3f}".format)),
            wrapped(f"{CELLS_OR_RULE} Chance alone can make ETS high."),
        ]
    if len(order) > _MOST_PICTURED:
        lists = [wrapped(", ".join(names), f"{title}: ") for title, names in found.sections.items()]
        return [*paragraphs, *lists, "--json has the similarity and ETS of every pair."]
    digits = (value * 10).clip(upper=9).astype(int).astype(str).mask(unknown, "?")
    sections = found.sections.values()
    labels = {name: printable(shorten(name, _LONGEST_NAME, keep_end=True)) for name in order}
    width = max(map(len, labels.values()))

    def line(name: str) -> str:
        blocks = ("".join(digits.T[name][sources]) for sources in sections)
        return f"{labels[name]:<{width}}  {' '.join(blocks)}"

    blocks = ["\n".join([title, *map(line, names)]) for title, names in found.sections.items()]
    reading = "Each digit is a similarity in tenths. Sources run across in the order of the rows."
    return [*paragraphs, *blocks, wrapped(f"{reading} {key}")]


def _table(texts: pd.DataFrame) -> str:
    """Lay out a matrix for a terminal, numbering the columns if their names would not fit."""
    rows = columns = [printable(name) for name in texts.index]
    longest = max(map(len, rows))
    if longest > 5 and longest + sum(max(len(name), 5) + 2 for name in rows) > _WIDEST:
        columns = [f"[{k + 1}]" for k in range(len(rows))]
        rows = [f"{number} {name}" for number, name in zip(columns, rows, strict=True)]
    return texts.set_axis(rows).set_axis(columns, axis=1).to_string()
