"""What the page shows of a comparison."""

from __future__ import annotations

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tasksim import plots
from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.compare._work import FollowUps
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.computing import run_all
from tasksim.dashboard.shared.export import downloads
from tasksim.dashboard.shared.uploads import single_file
from tasksim.data import Tasks, predictions
from tasksim.plots import ReportParts, render_report
from tasksim.transfer import Comparison, comparison_fields

_PREVIEW_ROWS = 200
_SIDE_BY_SIDE = 10


def verdict(result: Comparison) -> None:
    """The answer in words."""
    st.markdown(f"#### {ui.literal(result.headline)}", anchors=False)
    st.markdown(ui.literal(result.advice))


def intervals(result: Comparison) -> None:
    """Errors and similarities as ranked intervals."""
    left, right = st.columns(2)
    with left:
        ui.chart(plots.error_intervals(result), "compare_errors")
        st.caption(plots.errors_caption(result))
    with right:
        ui.chart(plots.similarity_intervals(result), "compare_similarity")
        st.caption(plots.SIMILARITY)


def all_pairs(follow_ups: FollowUps) -> None:
    """Both matrices, in clustered order."""
    if (matrices := follow_ups.matrices().run()) is None:
        return
    st.caption(plots.MATRICES)
    figures = plots.clustered_heatmaps(*matrices)
    places = st.columns(2) if len(matrices[0]) <= _SIDE_BY_SIDE else [st.container()] * 2
    for place, figure, key in zip(places, figures, ("similarity", "ets"), strict=True):
        with place:
            ui.chart(figure, f"compare_{key}_matrix")


@st.fragment
@ui.guard()
def why(follow_ups: FollowUps) -> None:
    """One source's cells, reach and learning curve."""
    source = st.selectbox("Source", follow_ups.result.table.index.tolist(), width=360)
    explanation = follow_ups.explanation(source).run_now()
    st.markdown(plots.CELLS)
    left, right = st.columns([3, 2])
    left.table(plots.largest_cells(explanation).reset_index().map(ui.literal))
    with right:
        ui.chart(plots.cell_mixes(explanation), "compare_cells")
    st.markdown(ui.literal(plots.reach(explanation)))

    left, right = st.columns(2)
    with left:
        names = explanation._rows[0].columns.tolist()
        picture, columns = st.container(), None
        if len(names) <= 2 or st.toggle("Choose two columns in place of the projection"):
            with st.container(horizontal=True):
                columns = [
                    st.selectbox("Across", names),
                    st.selectbox("Up", names, min(1, len(names) - 1)),
                ]
        with picture:
            ui.chart(plots.flat_view(explanation, columns), "compare_view")
            st.caption(plots.VIEW)
    with right:
        if (curve := follow_ups.curve(source).run()) is not None:
            curves = plots.learning_curves(curve, source, follow_ups.result.balanced)
            ui.chart(curves, "compare_curve")
            st.caption(plots.CURVE)


def predict(follow_ups: FollowUps, tasks: Tasks) -> None:
    """Label a file of new rows."""
    result, target = follow_ups.result, follow_ups.result.tasks[0].name
    options = [*result.table.index, target]
    left, right = st.columns(2)
    name = left.selectbox(
        "Learn from",
        options,
        options.index(result.best or target),
        format_func=lambda name: "the target alone" if name == target else f"the target and {name}",
    )
    row = result.table.iloc[0] if name == target else result.table.loc[name]
    error = row["error_alone" if name == target else "error_with"]
    left.caption(f"This model's cross-validated {result.error_name} is {error:.1%}.")
    with right:
        upload = single_file("New rows, with the target's columns", "compare_new_rows")
    if upload is None:
        sample = follow_ups.result.tasks[0].X[:5]
        pattern = "new_rows.csv", lambda: to_csv(pd.DataFrame(sample), index=False)
        with left:
            downloads({"Five of the target's rows, as a pattern": pattern})
        return
    if (model := follow_ups.model(name).run()) is None:
        return
    new = tasks.read_rows(upload.data, upload.name)
    rows = predictions(model, new).frame
    shares = "; ".join(f"{how}, {share:.0%}" for how, share in model.strategies_.items() if share)
    st.caption(f"Where its evidence comes from: {shares}.")
    added = new.frame.shape[1]
    order = [*rows.columns[added:], *rows.columns[:added]]
    st.dataframe(rows.head(_PREVIEW_ROWS)[order], hide_index=True)
    label = (
        f"Download all {len(rows):,} predictions" if len(rows) > 1 else "Download the prediction"
    )
    downloads({label: ("predictions.csv", lambda: to_csv(rows, index=False))})
    ui.notes(new.notes, title="Notes on the new rows", expanded=True)


def numbers(result: Comparison) -> DeltaGenerator:
    """The ranked table and what folds away. Returns the place for the downloads."""
    st.markdown("##### Ranked sources", anchors=False)
    st.dataframe(plots.ranking(result))
    place = st.container()
    with st.expander("What the columns mean"):
        st.markdown("\n".join(f"- **{name}**: {said}" for name, said in plots.COLUMNS.items()))
    with st.expander("Other scores: LEEP, NCE, LogME, H-score, TransRate"):
        st.caption(plots.SCORES)
        st.dataframe(plots.other_scores(result))
    return place


def report(follow_ups: FollowUps, code: str) -> None:
    """The downloads. The report and the JSON are offered once the work in them is finished."""
    result, source = follow_ups.result, str(follow_ups.result.table.index[0])
    explanation, curve = follow_ups.explanation(source), follow_ups.curve(source)
    matrices, recovered = follow_ups.matrices(), follow_ups.recovered()
    files = {
        "Table (CSV)": ("comparison.csv", lambda: to_csv(result.to_frame())),
        "Python": ("comparison.py", lambda: code),
    }
    row = st.container()
    if run_all(
        "compare_report",
        [explanation, curve, matrices, recovered],
        label="Preparing the report",
        button="Prepare the report and JSON",
        on_request=True,
    ):
        parts = ReportParts(source, explanation.get(), curve.get(), matrices.get(), recovered.get())
        files["JSON"] = (
            "comparison.json",
            lambda: to_json(comparison_fields(result, parts.recovered)),
        )
        files["Report (HTML)"] = "comparison.html", lambda: render_report(result, parts, code)
    with row:
        downloads(files)
