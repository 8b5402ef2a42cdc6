"""The tab on evolutionary multitasking."""

from __future__ import annotations

from functools import partial

import streamlit as st

from tasksim._base import listing, to_csv, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together import _tasks as tasks
from tasksim.dashboard.learn_together._tasks import TaskSplit
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.multitask import (
    EVOLUTION_METHODS,
    PAIRS,
    Evolution,
    FeatureSelection,
    benchmark_pair,
    evolve,
    select_features,
)
from tasksim.plots import chosen_columns, convergence, rate_curve

_VIEWS = {"pair": "The lowest points of two functions", "selection": "The columns that tasks need"}
_METHODS = {"mfea2": "At a learned rate", "mfea": "At a fixed rate", "explicit": "Through a map"}
_EVALUATIONS_A_SECOND = 20_000
#: Selecting columns costs about so much for each task, and a second for so many rows × columns.
_SECONDS_A_TASK = 0.15
_CELLS_A_SECOND = 30_000
_SELECTION = "Selecting columns by evolution, together and alone"
_ROWS = 100
_NOISE = 30
_RATES = {
    "mfea2": "This method, MFEA-II, learns how often two tasks should interbreed, from how much "
    "their populations overlap: 0 is never, 1 is freely.",
    "mfea": "This method, MFEA, lets tasks interbreed at a fixed rate, whether that helps or not.",
    "explicit": "Every ten generations, a fifth of a task's children are mapped from another "
    "task's best.",
}
_HOW = (
    "Each task keeps a population of candidates, and each generation the best of parents and "
    "children survive. *Together*, parents from two tasks can have children, so that one task's "
    "discoveries reach the other. *Alone* forbids that."
)
_OPTIMA = {"CI": "Same optimum", "PI": "Partly the same optimum", "NI": "Different optima"}
_SHAPES = {"HS": "alike", "MS": "somewhat alike", "LS": "unalike"}
_PAIRS = {name: f"{_OPTIMA[name[:2]]}, {_SHAPES[name[3:]]} in shape" for name in PAIRS}


def main_control(link: Link) -> None:
    """Show the choice of search and method."""
    shell.pick_option(link, tasks.view_setting(link), "Search for", _VIEWS)
    if link[tasks.view_setting(link)] == "pair":
        shell.pick_option(link, "evolution.pair", "Functions", _PAIRS)
    shell.pick_option(link, "evolution.method", "Share candidates", _METHODS, width=200)


def controls(link: Link) -> None:
    """Show the search's settings."""
    if link[tasks.view_setting(link)] == "pair":
        shell.pick_option(link, "evolution.evaluations", "Evaluations")
        shell.pick_seed(link)
    else:
        tasks.pick_tasks(link)
        st.toggle("Start from the similarity", **link.bind("evolution.similarity"))


def show(link: Link) -> Code | None:
    """Search several objectives with one population, beside a search for each alone."""
    if link[tasks.view_setting(link)] == "pair":
        return _pair(link)
    split = tasks.usable_split(link, rows=_ROWS, noise=_NOISE)
    return None if split is None else _selection(split, link)


