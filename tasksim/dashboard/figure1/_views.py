"""The parts of the Figure 1 page."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tasksim.dashboard.explore import FIELDS as EXPLORE_FIELDS
from tasksim.dashboard.shared.link import Link, write_query
from tasksim.dashboard.shared.navigation import page
from tasksim.dashboard.shared.share import type_size
from tasksim.dashboard.shared.toys.picker import pick_distributions
from tasksim.dashboard.shared.toys.recipe import Recipe, RecipesField
from tasksim.dashboard.shared.toys.sampling import (
    ROWS,
    SEED,
    RuleField,
    pick_rows,
    pick_rule,
    pick_seed,
    rule_code,
    rule_text,
    rule_title,
)
from tasksim.dashboard.shared.ui import chart, progress
from tasksim.experiments import FINE_RULE, Figure1, RecoveredMatrices, figure1
from tasksim.plots import choosable_heatmap, samples_figure

MOST = 8

FIELDS = {
    "tasks": RecipesField(("xor", "quads", "rxor", "fxor"), MOST),
    "coarse": RuleField(rule_text("pruned")),
    "fine": RuleField(FINE_RULE),
    "rows": ROWS,
    "seed": SEED,
}

_QUICK_ROWS = 12_000
_NO_TOOLBAR = {"displayModeBar": False}


@dataclass(frozen=True)
class Settings:
    """The arguments of ``experiments.figure1``, as the page holds them."""

    tasks: tuple[Recipe, ...]
    coarse: str
    fine: str
    rows: int
    seed: int

    @classmethod
    def of(cls, link: Link) -> Settings:
        return cls(*(link[name] for name in FIELDS))

    def python(self) -> str:
        """Return a script that prints the page's matrices."""
        listed = "".join(f"        {recipe.code()},\n" for recipe in self.tasks)
        return (
            "from tasksim import distributions as d, experiments, rules\n\n"
            f"result = experiments.figure1(\n    [\n{listed}    ],\n    rows={self.rows},\n"
            f"    coarse={rule_code(self.coarse)},\n    fine={rule_code(self.fine)},\n"
            f"    seed={self.seed},\n)\nrecovered = result.recover()\n"
            "for matrix in result.ts, result.ats, result.ets_coarse, result.ets_fine:\n"
            "    print(matrix.round(2))\n"
            'print(recovered.ts.round(2), recovered.ats.round(2), sep="\\n")'
        )


@dataclass
class _Results:
    figure: Figure1 | None = None
    recovered: RecoveredMatrices | None = None


@lru_cache(maxsize=16)
def _kept(settings: Settings) -> _Results:
    """Return where results go. Work is done outside the cache, so that it can show progress."""
    return _Results()


def wanted(settings: Settings) -> bool:
    """Return whether to compute now. What takes many seconds waits for a button."""
    if settings.rows * len(settings.tasks) <= _QUICK_ROWS or _kept(settings).figure is not None:
        return True
    st.info("This many rows take a while. Press Compute when the settings are ready.")
    return st.button("Compute", key="compute", type="primary")


def compute(settings: Settings) -> Figure1:
    """Return the exact and empirical matrices."""
    kept = _kept(settings)
    with progress("Comparing every pair") as advance:
        kept.figure = kept.figure or figure1(
            [recipe.build() for recipe in settings.tasks],
            rows=settings.rows,
            coarse=settings.coarse,
            fine=settings.fine,
            seed=settings.seed,
            progress=advance,
        )
    return kept.figure


def recover(settings: Settings, result: Figure1) -> RecoveredMatrices:
    """Return the recovered matrices."""
    kept = _kept(settings)
    with progress("Recovering cells") as advance:
        kept.recovered = kept.recovered or result.recover(progress=advance)
    return kept.recovered


def controls(link: Link) -> None:
    """Show the thumbnails, and fold away the settings of ETS."""
    with st.container(horizontal=True, vertical_alignment="center"):
        pick_distributions(link, "tasks", f"Distributions, 2 to {MOST}", MOST)
        menu = st.popover("Rules and rows", key="settings", on_change="rerun")
    if menu.open:
        with menu:
            pick_rule(link, "coarse", "Coarse rule")
            pick_rule(link, "fine", "Overpartitioning rule")
            pick_rows(link, "rows", "Rows in each sample")
            pick_seed(link)


