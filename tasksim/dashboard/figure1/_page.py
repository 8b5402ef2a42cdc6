"""The Figure 1 page: its link and controls, the samples, and the matrices."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim._base import Booleans, Progress, distinct_names
from tasksim.dashboard import shell
from tasksim.dashboard.explore import FIELDS as EXPLORE_FIELDS
from tasksim.dashboard.shell import SEED, Code, Computation, Flag, Link, RuleField
from tasksim.dashboard.toys import (
    RECOVERY_COST,
    ROWS,
    TOY_ROWS_A_SECOND,
    DistributionsField,
    DistributionSpec,
    pick_distributions,
)
from tasksim.experiments import FINE_RULE, Figure1, RecoveredMatrices, figure1
from tasksim.plots import Figure, choosable_heatmap, heatmap_width, samples_figure
from tasksim.rules import rule_text

_MOST = 8

FIELDS = {
    "tasks": DistributionsField(("xor", "quads", "rxor", "fxor"), _MOST),
    "coarse": RuleField(rule_text("pruned")),
    "fine": RuleField(FINE_RULE),
    "rows": ROWS,
    "seed": SEED,
    "recovered": Flag(),
}

#: Roughly what each pair of distributions adds to a stage of the work, whatever the rows.
_SECONDS_A_PAIR = 0.03
#: The width of each of four matrices in a row, in a window of 1280 pixels.
_QUARTER_PIXELS = 213
_MATRIX_ASPECT = 0.92
_KEPT = 16


@dataclass(frozen=True)
class Figure1Settings:
    """The arguments of ``experiments.figure1``, as the page holds them."""

    tasks: tuple[DistributionSpec, ...]
    coarse: str
    fine: str
    rows: int
    seed: int

    @classmethod
    def of(cls, link: Link) -> Figure1Settings:
        return cls(*(link[field.name] for field in fields(cls)))

    @property
    def seconds(self) -> float:
        """A rough cost of :meth:`compute`."""
        return self._seconds(shell.rule_cost(self.coarse) + shell.rule_cost(self.fine))

    @property
    def recovery_seconds(self) -> float:
        """A rough cost of the recovered matrices."""
        return self._seconds(RECOVERY_COST)

    def _seconds(self, cost: int) -> float:
        size = len(self.tasks)
        return cost * self.rows * size / TOY_ROWS_A_SECOND + _SECONDS_A_PAIR * size**2

    def compute(self, progress: Progress) -> Figure1:
        """Return the exact and empirical matrices."""
        return figure1(
            [spec.build() for spec in self.tasks],
            rows=self.rows,
            coarse=self.coarse,
            fine=self.fine,
            seed=self.seed,
            progress=progress,
        )

    def python(self) -> str:
        """Return a script that prints the page's matrices."""
        listed = "".join(f"        {spec.code()},\n" for spec in self.tasks)
        return (
            "from tasksim import distributions as d, experiments, rules\n\n"
            f"result = experiments.figure1(\n    [\n{listed}    ],\n    rows={self.rows},\n"
            f"    coarse={shell.rule_code(self.coarse)},\n    fine={shell.rule_code(self.fine)},\n"
            f"    seed={self.seed},\n)\nrecovered = result.recover()\n"
            "for matrix in result.ts, result.ats, result.ets_coarse, result.ets_fine:\n"
            "    print(matrix.round(2))\n"
            'print(recovered.ts.round(2), recovered.ats.round(2), sep="\\n")'
        )


def open_link() -> Link:
    """Return the page's settings."""
    return Link("figure1", FIELDS)


def _pick_rows(link: Link) -> None:
    """Show the sample size, which the estimates follow and the exact values do not."""
    shell.pick_size(link, "rows", "Rows in each sample")


def main_control(link: Link) -> None:
    """Offer the distributions above the matrices on a phone, where the sidebar is out of sight."""
    if shell.on_phone():
        _pick_tasks(link)


def _pick_tasks(link: Link) -> None:
    pick_distributions(link, "tasks", f"**Distributions**: 2 to {_MOST}", _MOST)


def controls(link: Link) -> None:
    """Show the thumbnails and the settings of ETS."""
    if not shell.on_phone():
        _pick_tasks(link)
    shell.pick_rule(link, "coarse", "Coarse rule")
    shell.pick_rule(link, "fine", "Overpartitioning rule")
    _pick_rows(link)
    shell.pick_seed(link)


def show(link: Link) -> Code | None:
    """Draw the samples and the paper's four matrices and, on request, the recovered ones."""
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
    if not link.presenting:
        _further(link, list(result.ts.index))
    recovered = _recover(settings, result) if link["recovered"] else None
    if recovered is not None:
        _recovered_matrices(link, result, recovered)
    if not link.presenting:
        shell.notes([*result.notes, *(recovered.notes if recovered else ())])
    return settings.python


def _recover(settings: Figure1Settings, result: Figure1) -> RecoveredMatrices | None:
    return Computation(
        "figure1_recovered",
        settings,
        lambda progress: result.recover(progress=progress),
        label="Recovering cells",
        seconds=settings.recovery_seconds,
        button="Recover TS and ATS from the samples",
        shared=True,
        keep=_KEPT,
    ).run()


