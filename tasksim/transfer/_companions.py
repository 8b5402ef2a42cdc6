"""What the page, the command and the report add to a comparison."""

from __future__ import annotations

from typing import Any

import pandas as pd

from tasksim._utils.progress import stages
from tasksim._utils.types import Progress
from tasksim.similarity import RecoveredSources, recover_sources, similarity_matrix
from tasksim.transfer._result import Comparison


def all_pairs(
    result: Comparison, *, n_jobs: int | None = None, progress: Progress | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return chance-corrected similarity and ETS for all pairs of the tasks."""
    study, (first, second) = result._study, stages(progress, 1, 1)
    corrected = result.matrix(n_jobs=n_jobs, progress=first)
    raw = similarity_matrix(study.tasks, study.rule, n_jobs, seed=study.plan.seed, progress=second)
    return corrected, raw.ets


def recover_comparison(result: Comparison, progress: Progress | None = None) -> RecoveredSources:
    """Return the recovered TS and ATS of each source, in the order of the ranking."""
    study, names = result._study, result.table.index.tolist()
    sources = [study.sources[name] for name in names]
    return recover_sources(
        study.target, sources, names=names, seed=study.plan.seed, progress=progress
    )


def comparison_fields(result: Comparison, recovered: RecoveredSources) -> dict[str, Any]:
    """Return the comparison's dictionary, with the recovered similarities that are reliable."""
    fields = result.to_dict()
    for source in fields["sources"]:
        source["recovered"] = recovered.entry(source["name"])
    fields["notes"] += recovered.notes
    return fields


def comparison_script(result: Comparison, read: str, rule: str | None) -> str:
    """Return a script that gives these numbers; ``read`` is a statement that sets ``tasks``."""
    study = result._study
    options = f"rule={rule!r}, " * (rule is not None)
    options += f"balanced={study.plan.balanced}, max_rows={study.max_rows}, seed={study.plan.seed}"
    return (
        f"import tasksim\n\n{read}\n"
        f"target = tasks.named({study.target.name!r})\n"
        "sources = [task for task in tasks if task is not target]\n"
        f"result = tasksim.compare(\n    target, sources, {options}\n)\n"
        "print(result.headline, result.advice)\n"
        "print(result.table.to_string())\n"
        "model = result.model()  # model.predict(new_rows) gives the target's labels\n"
    )
