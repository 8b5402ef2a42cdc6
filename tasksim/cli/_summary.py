"""The text that ``tasksim compare`` prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tasksim._base import printable
from tasksim.cli._output import wrapped

if TYPE_CHECKING:
    from tasksim.transfer import Comparison

_LEGEND = """\
advice      whether to use it beside the other sources
gain        the chance that this one source lowers the error
similarity  0 is unrelated rules, and 1 is the same rule
ets         the paper's ETS, and in brackets what shuffled source labels score"""


def comparison_summary(result: Comparison, baselines: bool) -> str:
    """Return the answer, any warnings, each source by itself, and the plain models if wanted."""
    lines = [wrapped("Warning: " + warning) for warning in result.warnings]
    blocks = ["\n".join([printable(result.headline), *lines, wrapped(result.advice)])]
    if result.measured:
        blocks += [_sources(result), _LEGEND]
        blocks.append(_baselines(result) if baselines else "--baselines adds plain models' errors.")
    return "\n\n".join(blocks)


def _sources(result: Comparison) -> str:
    from tasksim.transfer import source_figures

    target, figures = result.tasks[0], source_figures(result)
    rows = [["source", "advice", f"expected {result.error_name}", "gain", "similarity", "ets"]]
    for (name, row), (_, table) in zip(figures.iterrows(), result.table.iterrows(), strict=True):
        ets = f"{table['ets']:.3f} ({table['ets_chance']:.3f})"
        advice = "use" if name in result.recommendation.sources else "leave out"
        rows.append([str(name), advice, *row, ets])
    title = f"Each source by itself, for {printable(target.name)} ({len(target):,} rows)"
    return f"{title}, with 90% intervals:\n{_aligned(rows)}"


def _baselines(result: Comparison) -> str:
    rows = [
        [str(name), result.format_error(error), f"{score:z.2f}"]
        for name, error, score in result.baselines.itertuples()
    ]
    titles = ["on the held-out rows", f"measured {result.error_name}", result.score_name]
    return _aligned([titles, *rows])


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