def _pair(link: Link) -> Code | None:
    name, method, seed = link["evolution.pair"], link["evolution.method"], link["seed"]
    budget = link["evolution.evaluations"]
    functions = " and ".join(function.function for function in PAIRS[name])
    st.caption(f"Two standard test functions, {functions}, are minimised. No tables are used.")
    result = Computation(
        "evolution",
        (name, method, budget, seed),
        lambda progress: evolve(
            benchmark_pair(name, seed=seed),
            method,
            evaluations=budget,
            seed=seed,
            progress=progress,
        ),
        label="Evolving together, then alone",
        seconds=budget / _EVALUATIONS_A_SECOND,
        button="Evolve",
        shared=True,
    ).run()
    if result is None:
        return None
    title = f"{EVOLUTION_METHODS[method]} on the benchmark pair {name}"
    costs = {
        str(task): f"{_number(cost)} together and {_number(alone)} alone"
        for task, (cost, alone) in result.table.iterrows()
    }
    found = "; ".join(f"{task} falls to **{said}**" for task, said in costs.items())
    st.markdown(f"In this one run, {found}.")
    for column, (task, said) in zip(st.columns(2), costs.items(), strict=True):
        with column:
            figure, alt = convergence(result, task, gains.HEIGHT), f"{task} falls to {said}."
            shell.chart(figure, f"costs_{task}", alt=alt, title=title, numbers={f"{task}:": said})
    st.caption(
        "A cost of 0 is perfect, and both searches spend the same number of evaluations. Runs "
        "vary, so try other seeds."
    )
    gains.how_it_works(lambda: _explain_pair(result, name, title))
    assert result.alone is not None
    curves = result.history.join(result.alone.history.add_suffix(" alone"))
    shell.downloads(
        {
            "Download the curves (CSV)": ("evolution_curves.csv", lambda: to_csv(curves)),
            "Download everything (JSON)": ("evolution.json", lambda: to_json(result.to_dict())),
        }
    )
    return (
        f"from tasksim import multitask\n\n"
        f"objectives = multitask.benchmark_pair({name!r}, seed={seed})\n"
        f"result = multitask.evolve(objectives, {method!r}, evaluations={budget}, seed={seed})\n"
        "print(result.table)"
    )


def _explain_pair(result: Evolution, name: str, title: str) -> None:
    st.markdown(f"{_HOW} {_RATES[result.method]} The functions are the CEC 2017 pair {name}.")
    rate = result.transfer_rates.to_numpy()[0, 1]
    alt = f"How often the two searches exchange candidates: {rate:.2f} on average."
    shell.chart(rate_curve(result, gains.HEIGHT), "transfer_rate", alt=alt, title=title)


def _selection(split: TaskSplit, link: Link) -> Code | None:
    method, informed = link["evolution.method"], link["evolution.similarity"]
    prior = split.prior()
    if prior is None:
        return None
    cells = split.rows * split.train[0].X.shape[1]
    result = split.run(
        "evolution",
        ("selection", method, informed),
        lambda progress: select_features(
            split.train,
            method,
            test=split.test,
            prior=prior if informed else None,
            seed=split.seed,
            progress=progress,
        ),
        label="Searching together, then alone",
        seconds=_SECONDS_A_TASK * len(split.tasks) + cells / _CELLS_A_SECOND,
        button="Select columns",
    )
    if result is None:
        return None
    explain = partial(_explain_selection, result, split)
    gains.show_gains(result, split, "evolution", _SELECTION, explain, prior.notes)
    plain = f"multitask.toy_family({_ROWS}, seed={split.seed})" if split.toy else "train"
    return split.script(
        f"prior = multitask.similarity_prior({plain}, seed={split.seed})\n"
        f"result = multitask.select_features(\n    train, {method!r}, test=test, "
        f"prior={'prior' if informed else None}, seed={split.seed}\n)\nprint(result.table)"
    )


def _explain_selection(result: FeatureSelection, split: TaskSplit) -> None:
    st.markdown(
        f"{_HOW} {_RATES[result.search.method]} A candidate is a set of columns. It costs its "
        "nearest-neighbour loss on the training rows, plus a little for each column."
    )
    rows = result.selected.iterrows()
    kept = "; ".join(f"{task}, {listing(keeps.index[keeps])}" for task, keeps in rows)
    alt = f"The columns that each task keeps: {kept}."
    shell.chart(chosen_columns(result), "columns_kept", alt=alt, title=_SELECTION)
    together, alone = result.search.table.mean()
    alt = f"The mean cost falls to {_number(together)} together, and {_number(alone)} alone."
    figure = convergence(result.search, None, gains.HEIGHT)
    shell.chart(figure, "convergence", alt=alt, title=_SELECTION)
    left, right = st.columns(2)
    with left:
        gains.similarity_chart(split, _SELECTION)
    with right:
        rates = result.search.transfer_rates
        gains.matrix_chart(rates, "Mean transfer rate", "rates", split, _SELECTION, directed=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
