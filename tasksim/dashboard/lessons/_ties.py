"""Ties and ATS: adversarial and orthogonal pairs, and asymmetry."""

from __future__ import annotations

import streamlit as st

from tasksim.dashboard.lessons._lesson import (
    Lesson,
    dots,
    draw,
    exact,
    pair,
    pair_fields,
    script,
    size,
)
from tasksim.dashboard.shared.link import Link, controlled
from tasksim.dashboard.shared.toys.spec import DistributionSpec
from tasksim.dashboard.shared.ui import literal, notes
from tasksim.plots import overlay_panel, partition_figure
from tasksim.similarity import ExactSimilarity

_CASES = {
    "XOR and Quads": (DistributionSpec("xor"), DistributionSpec("quads")),
    "XOR and R-XOR": (DistributionSpec("xor"), DistributionSpec("rxor")),
    "F-XOR and XOR": (DistributionSpec("fxor"), DistributionSpec("xor")),
    "F-XOR and R-XOR": (DistributionSpec("fxor"), DistributionSpec("rxor")),
}


def _show(link: Link) -> None:
    def choose(case: str | None) -> None:
        if case is not None:
            link.set(**dict(zip(("ties.target", "ties.source"), _CASES[case], strict=True)))

    chosen = link["ties.target"], link["ties.source"]
    case = next((name for name, specs in _CASES.items() if specs == chosen), None)
    bound = controlled("ties.case", case, choose)
    st.segmented_control("Pair", list(_CASES), label_visibility="collapsed", wrap=True, **bound)

    result = exact(*pair(link, "ties"))
    shape = size(link) | {"height": size(link)["height"] - 50}
    for key, way, column in zip(
        ("ties", "swapped"), (result, result.reverse), st.columns(2), strict=True
    ):
        title = f"TS {way.ts:.3f}, <b>ATS {way.ats:.3f}</b>"
        panel = overlay_panel(title, way.target, way.source, way, task=dots(link, way.target))
        with column:
            draw(partition_figure([panel], **shape), key, "One task's cells over the other task")
            about = f"Cells of {literal(way.source.name)} over {literal(way.target.name)}"
            st.caption(about, text_alignment="center")
    st.markdown(_reading(result))
    notes([*result.notes, *result.reverse.notes])


def _reading(result: ExactSimilarity) -> str:
    if result.orthogonal:
        return (
            "**Orthogonal:** every cell is tied both ways, so neither says anything of the other."
        )
    for way in (result, result.reverse):
        if way.adversarial:
            source, target = literal(way.source.name), literal(way.target.name)
            return (
                f"**{source} is adversarial for {target}:** all its cells are tied. Swapped, ATS "
                f"is {way.reverse.ats:.3f}, so similarity has a direction."
            )
    if min(result.ats, result.reverse.ats) >= 1 - result.tolerance:
        return "**The same cells:** relabel either task and you have the other."
    return "Neither is adversarial for the other: each has a cell with a clear winner."


def _code(link: Link) -> str:
    target, source = pair(link, "ties")
    body = """
result = tasksim.exact_similarity(target, source)
for way in (result, result.reverse):
    print(f"TS {way.ts:.3f}, ATS {way.ats:.3f}, adversarial: {way.adversarial}")
print("Orthogonal:", result.orthogonal)"""
    return script(body, target=target, source=source)


LESSON = Lesson(
    key="ties",
    tab="Ties",
    title="Ties and ATS",
    lead="A hatched cell is **tied**: it holds as much of one class as of another, so its label is "
    "a guess. TS counts the lucky half. **Adjusted** task similarity, ATS, counts nothing.",
    try_this="Go through the four pairs. Which give another answer when swapped?",
    formula=r"""With $m(A, k)$ the target's mass of class $k$ in the source's cell $A$,

$$
\mathrm{ATS} = \sum_{A \text{ not tied}} \max_k \, m(A, k) \;\le\; \mathrm{TS}
$$

A source is **adversarial** for a target when ATS is 0. Two tasks are **orthogonal** when each is
adversarial for the other. For one number that has no direction, average the two ways.""",
    fields=pair_fields("ties", "xor", "rxor"),
    show=_show,
    code=_code,
)
