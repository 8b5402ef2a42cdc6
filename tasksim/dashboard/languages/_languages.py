"""Figure 3, computed from the shipped vectors."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim._utils.output import to_json
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.controls import KEPT, computed, pick_rule, pick_seed, slowness
from tasksim.data import NAMES, SHIPPED_SENTENCES
from tasksim.experiments import PAPER_LANGUAGES, LanguageSimilarity, figure3
from tasksim.plots import dendrogram, share_heatmap
from tasksim.similarity import nearest

_MOST_SIDE_BY_SIDE = 9
#: Sentences in all that a tree gets through in a few seconds.
_QUICK_SENTENCES = 16_000


def show_languages() -> None:
    """Draw the tab."""
    choice, settings = st.columns([6, 1], vertical_alignment="bottom")
    codes = choice.multiselect(
        "Languages",
        sorted(NAMES, key=NAMES.__getitem__),
        PAPER_LANGUAGES,
        format_func=NAMES.__getitem__,
        max_selections=len(NAMES) - 1,
        label_visibility="collapsed",
        placeholder="Choose languages",
        key="languages_chosen",
        **KEPT,
    )
    with settings.popover("Rule and size", width="stretch"):
        rule = pick_rule("languages")
        sample = st.select_slider(
            "Sentences a language",
            (50, 100, 200, 500, SHIPPED_SENTENCES),
            SHIPPED_SENTENCES,
            key="languages_sample",
            **KEPT,
        )
        seed = pick_seed("languages")
    if len(codes) < 2:
        st.info("Choose at least two languages to compare.")
        return
    result = computed(
        "languages",
        (tuple(codes), rule, sample, seed),
        "Comparing languages",
        lambda progress: figure3(
            languages=codes, rule=rule, sample=sample, seed=seed, progress=progress
        ),
        slow=len(codes) * sample * slowness(rule) > _QUICK_SENTENCES,
    )
    if result is not None:
        options = f"--languages {','.join(codes)} --rule {rule} --sample {sample} --seed {seed}"
        _show(result, f"tasksim reproduce figure3 {options}")


def _show(result: LanguageSimilarity, command: str) -> None:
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
    slots = st.columns(len(by_share)) if few else [st.container() for _ in by_share]
    for slot, (share, ets) in zip(slots, by_share.items(), strict=True):
        with slot:
            ui.chart(
                share_heatmap(ets, share, height=380 if few else None),
                f"languages_{100 * share:.0f}",
            )
    st.caption(
        "Each language is a task: tell its sentences from those of the ones not chosen. ETS is "
        "how often the source's cells reproduce the target's own decisions: 0.5 is no help, and 1 "
        "is all the help there is. Compare within a row: some languages are easier to spot."
    )
    ui.notes(result.notes, expanded=True)
    left, right = st.columns(2)
    with left:
        names = [NAMES[code] for code in result.ets.index]
        ui.chart(
            dendrogram(result.linkage, names, "Alike languages join first"), "languages_dendrogram"
        )
    with right:
        st.markdown("**Nearest neighbours**")
        st.table(neighbours.rename_axis(None))
    with st.expander("Reproduce or save this"):
        st.code(command, "bash", wrap_lines=True)
        st.markdown("Add `--data FILE` to start from sentences, in any languages.")
        st.download_button(
            "Download JSON",
            to_json(result.to_dict()),
            "figure3.json",
            "application/json",
            on_click="ignore",
        )
    st.caption(
        "Computed just now from vectors of character 1- to 3-grams; the paper used fastText. The "
        "sentences behind them are by the contributors of [Tatoeba](https://tatoeba.org), under "
        "[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/)."
    )


def _mutual_pairs(neighbours: pd.Series[str], most: int = 5) -> str:
    """Name, in Markdown, the languages that are each other's nearest neighbour."""
    nearest_to = neighbours.to_dict()
    order = list(nearest_to)
    pairs = [
        f"**{a}** and **{b}**"
        for a, b in nearest_to.items()
        if nearest_to[b] == a and order.index(a) < order.index(b)
    ]
    if not pairs:
        return "No two are each other's nearest."
    more = f"; and {len(pairs) - most} more" if len(pairs) > most else ""
    return f"Nearest to each other: {'; '.join(pairs[:most])}{more}."
