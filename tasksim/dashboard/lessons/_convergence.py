"""With more rows, ETS drifts toward 1 while the recovered estimate settles on the true TS."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from tasksim._utils.types import Progress
from tasksim.dashboard.lessons._lesson import Lesson, draw, exact, pair, pair_fields, script, size
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import pick_size
from tasksim.dashboard.shared.link import Link, OneOf
from tasksim.dashboard.shared.toys.spec import DistributionSpec
from tasksim.dashboard.shared.ui import message
from tasksim.plots import (
    Panel,
    common_bounds,
    convergence_figure,
    learned_panel,
    partition_figure,
    recovered_panel,
)

_SIZES = (100, 300, 1000, 3000, 10_000, 30_000)
_MOST_ROWS = _SIZES[3:]
#: Roughly how many rows of the largest sample the lesson gets through in a second.
_ROWS_A_SECOND = 2000


@dataclass(frozen=True, eq=False)
class _Outcome:
    curves: pd.DataFrame
    panels: list[Panel]
    cells: int
    ats: float
    reason: str


def _sizes(link: Link) -> list[int]:
    return [rows for rows in _SIZES if rows <= link["convergence.rows"]]


def _compute(link: Link, progress: Progress) -> _Outcome:
    from tasksim.experiments import convergence
    from tasksim.rules import Tree

    target, source = pair(link, "convergence")
    found = convergence(
        target, source, _sizes(link), Tree(max_depth=None), seed=link["seed"], progress=progress
    )
    bounds, recovered = common_bounds(target, source), found.recovered
    panels = [
        learned_panel("Tree's cells", found.empirical._source_transformer, found.source, bounds),
        recovered_panel("Recovered cells", recovered._source, found.source, bounds),
    ]
    return _Outcome(found.curves, panels, len(recovered.cells), recovered.ats, recovered.reason)


def _controls(link: Link) -> None:
    pick_size(link, "convergence.rows", "Most rows a task")


def _show(link: Link) -> None:
    distributions, rows = pair(link, "convergence"), link["convergence.rows"]
    outcome = Computation(
        "convergence",
        (*distributions, rows, link["seed"]),
        lambda progress: _compute(link, progress),
        label="Drawing ever larger samples",
        seconds=rows / _ROWS_A_SECOND,
        shared=True,
    ).run()
    if outcome is None:
        return
    truth = exact(*distributions)
    left, right = st.columns(2)
    with left:
        figure = partition_figure(outcome.panels, columns=2, **size(link))
        draw(figure, "convergence_cells", "The source's learned and recovered cells")
    with right:
        figure = convergence_figure(outcome.curves, truth.ts, **size(link))
        draw(figure, "convergence", "ETS and recovered TS against the rows drawn")
    last = outcome.curves.iloc[-1]
    text = f"The true TS is **{truth.ts:.2f}**. From {rows:,} rows, ETS is **{last['ets']:.2f}**"
    if outcome.reason:
        text += f", and the recovered TS is not reliable. {message(outcome.reason)}"
    else:
        text += (
            f", while the {outcome.cells} recovered cells give TS **{last['ts']:.2f}** and ATS "
            f"{outcome.ats:.2f} (truly {truth.ats:.2f}). The band is a 95% interval."
        )
    if not outcome.curves["reliable"].all():
        text += " Hollow points are not reliable."
    st.markdown(text)


def _code(link: Link) -> str:
    target, source = pair(link, "convergence")
    seed = link["seed"]
    body = f"""
print(f"True TS {{tasksim.exact_similarity(target, source).ts:.2f}}")
tree = tasksim.rules.Tree(max_depth=None)
for rows in {_sizes(link)}:
    tasks = target.sample(rows, seed={seed}), source.sample(rows, seed={seed + 1})
    ets = tasksim.empirical_similarity(*tasks, tree, seed={seed}).ets
    recovered = tasksim.recovered_similarity(*tasks, seed={seed})
    print(f"{{rows}} rows: ETS {{ets:.2f}}, recovered TS {{recovered.ts:.2f}}")"""
    return script(body, target=target, source=source)


LESSON = Lesson(
    key="convergence",
    tab="Recovery",
    title="More rows do not bring ETS to the truth",
    lead="A fully grown tree cuts a noisy source ever finer as rows are added, and fine cells suit "
    "any target, so ETS drifts toward 1. Recovering the source's connected cells avoids this.",
    try_this="Raise the rows to 30,000. Then choose F-XOR as the source and see how many rows its "
    "16 cells need.",
    formula=r"""If the cells $\mathcal{A}_n$ shrink to points as the rows $n$ grow, then for every
target (the paper's Theorem 4.4)

$$
TS(F^T, F^S_n) \to 1
$$

The recovered estimate instead lets each row's neighbours vote on its label, and joins rows of one
label into connected cells $\hat A$, which do not join through a point. With the target's labels
$\hat h_T$ voted likewise, it counts

$$
\frac{1}{n} \sum_{\hat A} \max_y \, \#\{i : x_i \in \hat A,\ \hat h_T(x_i) = y\}
$$

and corrects for blurred boundaries. That it settles on TS is measured, not proved.""",
    fields=pair_fields("convergence", "rxor", DistributionSpec("xor").but(noise=0.1))
    | {"convergence.rows": OneOf(_MOST_ROWS[0], _MOST_ROWS)},
    controls=_controls,
    show=_show,
    code=_code,
)
