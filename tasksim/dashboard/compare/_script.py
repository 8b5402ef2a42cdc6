"""The Python that gives the open tab's numbers."""

from __future__ import annotations

from collections.abc import Collection

from tasksim._tasks import Task
from tasksim.dashboard.compare._alike import chosen_columns
from tasksim.dashboard.compare._predict import chosen_sources
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.transfer import comparison_script


def script(work: Work, source: Task, choices: Choices, tabs: Collection[str]) -> str:
    """Return a script that reads the tasks, and computes and prints what these tabs show."""
    lines = ["import tasksim", "", work.chosen.code, f"target = tasks.named({work.target.name!r})"]
    if "alike" in tabs or "differs" in tabs:
        lines.append(f"source = tasks.named({source.name!r})")
    if "alike" in tabs:
        lines += _likeness(work, source, choices)
    if "differs" in tabs:
        options = f"max_rows={work.contrasted_rows}, seed={work.link['seed']}"
        lines += [
            f"changes = tasksim.differences(target, source, {options})",
            "print(changes.headline)  # changes.plot() draws the pictures",
            "print(changes.to_frame().to_string())",
        ]
    if "help" in tabs or "predict" in tabs:
        lines.append(comparison_script(_tasks(work), chosen_sources(work, choices), **work.options))
    return "\n".join(lines) + "\n"


def _likeness(work: Work, source: Task, choices: Choices) -> list[str]:
    learnable, lines = work.chosen.learnable, []
    options = f"rule={work.link['rule']!r}, seed={work.link['seed']}"
    if len(learnable) > 1:
        rows = f"max_rows={work.link['max_rows']}"
        lines += [
            f"found = tasksim.similarity_matrix({_tasks(work)}, {rows}, {options})",
            "print(found.headline)  # found.plot(kind='similarity') draws the heatmap",
            "print(found.similarity.round(2).to_string())  # targets are in rows",
        ]
    if source in learnable:
        columns = chosen_columns(work, source, choices)
        across = f"columns={list(columns)!r}, " if columns else ""
        lines += [
            f"cells = tasksim.similarity.cell_plane(target, source, {across}{options})",
            "print(cells.to_frame().to_string())  # cells.plot() draws the picture",
        ]
    return lines


def _tasks(work: Work) -> str:
    """Return an expression for the tasks that have something to learn from."""
    unusable = [task.name for task in work.chosen.tasks if task not in work.chosen.learnable]
    return f"[task for task in tasks if task.name not in {unusable!r}]" if unusable else "tasks"
