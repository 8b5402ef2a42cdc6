"""The tab on gradient bargaining."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st

from tasksim._base import Floats, to_csv, tracked
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together._tasks import TaskSplit, usable_split
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.multitask import (
    AGGREGATORS,
    STARTS,
    STEPS,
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
_RIVALS = {"first": "Loss 1 alone", "second": "Loss 2 alone"}
_TRUNKS = {"shared": "One for all", "similarity": "By similarity"}


def _view_name(link: Link) -> str:
    return "gradients.own_view" if link["uploads"] else "gradients.view"


def main_control(link: Link) -> None:
    """Show the choice of view and method, and that view's settings."""
    view = link[_view_name(link)]
    shell.pick_option(link, _view_name(link), "Show", _VIEWS)
    shell.pick_option(link, "gradients.method", "Method", AGGREGATORS)
    if view == "arrows":
        shell.pick_number(link, "gradients.angle", "Angle between them", 5, format="%d°")
        shell.pick_number(
            link, "gradients.length", "Task 2's length (task 1's is 1)", 0.1, format="%.1f"
        )
    elif view == "paths":
        shell.pick_option(link, "gradients.rival", "Beside", AGGREGATORS | _RIVALS)
    else:
        shell.pick_option(link, "gradients.trunks", "Trunks", _TRUNKS)


def controls(link: Link) -> None:
    """Show nothing, since all this tab's settings are main controls."""


def show(link: Link) -> Code | None:
    """Show how gradients are combined: in one step, along a path, and in a network."""
    view, method = link[_view_name(link)], link["gradients.method"]
    if view == "arrows":
        st.caption(f"Two made-up gradients; this view uses no tables. {_MEANINGS[method]}")
        return _arrows(method, link["gradients.angle"], link["gradients.length"])
    if view == "paths":
        st.caption(f"Two built-in losses; this view uses no tables. {_MEANINGS[method]}")
        return _paths(method, link["gradients.rival"])
    split = usable_split(link)
    return None if split is None else _network(split, method, link["gradients.trunks"])


def _arrows(method: str, angle: int, length: float) -> Code:
    numbers, beside = st.columns([2, 3], gap="large")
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
    progress = {f"{task}'s progress": _percent(table[task][name]) for task in table}
    with numbers.container(horizontal=True):
        for label, value in progress.items():
            st.metric(label, value)
    numbers.caption(
        "Alone, a task would step along its own gradient: that is 100%. Below zero its loss rises."
        if directions[name].round(9).any()
        else "No step lowers both losses, so this method stays put: the point is Pareto-stationary."
    )
    numbers.caption(
        "A step inside the wedge helps both tasks. Change task 2's length: the mean swings in and "
        "out of it" + (", and Nash stays." if method == "nash" else ".")
    )
    with beside:
        said = " and ".join(f"{label} is {value}" for label, value in progress.items())
        shell.chart(
            arrows(gradients, {name: directions[name], "Mean": directions["Mean"]}),
            "gradients",
            alt=f"Two gradients {angle}° apart, and the step of {name}. {said}.",
            title=f"{name} on two gradients {angle}° apart",
            numbers=progress,
        )
    with st.expander("Every method's progress"):
        st.table(table.map(_percent))
    table[["x", "y"]] = steps
    shell.downloads({"Download the directions (CSV)": ("directions.csv", lambda: to_csv(table))})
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
    numbers = st.container(horizontal=True, vertical_alignment="center", key="headline")
    for column, (key, found) in zip(st.columns(2), routes.items(), strict=False):
        arrivals = [arrived(route, front) for route in found]
        label, value = f"{names[key]} reaches the front", f"{sum(arrivals)} of {len(found)}"
        numbers.metric(label, value, width="content")
        with column:
            shell.chart(
                paths(found, arrivals, front, names[key]),
                f"paths_{key}",
                alt=f"Paths over two losses. {label} from {value} starts.",
                title="Descending two losses at once",
                numbers={f"{label}:": value},
            )
    numbers.markdown(
        "On the Pareto front, neither loss can fall unless the other rises.", width="stretch"
    )
    st.caption(
        f"Each path is {STEPS:,} steps of Adam from a ring; a cross marks one that is stranded. "
        "Grey lines are contours of the two losses' sum. Loss 2 is ten times the size of loss 1."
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
    gains.name_tasks(split)
    prior = split.prior()
    if prior is None:
        return None
    grouped, cells = structure == "similarity", split.rows * split.train[0].X.shape[1]
    work = split.computation(
        "gradients",
        (method, structure),
        lambda advance: network_gains(
            split.train,
            split.test,
            seed=split.seed,
            progress=advance,
            method=method,
            structure=structure,
            prior=prior if grouped else None,
        ),
        label="Training together, then alone",
        seconds=_SECONDS_A_TASK * len(split.tasks) + cells / _CELLS_A_SECOND,
        button="Train the networks",
    )
    done = gains.run_beside_similarity(work, split, prior, _NETWORK)
    if done is None:
        return None
    result, middle, right = done
    with middle:
        gains.matrix_chart(result.cosines, "Agreement of gradients", "cosines", split, _NETWORK)
        st.caption(
            "The mean cosine between two tasks' gradients: 1 pulls the trunk the same way, and "
            "−1 the opposite way. Tasks on different trunks are left blank."
        )
    with right:
        gains.gains_chart(result, split, _NETWORK)
    if grouped:
        groups = "; ".join(" + ".join(group) for group in result.groups)
        st.caption(f"**Trunks:** {shell.literal(groups)}")
    how = (
        "The tasks share a hidden layer, the *trunk*, and each has its own output layer, its "
        "*head*. At each step every task computes a gradient for the trunk, and the method makes "
        f"one direction of them. {_MEANINGS[method]} *Alone* gives each task a trunk of its own."
    )
    gains.details(result, split, prior, "gradients", how)
    return split.script(
        f"prior = multitask.similarity_prior(train, seed={split.seed})\n"
        f"result = multitask.network_gains(\n    train, test, method={method!r}, "
        f"structure={structure!r}, prior={'prior' if grouped else None}, seed={split.seed}\n)\n"
        "print(result.table)"
    )
