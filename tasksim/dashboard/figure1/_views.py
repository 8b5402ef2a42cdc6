"""What the Figure 1 page shows."""

from __future__ import annotations

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim._base import Booleans, distinct_names
from tasksim.dashboard import shell
from tasksim.dashboard.explore import FIELDS as EXPLORE_FIELDS
from tasksim.dashboard.figure1._settings import Figure1Settings, pick_rows
from tasksim.dashboard.shell import Code, Computation, Link
from tasksim.experiments import Figure1, RecoveredMatrices
from tasksim.plots import choosable_heatmap, samples_figure
from tasksim.rules import rule_title

#: With more distributions than this, four matrices do not fit side by side.
_FEW = 5
_MATRIX_ASPECT = 0.92
_KEPT = 16


def show(link: Link) -> Code | None:
    """Draw the samples and the six matrices. The recovered ones come last, as they are slowest."""
    settings = Figure1Settings.of(link)
    if len(settings.tasks) < 2:
        st.info("Choose at least two distributions to compare.")
        return None
    with _strip(link):
        _samples(link)
    result = Computation(
        "figure1",
        settings,
        settings.compute,
        label="Comparing every pair",
        seconds=settings.seconds,
        button="Compare every pair",
        shared=True,
        keep=_KEPT,
    ).run()
    if result is None:
        return None
    _matrices(link, result)
    recovered = Computation(
        "figure1_recovered",
        settings,
        lambda progress: result.recover(progress=progress),
        label="Recovering cells",
        seconds=settings.recovery_seconds,
        button="Recover TS and ATS from the samples",
        shared=True,
        keep=_KEPT,
    ).run()
    with _row(link, "recovered_matrices"):
        if recovered is not None:
            _recovered_matrices(link, result, recovered)
        if not link.presenting:
            with st.container(key="pair"):
                _pair_chooser(link, list(result.ts.index))
    if not link.presenting:
        shell.notes([*result.notes, *(recovered.notes if recovered else ())])
    return settings.python


def _strip(link: Link) -> DeltaGenerator:
    """Return the samples' place. A slide has its control there, to leave room for the matrices."""
    if not link.presenting:
        return st.container(gap="xsmall")
    control, samples = st.columns([1, 3], vertical_alignment="center")
    with control:
        pick_rows(link)
    return samples.container(gap=None)


def _samples(link: Link) -> None:
    """Show each distribution's sample over its true cells."""
    chosen = [spec.build() for spec in link["tasks"]]
    columns = min(len(chosen), 4) if shell.on_phone() else len(chosen)
    names = distinct_names([one.name for one in chosen])
    drawn = [one.sample(link["rows"], seed=link["seed"]) for one in chosen]
    samples = [task.relabel(task.y, name) for task, name in zip(drawn, names, strict=True)]
    shell.chart(
        samples_figure(chosen, samples, shell.type_size(link), columns),
        "samples",
        alt=f"A sample of each distribution over its true cells: {', '.join(names)}.",
        title="A sample of each distribution over its true cells",
        aspect=0.88 * columns / -(-len(chosen) // columns),
    )
    classes = np.unique(np.concatenate([one.classes for one in chosen]))
    st.caption(shell.class_legend("samples", classes), text_alignment="center")


def _row(link: Link, key: str) -> DeltaGenerator:
    """Return a row of matrices, which the style sheet wraps sooner if they are large."""
    return st.container(horizontal=True, key=key if len(link["tasks"]) <= _FEW else f"large_{key}")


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
    with _row(link, "matrices"):
        for key, (title, sentence) in shown.items():
            rule = link["fine" if key == "ets_fine" else "coarse"]
            _matrix(link, key, getattr(result, key), title, sentence, rule=rule)


def _recovered_matrices(link: Link, result: Figure1, recovered: RecoveredMatrices) -> None:
    """Show the estimates of TS and ATS, under the exact ones."""
    doubtful = ~recovered.reliable.to_numpy()
    for name, estimate, truth in (
        ("TS", recovered.ts, result.ts),
        ("ATS", recovered.ats, result.ats),
    ):
        worst = (estimate - truth).abs().to_numpy().max()
        sentence = f"From the samples' connected cells; at worst {worst:.2f} from exact {name}."
        if doubtful.any():
            sentence += " Entries with ? are not reliable; the notes say why."
        key, title = f"recovered_{name.lower()}", f"{name}, recovered"
        _matrix(link, key, estimate, title, sentence, doubtful, rule=link["coarse"], recovered=True)


def _matrix(
    link: Link,
    key: str,
    matrix: pd.DataFrame,
    title: str,
    sentence: str,
    doubtful: Booleans | None = None,
    **settings: object,
) -> None:
    """Show a matrix, and open a clicked pair in Explore with these further ``settings``."""
    rows = [
        f"{target}: {', '.join(f'{value:.2f}' for value in values)}."
        for target, values in matrix.iterrows()
    ]
    guide = {"Rows": "targets", "Columns": "sources"}
    if doubtful is not None and doubtful.any():
        guide["Entries with ?"] = "not reliable"
    with st.container(gap="xsmall"):
        event = shell.chart(
            choosable_heatmap(matrix, title, shell.type_size(link), doubtful),
            key,
            alt=f"{title}, for each target from {', '.join(matrix.columns)}. {' '.join(rows)}",
            title=shell.spell_out(title),
            tasks=guide,
            aspect=_MATRIX_ASPECT,
            on_select="rerun",
            selection_mode="points",
        )
        st.caption(sentence)
    for point in event.selection.points:
        query = _explore_query(link, int(point["y"]), int(point["x"]), **settings)
        st.switch_page(shell.page("explore"), query_params=query)


@st.fragment
def _pair_chooser(link: Link, names: list[str]) -> None:
    st.markdown("**See why.** Click any entry to open that pair in Explore, or choose it here.")
    with st.container(horizontal=True):
        target = st.selectbox("Target (row)", names)
        source = st.selectbox("Source (column)", names, index=len(names) - 1)
    query = _explore_query(link, names.index(target), names.index(source), rule=link["coarse"])
    st.page_link(
        shell.page("explore"),
        label="Open in Explore",
        icon=":material/open_in_full:",
        query_params=query,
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
    return shell.write_query(EXPLORE_FIELDS, values) | ({"present": "1"} if link.presenting else {})
