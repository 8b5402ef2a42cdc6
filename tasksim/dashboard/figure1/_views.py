"""What the Figure 1 page shows."""

from __future__ import annotations

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from tasksim.dashboard.explore import FIELDS as EXPLORE_FIELDS
from tasksim.dashboard.figure1._settings import Figure1Settings
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.computing import Computation
from tasksim.dashboard.shared.controls import (
    rule_title,
)
from tasksim.dashboard.shared.export import type_size
from tasksim.dashboard.shared.link import Link, write_query
from tasksim.dashboard.shared.navigation import page
from tasksim.dashboard.shared.ui import chart, notes
from tasksim.dashboard.shared.web import add_style
from tasksim.experiments import Figure1, RecoveredMatrices
from tasksim.plots import choosable_heatmap, samples_figure

_NO_TOOLBAR = {"displayModeBar": False}
_KEPT = 16


def show(link: Link) -> Code | None:
    """Draw the samples and the six matrices. The recovered ones come last, as they are slowest."""
    add_style("toy")
    settings = Figure1Settings.of(link)
    if len(settings.tasks) < 2:
        st.info("Choose at least two distributions to compare.")
        return None
    result = Computation(
        "figure1",
        settings,
        settings.compute,
        label="Comparing every pair",
        seconds=settings.seconds,
        shared=True,
        keep=_KEPT,
    ).run()
    if result is None:
        return None
    _samples(link, result)
    _matrices(link, result)
    recovered = Computation(
        "figure1_recovered",
        settings,
        lambda progress: result.recover(progress=progress),
        label="Recovering cells",
        shared=True,
        keep=_KEPT,
    ).run_now()
    _recovered_matrices(link, result, recovered)
    if not link.presenting:
        notes([*result.notes, *recovered.notes])
    return settings.python


def _samples(link: Link, result: Figure1) -> None:
    """Show each distribution's sample over its true cells."""
    chosen = [spec.build() for spec in link["tasks"]]
    figure = samples_figure(chosen, result.targets, type_size(link))
    chart(
        figure, "samples", height="stretch", config=_NO_TOOLBAR, alt="A sample of each distribution"
    )


def _matrices(link: Link, result: Figure1) -> None:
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


def _recovered_matrices(link: Link, result: Figure1, recovered: RecoveredMatrices) -> None:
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
