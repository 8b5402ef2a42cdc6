"""The tab on evolutionary multitasking."""

from __future__ import annotations

from functools import lru_cache

import streamlit as st

from tasksim._base import listing, to_csv, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.learn_together import _gains as gains
from tasksim.dashboard.learn_together._tasks import TaskSplit, usable_split
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.multitask import (
    EVOLUTION_METHODS,
    SimilarityPrior,
    benchmark_pair,
    evolve,
    select_features,
    similarity_prior,
    toy_family,
)
from tasksim.plots import chosen_columns, convergence, rate_curve

_VIEWS = {"pair": "Benchmark pair", "selection": "Feature selection"}
_HEIGHT = 330
_EVALUATIONS_A_SECOND = 20_000
#: Selecting columns costs about so much for each task, and a second for so many rows × columns.
_SECONDS_A_TASK = 0.15
_CELLS_A_SECOND = 30_000
_SELECTION = "Selecting columns by evolution, together and alone"
_ROWS = 100
_TEST_ROWS = 300
_NOISE = 30
_RATES = {
    "mfea2": "MFEA-II learns how often two tasks should interbreed, from how much their "
    "populations overlap: 0 is never, 1 is freely.",
    "mfea": "MFEA lets tasks interbreed at a fixed rate, whether that helps or not.",
    "explicit": "Every ten generations, a fifth of a task's children are mapped from another "
    "task's best.",
}
_HOW = (
    "Each task keeps a population of candidates, and each generation the best of parents and "
    "children survive. *Together*, parents from two tasks can have children, so that one task's "
    "discoveries reach the other. *Alone* is MFEA-II with that forbidden. `multitask.Objective` "
    "wraps any function of your own for the same search."
)
_OPTIMA = {"CI": "coincide", "PI": "partly coincide", "NI": "differ"}
_LANDSCAPES = {"HS": "much alike", "MS": "somewhat alike", "LS": "unalike"}
_PAIR_CODES = "The two optima {}. The landscapes are {}.".format(
    *(
        ", ".join(f"{meaning} ({code})" for code, meaning in meanings.items())
        for meanings in (_OPTIMA, _LANDSCAPES)
    )
)


def _view_name(link: Link) -> str:
    return "evolution.own_view" if link["uploads"] else "evolution.view"


def main_control(link: Link) -> None:
    """Show the choice of search and method."""
    shell.pick_option(link, _view_name(link), "Search", _VIEWS)
    shell.pick_option(link, "evolution.method", "Method", EVOLUTION_METHODS)


def controls(link: Link) -> None:
    """Show the search's settings."""
    if link[_view_name(link)] == "pair":
        shell.pick_option(link, "evolution.pair", "Pair", help=_PAIR_CODES)
        shell.pick_option(link, "evolution.evaluations", "Evaluations")
    else:
        st.toggle("Start from the similarity", **link.bind("evolution.similarity"))


def show(link: Link) -> Code | None:
    """Search several objectives with one population, beside a search for each alone."""
    if link[_view_name(link)] == "pair":
        return _pair(link)
    split = usable_split(link)
    return None if split is None else _selection(split, link)


def _pair(link: Link) -> Code | None:
    name, method, seed = link["evolution.pair"], link["evolution.method"], link["seed"]
    budget = link["evolution.evaluations"]
    st.caption(
        f"Two built-in functions to minimise ({name}); this view uses no tables. Their optima "
        f"{_OPTIMA[name[:2]]}, and their landscapes are {_LANDSCAPES[name[3:]]}."
    )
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
    costs: dict[str, str] = {}
    for task, (cost, alone) in result.table.iterrows():
        costs |= {f"{task} alone": _number(alone), f"{task} together": _number(cost)}
    reading = "Each cost is the least found, and 0 is perfect. This is one run: try other seeds."
    gains.headline(costs, reading)
    columns, title = st.columns(3), f"{EVOLUTION_METHODS[method]} on the benchmark pair {name}"
    hints = (
        "Both searches spend the same number of evaluations.",
        "Try PI-LS: MFEA's fixed rate traps Ackley at 20, and MFEA-II escapes.",
    )
    for column, task, hint in zip(columns, result.solutions, hints, strict=False):
        with column:
            cost, alone = map(_number, result.table.loc[[task]].iloc[0])
            shell.chart(
                convergence(result, task, _HEIGHT),
                f"convergence_{task}",
                alt=f"The cost of {task} falls to {cost} together, and to {alone} alone.",
                title=title,
                numbers={f"{task}:": f"{cost} together, {alone} alone"},
            )
            st.caption(hint)
    with columns[2]:
        rate = result.transfer_rates.to_numpy()[0, 1]
        alt = f"How often the two searches exchange candidates: {rate:.2f} on average."
        shell.chart(rate_curve(result, _HEIGHT), "transfer_rate", alt=alt, title=title)
        st.caption(_RATES[method])
    assert result.alone is not None
    curves = result.history.join(result.alone.history.add_suffix(" alone"))
    shell.downloads(
        {
            "Download the curves (CSV)": ("evolution_curves.csv", lambda: to_csv(curves)),
            "Download everything (JSON)": ("evolution.json", lambda: to_json(result.to_dict())),
        }
    )
    st.expander("How it works").markdown(_HOW)
    return (
        f"from tasksim import multitask\n\n"
        f"objectives = multitask.benchmark_pair({name!r}, seed={seed})\n"
        f"result = multitask.evolve(objectives, {method!r}, evaluations={budget}, seed={seed})\n"
        "print(result.table)"
    )


