"""What the page, the command and the report add to a comparison."""

from __future__ import annotations

from typing import Any

import pandas as pd

from tasksim._base import Progress, distinct_notes, stages
from tasksim.similarity import RecoveredSources, RuleMatrix, recover_sources, similarity_matrix
from tasksim.transfer._result import Comparison


def all_pairs(
    result: Comparison, *, n_jobs: int | None = None, progress: Progress | None = None
) -> tuple[RuleMatrix, pd.DataFrame] | None:
    """Return similarity and ETS for all pairs of the tasks that have labels, if two have."""
    tasks = result.tasks if result.measured else result.tasks[1:]
    if len(tasks) < 2:
        return None
    first, second = stages(progress, 1, 1)
    rows = result._study.max_rows
    found = similarity_matrix(
        tasks, result.rule, n_jobs, max_rows=rows, seed=result.seed, progress=first
    )
    return found.measure_rules(second), found.ets


def recover_comparison(result: Comparison, progress: Progress | None = None) -> RecoveredSources:
    """Return the recovered TS and ATS of each source, in the order of the ranking."""
    names, tasks = result.table.index.tolist(), {task.name: task for task in result.tasks}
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


def comparison_script(result: Comparison, read: str, rule: str | None) -> str:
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
        "model = result.model()  # model.predict(new_rows) predicts the target's outcome\n"
    )
