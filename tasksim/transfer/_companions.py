"""What the page, the command and the report add to a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tasksim._base import ProgressOption, distinct_notes, listing, stages
from tasksim.similarity import (
    RecoveredSources,
    SimilarityMatrix,
    recover_sources,
    similarity_matrix,
)
from tasksim.transfer._result import Comparison
from tasksim.transfer._wording import chance


def describe_model(result: Comparison, names: Sequence[str]) -> str:
    """Say which model predicts, and what error to expect of it if that is known."""
    found, target, units = result.recommendation, result.tasks[0].name, result._study.units
    if not names and not result.measured:
        return f"{target} has too few labels to learn from alone. Choose a source."
    which = f"with {listing(names, quoted=False)}" if names else f"of {target} alone"
    model = f"The model {which}"
    if set(names) == set(found.sources):
        model = "The recommended model"
        error, low, high = found.error, found.error_low, found.error_high
    elif len(names) > 1 or not result.measured:
        return f"{model} is not the recommended one, and has no estimate of its error."
    else:
        error, low, high = result.expected_errors.T[names[0] if names else target]
    finer = 0 if found.error_alone is None else units.finer(found.error_alone, found.error)
    figure = units.error(error, finer) + units.interval(low, high)
    caveat = "" if result.measured else f", if {target} is like its sources"
    return f"{model} has an expected {result.error_name} of {figure}{caveat}."


def source_figures(result: Comparison) -> pd.DataFrame:
    """Write each measured source's expected error, chance of a gain and similarity."""
    rows, errors = {}, result.expected_errors.map(result.format_error)
    for name, alike in result.similarities.items():
        rows[name] = (
            "{} ({} to {})".format(*errors.loc[name]),
            chance(result.details["probability"][name]),
            alike.brief,
        )
    columns = [f"Expected {result.error_name}", "Chance of a gain", "Similarity"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def all_pairs(
    result: Comparison, *, n_jobs: int | None = None, progress: ProgressOption = None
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


def recover_comparison(result: Comparison, progress: ProgressOption = None) -> RecoveredSources:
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


def comparison_script(tasks: str, use: list[str] | None, **options: object) -> str:
    """Return Python that compares ``target`` with the rest of the expression ``tasks``."""
    given = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return (
        f"sources = [task for task in {tasks} if task is not target]\n"
        f"result = tasksim.compare(target, sources, {given})\n"
        "print(result.headline, result.advice)\n"
        "print(result.table.to_string())\n"
        "print(result.baselines.to_string())\n"
        f"model = result.model({'' if use is None else use})\n"
        "# model.predict(tasks.read_rows('new_rows.csv', target=target)) predicts new rows"
    )
