"""The tab on evolutionary multitasking."""

from __future__ import annotations

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.learn_together._gains import GAINS_CAPTION, downloads, headline
from tasksim.dashboard.learn_together._settings import select
from tasksim.dashboard.learn_together._study import Study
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
_QUICK = 20_000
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


def show(study: Study, link: Link) -> None:
    """Search several objectives with one population, beside a search for each alone."""
    controls, numbers = st.columns(2, gap="large")
    row = controls.container(horizontal=True)
    view = select(
        row, link, "evolution.view" if study.toy else "evolution.own_view", "Search", _VIEWS
    )
    select(row, link, "evolution.method", "Method", EVOLUTION_METHODS)
    (_pair if view == "pair" else _selection)(study, link, controls, numbers)


def _pair(study: Study, link: Link, controls: DeltaGenerator, numbers: DeltaGenerator) -> None:
    row, method = controls.container(horizontal=True), link["evolution.method"]
    name = select(row, link, "evolution.pair", "Pair")
    budget = select(row, link, "evolution.evaluations", "Evaluations")
    objectives = benchmark_pair(name, seed=study.seed)
    result = study.result(
        "evolution",
        (name, method, budget),
        lambda progress: evolve(
            objectives, method, evaluations=budget, seed=study.seed, progress=progress
        ),
        label="Evolving together, then alone",
        button=None if budget == _QUICK else "Evolve",
    )
    if result is None:
        return
    with numbers.container(horizontal=True):
        for task, (cost, alone) in result.table.iterrows():
            st.metric(
                f"{task}: cost together",
                _number(cost),
                f"{cost / alone - 1:+.0%}",
                delta_color="inverse",
                delta_description=f"alone: {_number(alone)}",
            )
    numbers.caption(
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
    with st.container(horizontal=True):
        for label, text, file, key in (
            ("Download the curves (CSV)", to_csv(curves), "evolution_curves.csv", ""),
            ("Download everything (JSON)", to_json(result.to_dict()), "evolution.json", "_json"),
        ):
            st.download_button(label, text, file, key=f"evolution_download{key}", on_click="ignore")
    _explain(
        f"objectives = multitask.benchmark_pair({name!r}, seed={study.seed})\n"
        f"result = multitask.evolve(objectives, {method!r}, evaluations={budget}, "
        f"seed={study.seed})"
    )


def _selection(study: Study, link: Link, controls: DeltaGenerator, numbers: DeltaGenerator) -> None:
    method = link["evolution.method"]
    informed = controls.toggle("Start from the similarity", **link.bind("evolution.similarity"))
    controls.caption(
        f"Which columns does each task need? Here x1 and x2 hide among {_NOISE} "
        f"columns of noise, in {_ROWS} rows a task."
        if study.toy
        else "Which columns does each task need? Tasks that need the same ones find them sooner."
    )
    if study.toy:
        study = _noisy_study(study.seed)
    prior = _noiseless_prior(study.seed) if study.toy else study.prior()
    result = study.result(
        "evolution",
        ("selection", method, informed),
        lambda progress: select_features(
            study.train,
            method,
            test=study.test,
            similarity=prior if informed else None,
            seed=study.seed,
            progress=progress,
        ),
        label="Searching together, then alone",
        button=None if study.toy else "Select columns",
    )
    left, middle, right = st.columns(3)
    height = max(_HEIGHT, min(14 * len(study.tasks), 520))
    with left:
        sizes = prior.similarity.abs()
        chart(heatmap(sizes, "Similarity", axes=("Task", "Task"), height=height), "similarity")
        st.caption(
            "Measured on training rows" + (" without the noise" if study.toy else "") + ". 1 is "
            "the same task, whatever its labels are called, and 0 is no better than chance."
        )
    if result is None:
        notes(prior.notes)
        return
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
    downloads(result, "evolution")
    plain = f"multitask.toy_family({_ROWS}, seed={study.seed})" if study.toy else "train"
    _explain(
        f"{study.code}\nprior = multitask.similarity_prior({plain}, seed={study.seed})\n"
        f"result = multitask.select_features(\n    train, {method!r}, test=test, "
        f"similarity={'prior' if informed else None}, seed={study.seed}\n)"
    )
    notes([*result.notes, *prior.notes])


@st.cache_resource(max_entries=8, show_spinner=False)
def _noisy_study(seed: int) -> Study:
    train = tuple(toy_family(_ROWS, noise_columns=_NOISE, seed=seed))
    test = tuple(toy_family(_TEST_ROWS, noise_columns=_NOISE, seed=seed + 1))
    code = (
        f"train = multitask.toy_family({_ROWS}, noise_columns={_NOISE}, seed={seed})\n"
        f"test = multitask.toy_family({_TEST_ROWS}, noise_columns={_NOISE}, seed={seed + 1})"
    )
    return Study(train, train, test, True, seed, f"noisy-{seed}", code)


@st.cache_resource(max_entries=8, show_spinner="Measuring how alike the tasks are")
def _noiseless_prior(seed: int) -> SimilarityPrior:
    return similarity_prior(toy_family(_ROWS, seed=seed), seed=seed)


def _explain(code: str) -> None:
    with st.expander("How it works, and the same in Python"):
        st.markdown(
            "Each task keeps a population of candidates, and each generation the best of parents "
            "and children survive. *Together*, parents from two tasks can have children, so that "
            "one task's discoveries reach the other. *Alone* is MFEA-II with that forbidden. "
            "`multitask.Objective` wraps any function of your own for the same search."
        )
        st.code(f"import tasksim\nfrom tasksim import multitask\n\n{code}\nprint(result.table)")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