def _strip(link: Link) -> DeltaGenerator:
    """Return the samples' place. A slide has its control there, to leave room for the matrices."""
    if not link.presenting:
        return st.container(gap="xsmall")
    control, samples = st.columns([1, 3], vertical_alignment="center")
    with control:
        _pick_rows(link)
    return samples.container(gap=None)


def _samples(link: Link) -> None:
    """Show each distribution's sample over its true cells."""
    chosen = [spec.build() for spec in link["tasks"]]
    columns = min(len(chosen), 4) if shell.on_phone() else len(chosen)
    names = ", ".join(one.name for one in chosen)
    shell.chart(
        _samples_figure(link["tasks"], link["rows"], link["seed"], shell.type_size(link), columns),
        "samples",
        alt=f"A sample of each distribution over its true cells: {names}.",
        title="A sample of each distribution over its true cells",
        aspect=0.88 * columns / -(-len(chosen) // columns),
    )
    classes = np.unique(np.concatenate([one.classes for one in chosen]))
    st.caption(shell.class_legend("samples", classes), text_alignment="center")


@lru_cache(_KEPT)
def _samples_figure(
    tasks: tuple[DistributionSpec, ...], rows: int, seed: int, type_size: int, columns: int
) -> Figure:
    chosen = [spec.build() for spec in tasks]
    names = distinct_names([one.name for one in chosen])
    samples = [one.named(name).sample(rows, seed) for one, name in zip(chosen, names, strict=True)]
    return samples_figure(chosen, samples, type_size, columns)


def _row(result: Figure1, key: str) -> DeltaGenerator:
    """Return a row of matrices, which the style sheet wraps sooner if they need the room."""
    small = heatmap_width(list(result.ts.index)) <= _QUARTER_PIXELS
    return st.container(horizontal=True, key=key if small else f"large_{key}")


def _matrices(link: Link, result: Figure1) -> None:
    """Show exact TS and ATS beside ETS under the two rules."""

    def gap(ets: pd.DataFrame) -> str:
        excess = (ets - result.ts).to_numpy().mean()
        return f"On average {abs(excess):.2f} {'above' if excess >= 0 else 'below'} TS."

    shown = {
        "ts": ("TS, exact", "The share of the target that source cells get right."),
        "ats": ("ATS, exact", "The same without tied cells."),
        "ets_coarse": ("ETS, coarse rule", gap(result.ets_coarse)),
        "ets_fine": ("ETS, overpartitioning", gap(result.ets_fine)),
    }
    with _row(result, "matrices"):
        for key, (title, sentence) in shown.items():
            rule = link["fine" if key == "ets_fine" else "coarse"]
            _matrix(link, key, getattr(result, key), title, sentence, rule=rule)


def _recovered_matrices(link: Link, result: Figure1, recovered: RecoveredMatrices) -> None:
    """Show the estimates of TS and ATS, under the exact ones."""
    uncertain, row = ~recovered.reliable.to_numpy(), _row(result, "recovered_matrices")
    for name, estimate, truth in (
        ("TS", recovered.ts, result.ts),
        ("ATS", recovered.ats, result.ats),
    ):
        worst = (estimate - truth).abs().to_numpy().max()
        sentence = f"From the samples' connected cells; at worst {worst:.2f} from exact {name}."
        if uncertain.any():
            sentence += " Entries with ? are not reliable; the notes say why."
        key, title = f"recovered_{name.lower()}", f"{name}, recovered"
        with row:
            _matrix(
                link, key, estimate, title, sentence, uncertain, rule=link["coarse"], recovered=True
            )


def _matrix(
    link: Link,
    key: str,
    matrix: pd.DataFrame,
    title: str,
    sentence: str,
    uncertain: Booleans | None = None,
    **settings: object,
) -> None:
    """Show a matrix, and open a clicked pair in Explore with these further ``settings``."""
    rows = [
        f"{target}: {', '.join(f'{value:.2f}' for value in values)}."
        for target, values in matrix.iterrows()
    ]
    guide = {"Rows": "targets", "Columns": "sources"}
    if uncertain is not None and uncertain.any():
        guide["Entries with ?"] = "not reliable"
    type_size = shell.type_size(link)
    figure = Computation(
        f"figure1_{key}_heatmap",
        (Figure1Settings.of(link), type_size),
        lambda progress: choosable_heatmap(matrix, title, type_size, uncertain).to_dict(),
        label="",
        shared=True,
        keep=_KEPT,
    )
    with st.container(gap="xsmall"):
        event = shell.chart(
            figure.get(),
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


def _further(link: Link, names: list[str]) -> None:
    """Offer the recovered matrices, and a way to an entry that needs no click on a picture."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.toggle("Recover TS and ATS from the samples", **link.bind("recovered"))
        with st.popover("Choose a pair"):
            _pair_chooser(link, names)
    st.caption("Rows are targets and columns are sources; the paper has them the other way round.")


@st.fragment
def _pair_chooser(link: Link, names: list[str]) -> None:
    target = st.selectbox("Target (row)", names, key="pair.target", persist_state="session")
    source = st.selectbox(
        "Source (column)", names, len(names) - 1, key="pair.source", persist_state="session"
    )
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
