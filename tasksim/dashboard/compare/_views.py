"""What the page shows of a comparison."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim import plots
from tasksim._utils.output import to_csv, to_json
from tasksim.dashboard.compare._state import may_start
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.uploads import in_page_words, single_file
from tasksim.data import Tasks
from tasksim.plots import render_report
from tasksim.transfer import Comparison, Dossier, error_name, predictions

_PREVIEW_ROWS = 200
_SIDE_BY_SIDE = 10


def verdict(result: Comparison) -> None:
    """The answer, then errors and similarities as ranked intervals."""
    st.markdown(f"#### {ui.literal(result.headline)}", anchors=False)
    st.markdown(ui.literal(result.advice))
    left, right = st.columns(2)
    with left:
        ui.chart(plots.error_intervals(result), "compare_errors")
        st.caption(plots.errors_caption(result))
    with right:
        ui.chart(plots.similarity_intervals(result), "compare_similarity")
        st.caption(plots.SIMILARITY)


def all_pairs(dossier: Dossier) -> None:
    """Both matrices, in clustered order."""
    if not may_start(dossier, "Compare all pairs", "matrices"):
        return
    if not dossier.has("matrices"):
        with ui.cancellable("Comparing all pairs…", "compare_matrices") as advance:
            dossier.matrices(advance)
    st.caption(plots.MATRICES)
    figures = plots.clustered_heatmaps(*dossier.matrices())
    places = st.columns(2) if len(dossier.study.tasks) <= _SIDE_BY_SIDE else [st.container()] * 2
    for place, figure, key in zip(places, figures, ("similarity", "ets"), strict=True):
        with place:
            ui.chart(figure, f"compare_{key}_matrix")


@st.fragment
@ui.guard()
def why(dossier: Dossier) -> None:
    """One source's cells, reach and learning curve."""
    source = st.selectbox("Source", dossier.result.table.index.tolist(), width=360)
    with st.spinner("Reading the source's cells…"):
        explanation = dossier.explanation(source)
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
        if may_start(dossier, "Draw the learning curve", "curve", source):
            if not dossier.has("curve", source):
                with ui.cancellable("Learning from fewer rows…", "compare_curve") as advance:
                    dossier.curve(source, advance)
            curves = plots.learning_curves(dossier.curve(source), source, dossier.result.balanced)
            ui.chart(curves, "compare_curve")
            st.caption(plots.CURVE)


def predict(dossier: Dossier, tasks: Tasks) -> None:
    """Label a file of new rows."""
    result, target = dossier.result, dossier.study.target.name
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
    left.caption(f"This model's cross-validated {error_name(result.balanced)} is {error:.1%}.")
    with right:
        upload = single_file("New rows, with the target's columns", "compare_new_rows")
    if upload is None:
        sample = dossier.study.target.X[:5]
        left.download_button(
            "Five of the target's rows, as a pattern",
            lambda: to_csv(pd.DataFrame(sample), index=False),
            "new_rows.csv",
            "text/csv",
            on_click="ignore",
        )
        return
    if not dossier.has("model", name):
        if st.session_state.get("compare_model_cancel"):
            st.button("Fit the model")
            return
        with ui.cancellable("Fitting the model…", "compare_model") as advance:
            dossier.model(name, advance)
    model, new = dossier.model(name), tasks.read_rows(upload.data, upload.name)
    rows = predictions(model, new.frame)
    shares = "; ".join(f"{how}, {share:.0%}" for how, share in model.strategies_.items() if share)
    st.caption(f"Where its evidence comes from: {shares}.")
    added = new.frame.shape[1]
    order = [*rows.columns[added:], *rows.columns[:added]]
    st.dataframe(rows.head(_PREVIEW_ROWS)[order], hide_index=True)
    st.download_button(
        f"Download all {len(rows):,} predictions" if len(rows) > 1 else "Download the prediction",
        lambda: to_csv(rows, index=False),
        "predictions.csv",
        "text/csv",
        on_click="ignore",
        type="primary",
    )
    ui.notes(map(in_page_words, new.notes), title="Notes on the new rows", expanded=True)


def numbers(dossier: Dossier, code: str) -> None:
    """The ranked table, the downloads and what folds away."""
    result = dossier.result
    st.markdown("##### Ranked sources", anchors=False)
    st.dataframe(plots.ranking(result))
    files = {
        "Table (CSV)": ("csv", "text/csv", lambda: to_csv(result.to_frame())),
        "JSON": ("json", "application/json", lambda: to_json(dossier.to_dict())),
        "Report (HTML)": ("html", "text/html", lambda: render_report(dossier, code=code)),
        "Python": ("py", "text/x-python", lambda: code),
    }
    with st.container(horizontal=True):
        for label, (suffix, mime, make) in files.items():
            name, icon = f"comparison.{suffix}", ":material/download:"
            st.download_button(label, make, name, mime, on_click="ignore", icon=icon)
    with st.expander("What the columns mean"):
        st.markdown("\n".join(f"- **{name}**: {said}" for name, said in plots.COLUMNS.items()))
    with st.expander("Other scores: LEEP, NCE, LogME, H-score, TransRate"):
        st.caption(plots.SCORES)
        st.dataframe(plots.other_scores(result))
    with st.expander("Python for these numbers"):
        st.code(code)
