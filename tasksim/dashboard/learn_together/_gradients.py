"""The tab on gradient bargaining."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st

from tasksim._base import Floats, to_csv, tracked
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together import _tasks as tasks
from tasksim.dashboard.learn_together._tasks import TaskSplit
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.multitask import (
    AGGREGATORS,
    STARTS,
    STEPS,
    NetworkGains,
    aggregate,
    arrived,
    descend,
    network_gains,
    pareto_front,
)
from tasksim.plots import arrows, paths

_VIEWS = {"arrows": "Two gradients", "paths": "Two losses", "network": "Shared network"}
_NETWORK = "Networks with a shared trunk, and alone"
#: Training costs about so much for each task, and a second for so many rows × columns.
_SECONDS_A_TASK = 0.17
_CELLS_A_SECOND = 80_000
_SECONDS_A_DESCENT = 0.25
_MEANINGS = {
    "nash": "Nash maximises the product of the tasks' gains, so a long gradient has no more say.",
    "mean": "The mean is ordinary training: the longer gradient has more say.",
    "mgda": "MGDA takes the shortest mixture of the gradients, which favours the shorter one.",
    "pcgrad": "PCGrad strips from each gradient what opposes another, and adds them up.",
    "cagrad": "CAGrad stays near the mean, and leans towards the task that gains least.",
    "upgrad": "UPGrad turns each gradient until it harms no task, and averages them.",
}
_METHODS = {
    "nash": "Nash bargaining",
    "mean": "Plain mean",
    "mgda": "Shortest mix (MGDA)",
    "pcgrad": "Cut conflicts (PCGrad)",
    "cagrad": "Help the last (CAGrad)",
    "upgrad": "Harm none (UPGrad)",
}
_RIVALS = {"first": "Loss 1 alone", "second": "Loss 2 alone"}
_TRUNKS = {"shared": "One for all tasks", "similarity": "One for each similar group"}


def main_control(link: Link) -> None:
    """Show the choice of view and method, and that view's settings."""
    view = link[tasks.view_setting(link)]
    shell.pick_option(link, tasks.view_setting(link), "Show", _VIEWS)
    shell.pick_option(link, "gradients.method", "Combine gradients by", _METHODS)
    if view == "arrows":
        shell.pick_number(link, "gradients.angle", "Angle between them", 5, format="%d°")
        shell.pick_number(
            link, "gradients.length", "Task 2's length (task 1's is 1)", 0.1, format="%.1f"
        )
    elif view == "paths":
        shell.pick_option(link, "gradients.rival", "Beside", _METHODS | _RIVALS)
    else:
        shell.pick_option(link, "gradients.trunks", "Hidden layer", _TRUNKS)


def controls(link: Link) -> None:
    """Show the choice of tasks, in the one view that learns any."""
    if link[tasks.view_setting(link)] == "network":
        tasks.pick_tasks(link)
    else:
        st.caption("This view uses no tables. “Shared network” learns your own.")


def show(link: Link) -> Code | None:
    """Show how gradients are combined: in one step, along a path, and in a network."""
    view, method = link[tasks.view_setting(link)], link["gradients.method"]
    if view == "arrows":
        st.caption("Two tasks share their weights, and each wants a step along its own arrow.")
        return _arrows(method, link["gradients.angle"], link["gradients.length"])
    if view == "paths":
        st.caption("Two tasks share two weights, and one task's loss is ten times the other's.")
        return _paths(method, link["gradients.rival"])
    split = tasks.usable_split(link)
    return None if split is None else _network(split, method, link["gradients.trunks"])


def _arrows(method: str, angle: int, length: float) -> Code:
    turns = np.radians([90 + angle / 2, 90 - angle / 2])
    units = np.column_stack([np.cos(turns), np.sin(turns)])
    gradients = units * [[1], [length]]
    directions = {name: aggregate(gradients, key).direction for key, name in AGGREGATORS.items()}
    steps = np.array(list(directions.values()))
    sizes = np.linalg.norm(steps, axis=1, keepdims=True)
    shares = np.divide(steps @ units.T, sizes, out=np.zeros_like(steps), where=sizes > 1e-9)
    table = pd.DataFrame(shares, pd.Index(directions, name="Method"), ["Task 1", "Task 2"])
    if not length:
        table = table.drop(columns="Task 2")

    name = AGGREGATORS[method]
    progress = {task: _percent(table[task][name]) for task in table}
    shared = " and ".join(
        f"**{share}** for {str(task).lower()}" for task, share in progress.items()
    )
    sentence = f"Of the progress that a task would make alone, {name} keeps {shared}."
    if not directions[name].round(9).any():
        sentence = f"No step lowers both losses, so {name} stays put."
    st.markdown(sentence)
    shell.chart(
        arrows(gradients, {name: directions[name], "Mean": directions["Mean"]}),
        "gradients",
        alt=f"Two gradients {angle}° apart. {sentence.replace('*', '')}",
        title=f"{name} on two gradients {angle}° apart",
        numbers={f"{task}'s progress": share for task, share in progress.items()},
    )
    st.caption(
        f"{_MEANINGS[method]} A step inside the wedge helps both tasks; outside it, one task's "
        "progress is negative. Change task 2's length, and the mean swings in and out."
    )
    with st.expander("Every method's progress"):
        st.table(table.map(_percent))
        table[["x", "y"]] = steps
        shell.downloads(
            {"Download the directions (CSV)": ("directions.csv", lambda: to_csv(table))}
        )
    return (
        f"from tasksim import multitask\n\ngradients = {gradients.round(6).tolist()}\n"
        f"print(multitask.aggregate(gradients, {method!r}).direction)"
    )