def _selection(split: TaskSplit, link: Link) -> Code | None:
    method, informed = link["evolution.method"], link["evolution.similarity"]
    split = _noisy_split(split.seed) if split.toy else split
    gains.name_tasks(split)
    prior = _noiseless_prior(split.seed) if split.toy else split.prior()
    if prior is None:
        return None
    cells, height = split.rows * split.train[0].X.shape[1], gains.chart_height(split)
    work = split.computation(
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
    measured = f"Measured on training rows{' without the noise' if split.toy else ''}."
    done = gains.run_beside_similarity(work, split, prior, _SELECTION, measured=measured)
    if done is None:
        return None
    result, middle, right = done
    with middle:
        rates, heading = result.search.transfer_rates, "Mean transfer rate"
        gains.matrix_chart(rates, heading, "rates", split, _SELECTION, signed=False, directed=True)
        st.caption(_RATES[method])
    with right:
        together, alone = result.search.table.mean()
        alt = f"The mean cost falls to {_number(together)} together, and {_number(alone)} alone."
        shell.chart(
            convergence(result.search, None, height), "convergence", alt=alt, title=_SELECTION
        )
        st.caption(
            "A set of columns costs its nearest-neighbour loss on the training rows, plus a "
            "little for each column. Lower is better."
        )
    wide, narrow = st.columns([2, 1])
    with wide:
        rows = result.selected.iterrows()
        kept = "; ".join(f"{task}, {listing(keeps.index[keeps])}" for task, keeps in rows)
        alt = f"The columns that each task keeps: {kept}."
        shell.chart(chosen_columns(result), "columns_kept", alt=alt, title=_SELECTION)
        st.caption(
            "Which columns does each task need? Tasks that need the same ones find them sooner. "
            f"With every column, accuracy is {result.table['all_columns'].mean():.1%}."
        )
    with narrow:
        gains.gains_chart(result, split, _SELECTION)
    gains.details(result, split, prior, "evolution", _HOW)
    plain = f"multitask.toy_family({_ROWS}, seed={split.seed})" if split.toy else "train"
    return split.script(
        f"prior = multitask.similarity_prior({plain}, seed={split.seed})\n"
        f"result = multitask.select_features(\n    train, {method!r}, test=test, "
        f"prior={'prior' if informed else None}, seed={split.seed}\n)\nprint(result.table)"
    )


@lru_cache(maxsize=8)
def _noisy_split(seed: int) -> TaskSplit:
    train = tuple(toy_family(_ROWS, noise_columns=_NOISE, seed=seed))
    test = tuple(toy_family(_TEST_ROWS, noise_columns=_NOISE, seed=seed + 1))
    code = (
        f"train = multitask.toy_family({_ROWS}, noise_columns={_NOISE}, seed={seed})\n"
        f"test = multitask.toy_family({_TEST_ROWS}, noise_columns={_NOISE}, seed={seed + 1})"
    )
    description = (
        f"Toy family: six turned XORs of {_ROWS} rows each, whose x1 and x2 hide among {_NOISE} "
        "columns of noise."
    )
    return TaskSplit(train, train, test, True, seed, f"noisy-{seed}", code, description)


def _noiseless_prior(seed: int) -> SimilarityPrior:
    return Computation(
        "noiseless_prior",
        seed,
        lambda progress: similarity_prior(
            toy_family(_ROWS, seed=seed), seed=seed, progress=progress
        ),
        label="Measuring how alike the tasks are",
        seconds=0.4,
        shared=True,
    ).run_now()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
