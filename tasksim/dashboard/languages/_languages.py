"""Figure 3, computed from the shipped vectors."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tasksim._base import listing, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.languages._page import MOST_LANGUAGES
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.experiments import NAMES, LanguageSimilarity, figure3
from tasksim.plots import dendrogram, share_heatmap
from tasksim.similarity import all_nearest

_TITLE = "Empirical task similarity (ETS) between languages"
_MOST_SIDE_BY_SIDE = 12
_HEIGHT = 390
#: Roughly how many sentences, over all the languages, a tree gets through in a second.
_SENTENCES_A_SECOND = 8000
#: A language costs as much as this many more sentences, for its fits to slices of its rows.
_FIXED_SENTENCES = 400


def main_control(link: Link) -> None:
    """Show the choice of languages."""
    name = "figure3.languages"
    shell.offer({"languages": "Languages"})
    st.multiselect(
        "Languages",
        sorted(NAMES, key=NAMES.__getitem__),
        format_func=NAMES.__getitem__,
        max_selections=MOST_LANGUAGES,
        placeholder="Choose languages",
        **shell.controlled(name, list(link[name]), lambda codes: link.set(**{name: tuple(codes)})),
    )


def controls(link: Link) -> None:
    """Show the rule and the number of sentences."""
    title = "Sentences a language"
    shell.offer({"max_rows": title})
    shell.pick_rule(link, "figure3.rule", hint="how cells are learned")
    shell.pick_size(link, "figure3.sample", title)


def show(link: Link) -> Code | None:
    """Draw the tab."""
    codes, rule, sample = (link[f"figure3.{name}"] for name in ("languages", "rule", "sample"))
    seed = link["seed"]
    if len(codes) < 2:
        st.info("Choose at least two languages to compare.")
        return None
    result = Computation(
        "languages",
        (codes, rule, sample, seed),
        lambda progress: figure3(
            languages=codes, rule=rule, max_rows=sample, seed=seed, n_jobs=-1, progress=progress
        ),
        label="Comparing languages",
        seconds=len(codes)
        * (sample + _FIXED_SENTENCES)
        * shell.rule_cost(rule)
        / _SENTENCES_A_SECOND,
        shared=True,
        keep=12,
    ).run()
    if result is None:
        return None
    _show(result)
    flags = f"--languages {','.join(codes)} --rule {rule} --max-rows {sample} --seed {seed}"
    return (
        f"# In a terminal: tasksim reproduce figure3 {flags}\n"
        "# Add --data FILE, or data=FILE, to start from sentences in any languages.\n"
        "from tasksim import experiments\n\n"
        f"result = experiments.figure3(\n    languages={list(codes)},\n"
        f"    rule={rule!r},\n    max_rows={sample},\n    seed={seed},\n)\n"
        "print(result.ets.round(2))"
    )


def _show(result: LanguageSimilarity) -> None:
    by_share = {
        share: ets.rename(index=NAMES, columns=NAMES) for share, ets in result.by_share.items()
    }
    # Each entry holds all the languages that tie as the nearest.
    neighbours = pd.DataFrame({share: all_nearest(ets) for share, ets in by_share.items()})
    single = neighbours.map(len).eq(1).all(axis=1)
    steady = f"{(single & neighbours.nunique(axis=1).eq(1)).sum()} of {len(neighbours)}"
    pairs = _mutual_pairs(neighbours.iloc[:, -1])
    tied = listing(neighbours.index[~single], quoted=False)
    st.markdown(
        f"{pairs} **{steady}** keep one nearest neighbour (outlined) at every share of the "
        "target's rows." + (f" Several tie as the nearest to {tied}." if tied else "")
    )
    few = len(neighbours) <= _MOST_SIDE_BY_SIDE
    *smaller, whole = by_share

    def heatmap(share: float) -> tuple[go.Figure, str, str]:
        return (
            share_heatmap(by_share[share], share, height=_HEIGHT if few else None),
            f"languages_{100 * share:.0f}",
            f"ETS between languages. The nearest to each: {_each_nearest(neighbours[share])}.",
        )

    names = [NAMES[code] for code in result.ets.index]
    tree = (
        dendrogram(result.linkage, names, "Alike languages join first"),
        "languages_dendrogram",
        f"A tree that joins the most alike languages first. {pairs.replace('*', '')}",
    )
    numbers = {"Languages with one steady nearest neighbour (outlined):": steady}
    _charts([heatmap(whole), tree], numbers, side_by_side=few)
    st.caption(
        "Each language is a task: tell its sentences from those of the ones not chosen. ETS is "
        "how often the source's cells reproduce the target's own decisions: 0.5 is no help, and 1 "
        "is all the help there is. Compare within a row: some languages are easier to spot."
    )
    shell.notes(result.notes, expanded=True)
    _charts([*map(heatmap, smaller)], numbers, side_by_side=few)
    st.markdown("**Nearest neighbours**")
    table = neighbours.map(_either).rename(columns="{:.0%} of rows".format)
    st.table(table.rename_axis(None))
    shell.downloads({"Download JSON": ("figure3.json", lambda: to_json(result.to_dict()))})
    st.caption(
        "Computed here from vectors of character 1- to 3-grams; the paper used fastText. The "
        "sentences behind them are by the contributors of [Tatoeba](https://tatoeba.org), under "
        "[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/)."
    )


def _charts(
    charts: list[tuple[go.Figure, str, str]], numbers: dict[str, str], *, side_by_side: bool
) -> None:
    slots = st.columns(len(charts)) if side_by_side else [st.container() for _ in charts]
    for slot, (figure, key, alt) in zip(slots, charts, strict=True):
        with slot:
            shell.chart(figure, key, alt=alt, title=_TITLE, numbers=numbers)


def _either(names: tuple[str, ...]) -> str:
    return names[0] if len(names) == 1 else f"{listing(names, quoted=False)} (a tie)"


def _each_nearest(neighbours: pd.Series[Any]) -> str:
    return "; ".join(f"{target}, {_either(names)}" for target, names in neighbours.items())


def _mutual_pairs(neighbours: pd.Series[Any], most: int = 5) -> str:
    """Name, in Markdown, the languages that are each other's only nearest neighbour."""
    pairs = [
        f"**{a}** with **{b}**"
        for a, b in combinations(neighbours.index, 2)
        if (neighbours[a], neighbours[b]) == ((b,), (a,))
    ]
    if not pairs:
        return "No two are each other's nearest."
    return f"Nearest to each other: {listing(pairs, most, quoted=False)}."
