"""A comparison as plain text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from tasksim._base import as_flag, printable, worded
from tasksim.transfer import Comparison

_WIDTH = 88
_LEGEND = """\
alone, with  cross-validated {error} without and with this one source
gain         the fall to expect on new rows, which is steadier than their difference
similarity   0 is random cells, 1 is perfect, and {target} scores {yardstick:z.2f} against itself
ets, chance  the paper's ETS, and what shuffled source labels score"""


def comparison_summary(result: Comparison, baselines: bool) -> str:
    """Return the answer, any warnings, the plain models if wanted, and each source by itself."""
    paragraphs = [f"Warning: {worded(warning, as_flag)}" for warning in result.warnings]
    lines = [_wrapped(text) for text in (*paragraphs, result.advice)]
    blocks = ["\n".join([printable(result.headline), *lines])]
    if result.measured:
        blocks.append(_baselines(result) if baselines else "--baselines adds plain models' errors.")
        blocks += _sources(result)
    return "\n\n".join(blocks)


def _baselines(result: Comparison) -> str:
    rows = [
        [str(name), result.format_error(error, 1), f"{score:z.2f}"]
        for name, error, score in result.baselines.itertuples()
    ]
    return _aligned([["on the same folds", result.error_name, result.score_name], *rows])


def _sources(result: Comparison) -> list[str]:
    target, error = result.tasks[0], result.format_error
    rows = [["source", "verdict", "alone", "with", "gain", "similarity", "ets", "chance"]]
    for name, row in result.to_frame().iterrows():
        interval = row[["similarity", "similarity_low", "similarity_high"]]
        rows.append(
            [
                str(name),
                row["verdict"],
                *(error(row[key], 1) for key in ("error_alone", "error_with", "expected_gain")),
                "{:z.2f} ({:z.2f} to {:z.2f})".format(*interval),
                f"{row['ets']:.3f}",
                f"{row['ets_chance']:.3f}",
            ]
        )
    name = printable(target.name)
    return [
        f"Each source by itself, for {name} ({len(target):,} rows):\n{_aligned(rows)}",
        _LEGEND.format(error=result.error_name, target=name, yardstick=result.self_similarity),
    ]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
