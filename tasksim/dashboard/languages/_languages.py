"""Figure 3, computed from the shipped vectors."""

from __future__ import annotations

import streamlit as st
from scipy.cluster.hierarchy import leaves_list

from tasksim._base import listing, to_json
from tasksim.dashboard import shell
from tasksim.dashboard.languages._page import MOST_LANGUAGES
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.experiments import NAMES, LanguageSimilarity, figure3
from tasksim.plots import dendrogram, share_heatmap
from tasksim.similarity import all_nearest

_TITLE = "Empirical task similarity (ETS) between languages"
#: A heatmap of this height ends within the first 720 pixels. Many languages need more.
_HEIGHT = 380
_PIXELS_A_LANGUAGE = 24
_MOST_PAIRS = 6
#: Roughly how many sentences, over all the languages, a tree gets through in a second.
_SENTENCES_A_SECOND = 8000
#: A language costs as much as this many more sentences, for its fits to slices of its rows.
_FIXED_SENTENCES = 400
#: The sources that show what is typical cost as much as this many more languages.
_REFERENCES = 3


def _pick_languages(link: Link) -> None:
    name = "figure3.languages"
    shell.offer({"languages": "Languages"})
    st.multiselect(
        "Languages",
        sorted(NAMES, key=NAMES.__getitem__),
        format_func=NAMES.__getitem__,
        max_selections=MOST_LANGUAGES,
        placeholder="Choose languages",
        label_visibility="collapsed",
        **shell.controlled(name, list(link[name]), lambda codes: link.set(**{name: tuple(codes)})),
    )


def controls(link: Link) -> None:
    """Show the rule and the numbers of sentences."""
    title = "Sentences a language"
    shell.offer({"max_rows": title})
    shell.pick_rule(link, "figure3.rule", hint="how cells are learned")
    shell.pick_size(link, "figure3.sample", title)
    shell.pick_size(link, "figure3.share", "Per cent of the target's sentences")


def show(link: Link) -> Code | None:
    """Draw the tab."""
    _pick_languages(link)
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
        seconds=(len(codes) + _REFERENCES)
        * (sample + _FIXED_SENTENCES)
        * shell.rule_cost(rule)
        / _SENTENCES_A_SECOND,
        shared=True,
        keep=12,
    ).run()
    if result is None:
        return None
    _show(result, link["figure3.share"] / 100)
    flags = f"--languages {','.join(codes)} --rule {rule} --max-rows {sample} --seed {seed}"
    return (
        f"# In a terminal: tasksim reproduce figure3 {flags}\n"
        "# Add --data FILE, or data=FILE, to start from sentences in any languages.\n"
        "from tasksim import experiments\n\n"
        f"result = experiments.figure3(\n    languages={list(codes)},\n"
        f"    rule={rule!r},\n    max_rows={sample},\n    seed={seed},\n)\n"
        "print(result.ets.round(2))"
    )


def _show(result: LanguageSimilarity, share: float) -> None:
    finding = _finding(result)
    st.markdown(finding)
    ets = result.by_share[share].rename(index=NAMES, columns=NAMES)
    nearest = "; ".join(f"{name}, {' or '.join(near)}" for name, near in all_nearest(ets).items())
    order = leaves_list(result.linkage).tolist()
    figure = share_heatmap(
        ets.iloc[order, order], share, max(_HEIGHT, _PIXELS_A_LANGUAGE * len(ets))
    )
    alt = f"ETS between languages. The nearest to each: {nearest}."
    shell.chart(figure, "languages_ets", alt=alt, title=_TITLE)
    st.caption(
        "Each language is a task: tell its sentences from those of other languages. Empirical task "
        "similarity (ETS) is how often what was learned for the source reproduces the target's own "
        "decisions. Compare within a row, whose nearest source is outlined. Sentences are by the "
        "contributors of [Tatoeba](https://tatoeba.org), under "
        "[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/)."
    )
    fold = st.expander("The family tree", key="tree", on_change="rerun")
    if fold.open:
        with fold:
            tree = dendrogram(result.linkage, list(ets.index), "Alike languages join first")
            alt = f"A tree that joins the most alike languages first. {finding.replace('*', '')}"
            shell.chart(tree, "languages_dendrogram", alt=alt, title=_TITLE)
            st.caption("Sentences are read as runs of 1 to 3 letters, so this is about spelling.")
    shell.notes(result.notes)
    shell.downloads({"Download JSON": ("figure3.json", lambda: to_json(result.to_dict()))})


def _finding(result: LanguageSimilarity) -> str:
    """Name, in Markdown, the mutual neighbours that stand out from a typical language."""
    closest = result.closest
    if closest.empty:
        return "**No pair stands out**: no two are each other's only nearest neighbour."
    alike = closest[closest["alike"]]
    shown = alike if len(alike) else closest.head(1)
    pairs = [
        f"**{NAMES[first]}** with **{NAMES[second]}** ({ets:.2f})"
        for first, second, ets in zip(shown["first"], shown["second"], shown["ets"], strict=True)
    ]
    listed, typical = listing(pairs, _MOST_PAIRS, quoted=False), shown["chance"].mean()
    opening = "**No pair stands out**:" if alike.empty else "These are alike:"
    return f"{opening} {listed}, where a typical language gives an ETS of {typical:.2f}."