def _percent(share: float) -> str:
    return f"{share:z.0%}".replace("-", "−")


def _paths(method: str, rival: str) -> Code:
    names = AGGREGATORS | _RIVALS
    routes = {key: _descents(key) for key in (method, rival)}
    front = pareto_front()
    arrivals = {key: [arrived(route, front) for route in routes[key]] for key in routes}
    counts = {names[key]: f"{sum(arrivals[key])} of {len(STARTS)}" for key in routes}
    said = ", and ".join(f"from **{count}** starts with {name}" for name, count in counts.items())
    st.markdown(f"The descent reaches the best trade-offs {said}.")
    for column, key in zip(st.columns(2), routes, strict=False):
        with column:
            shell.chart(
                paths(routes[key], arrivals[key], front, names[key]),
                f"paths_{key}",
                alt=f"{names[key]} reaches the front from {counts[names[key]]} starts.",
                title="Descending two losses at once",
                numbers={f"{names[key]} reaches the front:": counts[names[key]]},
            )
    st.caption(
        f"{_MEANINGS[method]} On the green front, neither loss can fall unless the other rises. "
        f"Each path takes {STEPS:,} steps from a ring, and a cross marks one that is stranded."
    )
    frames = [
        pd.DataFrame(route, columns=["x", "y", "loss_1", "loss_2"]).assign(
            method=names[key], start=start, step=np.linspace(0, STEPS, len(route), dtype=int)
        )
        for key, found in routes.items()
        for start, route in enumerate(found, 1)
    ]
    table = "paths.csv", lambda: to_csv(pd.concat(frames), index=False)
    shell.downloads({"Download the paths (CSV)": table})
    return (
        f"from tasksim import multitask\n\nfor method in {list(routes)}:\n"
        f"    for start in {list(STARTS)}:\n"
        "        x, y, loss_1, loss_2 = multitask.descend(method, start)[-1]\n"
        "        print(method, start, loss_1, loss_2)"
    )


def _descents(method: str) -> list[Floats]:
    return Computation(
        "descents",
        method,
        lambda progress: [descend(method, start) for start in tracked(STARTS, progress)],
        label="Descending from five starts",
        seconds=_SECONDS_A_DESCENT * len(STARTS),
        shared=True,
        keep=len(AGGREGATORS) + len(_RIVALS),
    ).run_now()


def _network(split: TaskSplit, method: str, structure: str) -> Code | None:
    grouped, cells = structure == "similarity", split.rows * split.train[0].X.shape[1]
    prior = split.prior() if grouped else None
    if grouped and prior is None:
        return None
    result = split.run(
        "gradients",
        (method, structure),
        lambda advance: network_gains(
            split.train,
            split.test,
            seed=split.seed,
            progress=advance,
            method=method,
            structure=structure,
            prior=prior,
        ),
        label="Training together, then alone",
        seconds=_SECONDS_A_TASK * len(split.tasks) + cells / _CELLS_A_SECOND,
        button="Train the networks",
    )
    if result is None:
        return None
    notes = () if prior is None else prior.notes
    gains.show_gains(result, split, "gradients", _NETWORK, lambda: _explain(result, split), notes)
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        f"result = multitask.network_gains(\n    train, test, method={method!r}, "
        f"structure={structure!r}, prior={'prior' if grouped else None}, seed={split.seed}\n)\n"
        "print(result.table)"
    )


def _explain(result: NetworkGains, split: TaskSplit) -> None:
    groups = shell.literal("; ".join(" + ".join(group) for group in result.groups))
    st.markdown(
        "Tasks share a hidden layer, the *trunk*, and each has its own output layer. At each step "
        "every task computes a gradient for the trunk, and the method makes one direction of "
        f"them. {_MEANINGS[result.method]} *Alone* gives each task its own trunk. Trunks: {groups}."
    )
    left, right = st.columns(2)
    with left:
        gains.similarity_chart(split, _NETWORK)
    with right:
        gains.matrix_chart(result.cosines, "Agreement of gradients", "cosines", split, _NETWORK)
        st.caption("1 pulls the trunk the same way, and −1 the opposite way.")
