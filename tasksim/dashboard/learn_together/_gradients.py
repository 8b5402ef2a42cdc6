"""The tab on gradient bargaining."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim._utils.output import to_csv
from tasksim._utils.types import Floats
from tasksim.dashboard.learn_together._gains import GAINS_CAPTION, downloads, headline
from tasksim.dashboard.learn_together._settings import select, slide
from tasksim.dashboard.learn_together._study import Study
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.ui import chart, literal, notes, progress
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
from tasksim.plots import arrows, gains_figure, heatmap, paths

_VIEWS = {"arrows": "Two gradients", "paths": "Two losses", "network": "Shared network"}
_HEIGHT = 350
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


def show(study: Study, link: Link) -> None:
    """Show how gradients are combined: in one step, along a path, and in a network."""
    controls, beside = st.columns(2, gap="large")
    row = controls.container(horizontal=True)
    view = select(
        row, link, "gradients.view" if study.toy else "gradients.own_view", "Show", _VIEWS
    )
    method = select(row, link, "gradients.method", "Method", AGGREGATORS)
    controls.caption(_MEANINGS[method])
    if view == "arrows":
        _arrows(link, method, controls, beside)
    elif view == "paths":
        _paths(link, method, row, beside)
    else:
        _network(study, method, select(row, link, "gradients.trunks", "Trunks", _TRUNKS), beside)


def _arrows(link: Link, method: str, controls: DeltaGenerator, beside: DeltaGenerator) -> None:
    angle = slide(controls, link, "gradients.angle", "Angle between the gradients", 5, format="%d°")
    label = "Length of task 2's gradient, if task 1's is 1"
    length = slide(controls, link, "gradients.length", label, 0.1, format="%.1f")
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
    with controls.container(horizontal=True):
        for task, share in table.to_dict("index")[name].items():
            st.metric(f"{task}'s progress", _percent(share))
    controls.caption(
        "Alone, a task would step along its own gradient: that is 100%. Below zero its loss rises."
        if directions[name].round(9).any()
        else "No step lowers both losses, so this method stays put: the point is Pareto-stationary."
    )
    with beside:
        chart(arrows(gradients, {name: directions[name], "Mean": directions["Mean"]}), "gradients")
        st.caption("Change task 2's length: the mean swings in and out of the wedge; Nash stays.")
    with st.expander("Every method's progress"):
        st.table(table.map(_percent))
    table[["x", "y"]] = steps
    _download("Download the directions (CSV)", to_csv(table), "directions.csv")


def _percent(share: float) -> str:
    return f"{share:z.0%}".replace("-", "−")


def _paths(link: Link, method: str, row: DeltaGenerator, beside: DeltaGenerator) -> None:
    names = AGGREGATORS | _RIVALS
    rival = select(row, link, "gradients.rival", "Beside", names)
    routes: dict[str, list[Floats]] = {method: [], rival: []}
    with progress("Descending from five starts") as advance:
        for turn, (key, found) in enumerate(routes.items()):
            for start in STARTS:
                found.append(_descend(key, start))
                advance(turn * len(STARTS) + len(found), len(routes) * len(STARTS))
    front = pareto_front()
    numbers = beside.container(horizontal=True)
    beside.caption("On the Pareto front, neither loss can fall unless the other rises.")
    for column, (key, found) in zip(st.columns(2), routes.items(), strict=False):
        arrivals = [arrived(route, front) for route in found]
        numbers.metric(f"{names[key]} reaches the front", f"{sum(arrivals)} of {len(found)}")
        with column:
            chart(paths(found, arrivals, front, names[key]), f"paths_{key}")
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
    _download("Download the paths (CSV)", to_csv(pd.concat(frames), index=False), "paths.csv")


@st.cache_data(max_entries=(len(AGGREGATORS) + len(_RIVALS)) * len(STARTS), show_spinner=False)
def _descend(method: str, start: tuple[float, float]) -> Floats:
    return descend(method, start)


def _download(label: str, text: str, file: str) -> None:
    st.download_button(label, text, file, key="gradients_download", on_click="ignore")


def _network(study: Study, method: str, structure: str, beside: DeltaGenerator) -> None:
    prior, grouped = study.prior(), structure == "similarity"
    result = study.result(
        "gradients",
        (method, structure),
        lambda advance: network_gains(
            study.train,
            study.test,
            seed=study.seed,
            progress=advance,
            method=method,
            structure=structure,
            prior=prior if grouped else None,
        ),
        label="Training together, then alone",
        button=None if study.toy else "Train the networks",
    )
    left, middle, right = st.columns(3)
    height, axes = max(_HEIGHT, min(14 * len(study.tasks), 520)), ("Task", "Task")
    with left:
        chart(heatmap(prior.similarity.abs(), "Similarity", axes=axes, height=height), "similarity")
        st.caption(
            f"{study.describe()} 1 is the same task, whatever its labels are called, and 0 is no "
            "better than chance."
        )
    if result is None:
        notes(prior.notes)
        return
    with beside:
        headline(result)
    with middle:
        title = "Agreement of gradients"
        chart(heatmap(result.cosines, title, signed=True, axes=axes, height=height), "cosines")
        st.caption(
            "The mean cosine between two tasks' gradients: 1 pulls the trunk the same way, and "
            "−1 the opposite way. Tasks on different trunks are left blank."
        )
    with right:
        chart(gains_figure(result, height), "gains")
        st.caption(GAINS_CAPTION)
    if grouped:
        groups = "; ".join(" + ".join(group) for group in result.groups)
        st.caption(f"**Trunks:** {literal(groups)}")
    downloads(result, "gradients")
    with st.expander("How it works, and the same in Python"):
        st.markdown(
            "The tasks share a hidden layer, the *trunk*, and each has its own output layer, its "
            "*head*. At each step every task computes a gradient for the trunk, and the method "
            "makes one direction of them. *Alone* gives each task a trunk of its own."
        )
        st.code(
            f"import tasksim\nfrom tasksim import multitask\n\n{study.code}\n"
            f"prior = multitask.similarity_prior(train, seed={study.seed})\n"
            f"result = multitask.network_gains(\n    train, test, method={method!r}, "
            f"structure={structure!r}, prior={'prior' if grouped else None}, seed={study.seed}\n)"
        )
    notes([*result.notes, *prior.notes])
