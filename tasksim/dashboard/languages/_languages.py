"""Figure 3, computed from the shipped vectors."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tasksim._utils.output import to_json
from tasksim._utils.text import listing
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import RuleField, pick_rule, pick_size, rule_cost, rule_text
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.link import Link, OneOf, SomeOf, controlled
from tasksim.dashboard.shared.wording import offer
from tasksim.data import NAMES, SHIPPED_SENTENCES
from tasksim.experiments import PAPER_LANGUAGES, LanguageSimilarity, figure3
from tasksim.plots import dendrogram, share_heatmap
from tasksim.similarity import nearest

_MOST_SIDE_BY_SIDE = 12
_HEIGHT = 420
#: Roughly how many sentences, over all the languages, a tree gets through in a second.
_SENTENCES_A_SECOND = 4000
_MOST_LANGUAGES = len(NAMES) - 1  # each is told from the ones not chosen

FIELDS = {
    "figure3.languages": SomeOf(tuple(PAPER_LANGUAGES), NAMES, _MOST_LANGUAGES),
    "figure3.rule": RuleField(rule_text("tree")),
    "figure3.sample": OneOf(SHIPPED_SENTENCES, (50, 100, 200, 500, SHIPPED_SENTENCES)),
}


def controls(link: Link) -> None:
    """Show the languages, the rule and the number of sentences."""
    name, titles = "figure3.languages", {"languages": "Languages", "sample": "Sentences a language"}
    offer(titles)
    st.multiselect(
        titles["languages"],
        sorted(NAMES, key=NAMES.__getitem__),
        format_func=NAMES.__getitem__,
        max_selections=_MOST_LANGUAGES,
        placeholder="Choose languages",
        **controlled(name, list(link[name]), lambda codes: link.set(**{name: tuple(codes)})),
    )
    pick_rule(link, "figure3.rule", hint="how cells are learned")
    pick_size(link, "figure3.sample", titles["sample"])


def show(link: Link) -> Code | None:
    """Draw the tab."""
    codes, rule, sample, seed = (link[name] for name in (*FIELDS, "seed"))
    if len(codes) < 2:
        st.info("Choose at least two languages to compare.")
        return None
    result = Computation(
        "languages",
        (codes, rule, sample, seed),
        lambda progress: figure3(
            languages=codes, rule=rule, sample=sample, seed=seed, progress=progress
        ),
        label="Comparing languages",
        seconds=len(codes) * sample * rule_cost(rule) / _SENTENCES_A_SECOND,
        shared=True,
        keep=12,
    ).run()
    if result is None:
        return None
    _show(result)
    flags = f"--languages {','.join(codes)} --rule {rule} --sample {sample} --seed {seed}"
    return (
        f"# In a terminal: tasksim reproduce figure3 {flags}\n"
        "# Add --data FILE, or data=FILE, to start from sentences in any languages.\n"
        "from tasksim import experiments\n\n"
        f"result = experiments.figure3(\n    languages={list(codes)},\n"
        f"    rule={rule!r},\n    sample={sample},\n    seed={seed},\n)\n"
        "print(result.ets.round(2))"
    )


def _show(result: LanguageSimilarity) -> None:
    by_share = {
        share: ets.rename(index=NAMES, columns=NAMES) for share, ets in result.by_share.items()
    }
    neighbours = pd.DataFrame(
        {f"{share:.0%} of rows": nearest(ets) for share, ets in by_share.items()}
    )
    steady = int((neighbours.nunique(axis=1) == 1).sum())
    st.markdown(
        f"{_mutual_pairs(neighbours.iloc[:, -1])} **{steady} of {len(neighbours)}** keep their "
        "nearest neighbour (outlined) at every share of the target's rows."
    )
    few = len(neighbours) <= _MOST_SIDE_BY_SIDE
    *smaller, whole = (
        (share_heatmap(ets, share, height=_HEIGHT if few else None), f"languages_{100 * share:.0f}")
        for share, ets in by_share.items()
    )
    names = [NAMES[code] for code in result.ets.index]
    tree = dendrogram(result.linkage, names, "Alike languages join first"), "languages_dendrogram"
    _charts([whole, tree], side_by_side=few)
    st.caption(
        "Each language is a task: tell its sentences from those of the ones not chosen. ETS is "
        "how often the source's cells reproduce the target's own decisions: 0.5 is no help, and 1 "
        "is all the help there is. Compare within a row: some languages are easier to spot."
    )
    ui.notes(result.notes, expanded=True)
    _charts(smaller, side_by_side=few)
    st.markdown("**Nearest neighbours**")
    st.table(neighbours.rename_axis(None))
    downloads({"Download JSON": ("figure3.json", lambda: to_json(result.to_dict()))})
    st.caption(
        "Computed just now from vectors of character 1- to 3-grams; the paper used fastText. The "
        "sentences behind them are by the contributors of [Tatoeba](https://tatoeba.org), under "
        "[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/)."
    )


def _charts(charts: list[tuple[go.Figure, str]], *, side_by_side: bool) -> None:
    slots = st.columns(len(charts)) if side_by_side else [st.container() for _ in charts]
    for slot, (figure, key) in zip(slots, charts, strict=True):
        with slot:
            ui.chart(figure, key)


def _mutual_pairs(neighbours: pd.Series[str], most: int = 5) -> str:
    """Name, in Markdown, the languages that are each other's nearest neighbour."""
    nearest_to = neighbours.to_dict()
    order = list(nearest_to)
    pairs = [
        f"**{a}** with **{b}**"
        for a, b in nearest_to.items()
        if nearest_to[b] == a and order.index(a) < order.index(b)
    ]
    if not pairs:
        return "No two are each other's nearest."
    return f"Nearest to each other: {listing(pairs, most, quoted=False)}."
