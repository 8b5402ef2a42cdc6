"""The tab on evolutionary multitasking."""

from __future__ import annotations

from functools import lru_cache

import streamlit as st

from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.learn_together._gains import GAINS_CAPTION, gains_table, headline
from tasksim.dashboard.learn_together._split import TaskSplit
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import pick_option
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.link import Link
from tasksim.dashboard.shared.ui import chart, notes
from tasksim.multitask import (
    EVOLUTION_METHODS,
    SimilarityPrior,
    benchmark_pair,
    evolve,
    select_features,
    similarity_prior,
    toy_family,
)
from tasksim.plots import chosen_columns, convergence, gains_figure, heatmap, rate_curve

_VIEWS = {"pair": "Benchmark pair", "selection": "Feature selection"}
_HEIGHT = 330
_EVALUATIONS_A_SECOND = 10_000
_ROWS, _TEST_ROWS, _NOISE = 100, 300, 30
_RATES = {
    "mfea2": "MFEA-II learns how often two tasks should interbreed, from how much their "
    "populations overlap: 0 is never, 1 is freely.",
    "mfea": "MFEA lets tasks interbreed at a fixed rate, whether that helps or not.",
    "explicit": "Every ten generations, a fifth of a task's children are mapped from another "
    "task's best.",
}
_OPTIMA = {"CI": "coincide", "PI": "partly coincide", "NI": "differ"}
_LANDSCAPES = {"HS": "much alike", "MS": "somewhat alike", "LS": "unalike"}


def _view_name(split: TaskSplit) -> str:
    return "evolution.view" if split.toy else "evolution.own_view"


def controls(split: TaskSplit, link: Link) -> None:
    """Show the choice of search and method, and that search's settings."""
    pick_option(link, _view_name(split), "Search", _VIEWS)
    pick_option(link, "evolution.method", "Method", EVOLUTION_METHODS)
    if link[_view_name(split)] == "pair":
        pick_option(link, "evolution.pair", "Pair")
        pick_option(link, "evolution.evaluations", "Evaluations")
    else:
        st.toggle("Start from the similarity", **link.bind("evolution.similarity"))


def show(split: TaskSplit, link: Link) -> Code | None:
    """Search several objectives with one population, beside a search for each alone."""
    return _pair(link) if link[_view_name(split)] == "pair" else _selection(split, link)


def _pair(link: Link) -> Code | None:
    name, method, seed = link["evolution.pair"], link["evolution.method"], link["seed"]
    budget = link["evolution.evaluations"]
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
    with st.container(horizontal=True):
        for task, (cost, alone) in result.table.iterrows():
            st.metric(
                f"{task}: cost together",
                _number(cost),
                f"{cost / alone - 1:+.0%}",
                delta_color="inverse",
                delta_description=f"alone: {_number(alone)}",
            )
    st.caption(
        f"Lower is better, and 0 is perfect. The two optima {_OPTIMA[name[:2]]}, and the "
        f"landscapes are {_LANDSCAPES[name[3:]]}. This is one run: try other seeds."
    )
    columns = st.columns(3)
    hints = (
        "Both searches spend the same number of evaluations.",
        "Try PI-LS: MFEA's fixed rate traps Ackley at 20, and MFEA-II escapes.",
    )
    for column, task, hint in zip(columns, result.solutions, hints, strict=False):
        with column:
            chart(convergence(result, task, _HEIGHT), f"convergence_{task}")
            st.caption(hint)
    with columns[2]:
        chart(rate_curve(result, _HEIGHT), "transfer_rate")
        st.caption(_RATES[method])
    assert result.alone is not None
    curves = result.history.join(result.alone.history.add_suffix(" alone"))
    downloads(
        {
            "Download the curves (CSV)": ("evolution_curves.csv", lambda: to_csv(curves)),
            "Download everything (JSON)": ("evolution.json", lambda: to_json(result.to_dict())),
        }
    )
    _how_it_works()
    return (
        f"from tasksim import multitask\n\n"
        f"objectives = multitask.benchmark_pair({name!r}, seed={seed})\n"
        f"result = multitask.evolve(objectives, {method!r}, evaluations={budget}, seed={seed})\n"
        "print(result.table)"
    )