def samples(link: Link, result: Figure1) -> None:
    """Show each distribution's sample over its true cells."""
    chosen = [recipe.build() for recipe in link["tasks"]]
    figure = samples_figure(chosen, result.targets, type_size(link))
    chart(
        figure, "samples", height="stretch", config=_NO_TOOLBAR, alt="A sample of each distribution"
    )


def matrices(link: Link, result: Figure1) -> None:
    """Show exact TS and ATS beside ETS under the two rules."""

    def gap(ets: pd.DataFrame) -> str:
        excess = (ets - result.ts).to_numpy().mean()
        return f"On average {abs(excess):.2f} {'above' if excess >= 0 else 'below'} TS."

    coarse, fine = (rule_title(link[name]) for name in ("coarse", "fine"))
    shown = {
        "ts": ("TS, exact", "The share of the target that relabelled source cells get right."),
        "ats": ("ATS, exact", "The same without tied cells. At 0, the source is adversarial."),
        "ets_coarse": ("ETS, coarse rule", f"From samples ({coarse}). {gap(result.ets_coarse)}"),
        "ets_fine": (
            "ETS, overpartitioning",
            f"From samples ({fine}). {gap(result.ets_fine)}",
        ),
    }
    with st.container(horizontal=True, key="matrices"):
        for key, (title, sentence) in shown.items():
            rule = link["fine" if key == "ets_fine" else "coarse"]
            figure = choosable_heatmap(getattr(result, key), title, type_size(link))
            _matrix(link, key, figure, sentence, rule=rule)


def recovered_matrices(link: Link, result: Figure1, recovered: RecoveredMatrices) -> None:
    """Show the estimates of TS and ATS, under the exact ones."""
    doubtful = ~recovered.reliable.to_numpy()
    with st.container(horizontal=True, key="recovered_matrices"):
        for name, estimate, truth in (
            ("TS", recovered.ts, result.ts),
            ("ATS", recovered.ats, result.ats),
        ):
            worst = (estimate - truth).abs().to_numpy().max()
            sentence = f"From the samples' connected cells; at worst {worst:.2f} from exact {name}."
            if doubtful.any():
                sentence += " Entries with ? are not reliable; the notes say why."
            figure = choosable_heatmap(estimate, f"{name}, recovered", type_size(link), doubtful)
            key = f"recovered_{name.lower()}"
            _matrix(link, key, figure, sentence, rule=link["coarse"], recovered=True)
        if not link.presenting:
            with st.container(key="pair"):
                _pair_chooser(link, list(result.ts.index))


def _matrix(link: Link, key: str, figure: go.Figure, sentence: str, **settings: object) -> None:
    with st.container(gap=None):
        event = chart(figure, key, on_select="rerun", selection_mode="points", config=_NO_TOOLBAR)
        st.caption(sentence)
    for point in event.selection.points:
        query = _explore_query(link, int(point["y"]), int(point["x"]), **settings)
        st.switch_page(page("explore"), query_params=query)


@st.fragment
def _pair_chooser(link: Link, names: list[str]) -> None:
    st.markdown("**See why.** Click any entry to open that pair in Explore, or choose it here.")
    with st.container(horizontal=True):
        target = st.selectbox("Target (row)", names)
        source = st.selectbox("Source (column)", names, index=len(names) - 1)
    query = _explore_query(link, names.index(target), names.index(source), rule=link["coarse"])
    st.page_link(
        page("explore"), label="Open in Explore", icon=":material/open_in_full:", query_params=query
    )


def _explore_query(link: Link, row: int, column: int, **settings: object) -> dict[str, str]:
    values = {
        "target": link["tasks"][row],
        "source": link["tasks"][column],
        "target_rows": link["rows"],
        "source_rows": link["rows"],
        "seed": link["seed"],
        **settings,
    }
    return write_query(EXPLORE_FIELDS, values) | ({"present": "1"} if link.presenting else {})
