"""What the page, the command and the report add to a comparison."""

from __future__ import annotations

from typing import Any

import pandas as pd

from tasksim._base import Progress, distinct_notes, stages
from tasksim.similarity import (
    RecoveredSources,
    SimilarityMatrix,
    recover_sources,
    similarity_matrix,
)
from tasksim.transfer._result import Comparison
from tasksim.transfer._wording import chance


def error_words(result: Comparison, error: float, low: float | None, high: float | None) -> str:
    """Write an error with its interval, as the headline does."""
    return result.format_error(error) + result._study.units.interval(low, high)


def source_figures(result: Comparison) -> pd.DataFrame:
    """Write each measured source's expected error, chance of a gain and similarity."""
    rows, errors = {}, result.expected_errors.map(result.format_error)
    for name, alike in result.similarities.items():
        similarity = f"{alike.value:.2f} ({alike.low:.2f} to {alike.high:.2f})"
        rows[name] = (
            "{} ({} to {})".format(*errors.loc[name]),
            chance(result.details["probability"][name]),
            "cannot tell" if alike.cannot_tell else similarity,
        )
    columns = [f"Expected {result.error_name}", "Chance of a gain", "Similarity"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def all_pairs(
    result: Comparison, *, n_jobs: int | None = None, progress: Progress | None = None
) -> SimilarityMatrix | None:
    """Return similarity and ETS for all pairs of the tasks that have labels, if two have."""
    tasks = result.whole_tasks[0 if result.measured else 1 :]
    if len(tasks) < 2:
        return None
    first, second = stages(progress, 1, 1)
    rows = result._study.max_rows
    found = similarity_matrix(
        tasks, result.rule, n_jobs, max_rows=rows, seed=result.seed, progress=first
    )
    found.measure_rules(second)
    return found


def recover_comparison(result: Comparison, progress: Progress | None = None) -> RecoveredSources:
    """Return the recovered TS and ATS of each source, in the order of the ranking."""
    names, tasks = result.details.index.tolist(), {task.name: task for task in result.tasks}
    if not result.measured:
        return RecoveredSources({}, dict.fromkeys(names, "The target has too few labels."))
    sources = [tasks[name] for name in names]
    return recover_sources(result.tasks[0], sources, seed=result.seed, progress=progress)


def comparison_fields(result: Comparison, recovered: RecoveredSources | None) -> dict[str, Any]:
    """Return the comparison's dictionary, with the recovered similarities that are reliable."""
    fields = result.to_dict()
    for source in fields["sources"]:
        source["recovered"] = None if recovered is None else recovered.entry(source["name"])
    if recovered is not None:
        fields["notes"] = list(distinct_notes([*fields["notes"], *recovered.notes]))
    return fields


def comparison_script(
    result: Comparison, read: str, rule: str | None, use: list[str] | None
) -> str:
    """Return a script that gives these numbers; ``read`` is a statement that sets ``tasks``."""
    options = f"rule={rule!r}, " * (rule is not None)
    options += f"balanced={result.balanced}, " * (result.outcome == "class")
    options += f"max_rows={result._study.max_rows}, seed={result.seed}"
    return (
        f"import tasksim\n\n{read}\n"
        f"target = tasks.named({result.tasks[0].name!r})\n"
        "sources = [task for task in tasks if task is not target]\n"
        f"result = tasksim.compare(\n    target, sources, {options}\n)\n"
        "print(result.headline, result.advice)\n"
        "print(result.table.to_string())\n"
        "print(result.baselines.to_string())\n"
        f"model = result.model({'' if use is None else use})  # model.predict(new_rows) predicts\n"
    )
