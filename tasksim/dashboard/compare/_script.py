"""The Python that gives the open tab's numbers."""

from __future__ import annotations

from tasksim._tasks import Task
from tasksim.dashboard.compare._alike import chosen_columns
from tasksim.dashboard.compare._predict import chosen_sources
from tasksim.dashboard.compare._settings import BALANCED, Choices
from tasksim.dashboard.compare._work import Work


def script(work: Work, source: Task, choices: Choices) -> str:
    """Return a script that reads the tasks, and computes and prints what the open tab shows."""
    tab, seed = work.link["tab"], f"seed={work.link['seed']}"
    rule = "" if work.rule is None else f"rule={work.rule!r}, "
    pair = f"source = tasks.named({source.name!r})"
    if tab == "alike":
        columns = chosen_columns(work, source, choices)
        across = f"columns={list(columns)!r}, " if columns else ""
        rows = f"max_rows={work.all_rows}, "
        lines = [
            pair,
            f"cells = tasksim.similarity.cell_plane(target, source, {across}{rule}{seed})",
            "print(cells.to_frame().to_string())  # cells.plot() draws the picture",
        ]
        if len(work.chosen.learnable) > 1:
            lines += [
                f"found = tasksim.similarity_matrix({_tasks(work)}, {rule}{rows}{seed})",
                "print(found.headline)  # found.plot(kind='similarity') draws the heatmap",
                "print(found.similarity.round(2).to_string())",
            ]
    elif tab == "differs":
        lines = [
            pair,
            f"found = tasksim.differences(target, source, max_rows={work.contrasted_rows}, {seed})",
            "print(found.headline)  # found.plot() draws the pictures",
            "print(found.to_frame().to_string())",
        ]
    else:
        lines = _comparison(work)
    if tab == "predict":
        names = chosen_sources(work, choices)
        lines += [
            f"model = result.model({'' if names is None else names})",
            "# model.predict(tasks.read_rows('new_rows.csv', target=target)) predicts new rows",
        ]
    return _opening(work) + "\n".join(lines) + "\n"


def report_script(work: Work) -> str:
    """Return the script of the comparison, whichever tab is open."""
    return _opening(work) + "\n".join(_comparison(work)) + "\n"


def _opening(work: Work) -> str:
    return f"import tasksim\n\n{work.chosen.code}\ntarget = tasks.named({work.target.name!r})\n"


def _tasks(work: Work) -> str:
    """Return an expression for the tasks that have something to learn from."""
    unusable = [task.name for task in work.chosen.tasks if task not in work.chosen.learnable]
    return f"[task for task in tasks if task.name not in {unusable!r}]" if unusable else "tasks"


def _comparison(work: Work) -> list[str]:
    link, balanced = work.link, BALANCED[work.link["balanced"]]
    options = "" if work.rule is None else f"rule={work.rule!r}, "
    options += "" if balanced is None else f"balanced={balanced}, "
    options += f"max_rows={link['max_rows']}, seed={link['seed']}"
    return [
        f"sources = [task for task in {_tasks(work)} if task is not target]",
        f"result = tasksim.compare(target, sources, {options})",
        "print(result.headline, result.advice)",
        "print(result.table.to_string())",
        "print(result.baselines.to_string())",
    ]