def _selection(split: TaskSplit, link: Link) -> Code | None:
    method, informed = link["evolution.method"], link["evolution.similarity"]
    st.caption(
        f"Which columns does each task need? Here x1 and x2 hide among {_NOISE} "
        f"columns of noise, in {_ROWS} rows a task."
        if split.toy
        else "Which columns does each task need? Tasks that need the same ones find them sooner."
    )
    if split.toy:
        split = _noisy_split(split.seed)
    prior = _noiseless_prior(split.seed) if split.toy else split.prior()
    result = split.computation(
        "evolution",
        ("selection", method, informed),
        lambda progress: select_features(
            split.train,
            method,
            test=split.test,
            similarity=prior if informed else None,
            seed=split.seed,
            progress=progress,
        ),
        label="Searching together, then alone",
        button="Select columns",
    ).run()
    numbers = st.container()
    left, middle, right = st.columns(3)
    height = max(_HEIGHT, min(14 * len(split.tasks), 520))
    with left:
        sizes = prior.similarity.abs()
        chart(heatmap(sizes, "Similarity", axes=("Task", "Task"), height=height), "similarity")
        st.caption(
            "Measured on training rows" + (" without the noise" if split.toy else "") + ". 1 is "
            "the same task, whatever its labels are called, and 0 is no better than chance."
        )
    if result is None:
        notes(prior.notes)
        return None
    with numbers:
        headline(result)
    with middle:
        chart(heatmap(result.search.transfer_rates, "Mean transfer rate", height=height), "rates")
        st.caption(_RATES[method])
    with right:
        chart(convergence(result.search, None, height), "convergence")
        st.caption(
            "A set of columns costs its nearest-neighbour loss on the training rows, plus a "
            "little for each column. Lower is better."
        )
    wide, narrow = st.columns([2, 1])
    with wide:
        chart(chosen_columns(result), "columns_kept")
        st.caption(f"With every column, accuracy is {result.table['all_columns'].mean():.1%}.")
    with narrow:
        chart(gains_figure(result, height), "gains")
        st.caption(GAINS_CAPTION)
    gains_table(result, "evolution")
    plain = f"multitask.toy_family({_ROWS}, seed={split.seed})" if split.toy else "train"
    _how_it_works()
    notes([*result.notes, *prior.notes])
    return split.script(
        f"prior = multitask.similarity_prior({plain}, seed={split.seed})\n"
        f"result = multitask.select_features(\n    train, {method!r}, test=test, "
        f"similarity={'prior' if informed else None}, seed={split.seed}\n)\nprint(result.table)"
    )


@lru_cache(maxsize=8)
def _noisy_split(seed: int) -> TaskSplit:
    train = tuple(toy_family(_ROWS, noise_columns=_NOISE, seed=seed))
    test = tuple(toy_family(_TEST_ROWS, noise_columns=_NOISE, seed=seed + 1))
    code = (
        f"train = multitask.toy_family({_ROWS}, noise_columns={_NOISE}, seed={seed})\n"
        f"test = multitask.toy_family({_TEST_ROWS}, noise_columns={_NOISE}, seed={seed + 1})"
    )
    return TaskSplit(train, train, test, True, seed, f"noisy-{seed}", code)


def _noiseless_prior(seed: int) -> SimilarityPrior:
    return Computation(
        "noiseless_prior",
        seed,
        lambda progress: similarity_prior(
            toy_family(_ROWS, seed=seed), seed=seed, progress=progress
        ),
        label="Measuring how alike the tasks are",
        shared=True,
    ).run_now()


def _how_it_works() -> None:
    with st.expander("How it works"):
        st.markdown(
            "Each task keeps a population of candidates, and each generation the best of parents "
            "and children survive. *Together*, parents from two tasks can have children, so that "
            "one task's discoveries reach the other. *Alone* is MFEA-II with that forbidden. "
            "`multitask.Objective` wraps any function of your own for the same search."
        )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
