"""Predict: new rows with the model's answers, and the model as a file."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from tasksim._base import Progress, as_note, count, to_csv
from tasksim._tasks import Task
from tasksim.dashboard import shell
from tasksim.dashboard.compare._help import compared
from tasksim.dashboard.compare._parts import Answer
from tasksim.dashboard.compare._settings import Choices
from tasksim.dashboard.compare._work import Work
from tasksim.dashboard.shell import Computation
from tasksim.dashboard.uploads import ENCODINGS, most_upload_bytes, single_file
from tasksim.data import (
    NEW_ROWS_FILE,
    Predictions,
    example_files,
    model_file,
    predictions,
    upload_limit,
)
from tasksim.transfer import Comparison, describe_model

_PREVIEW_ROWS = 200
_PREVIEW_COLUMNS = 200
_PATTERN_ROWS = 5
#: Roughly how many bytes of new rows are read and predicted in a second.
_BYTES_A_SECOND = 2**20


def chosen_sources(work: Work, choices: Choices) -> list[str] | None:
    """Return the sources that the visitor chose for this target, or None for the recommended."""
    names = choices.get(f"learn_from {work.target.name}")
    there = {task.name for task in work.sources}
    return None if names is None or not there.issuperset(names) else list(names)


def show(work: Work, source: Task, choices: Choices, answer: Answer) -> None:
    """Draw the tab."""
    result = compared(work, answer)
    if result is None:
        return
    left, right = st.columns(2, gap="medium")
    with left:
        names = _pick_sources(work, result, choices)
    with right:
        new = _new_rows(work)
    answer.say(describe_model(result, names))
    if not names and not result.measured:
        return
    fitting = work.model(result, names)
    model = fitting.run()
    if model is None:
        return
    answer.warn(model.caveats_)
    row = st.container()
    files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
        "The model (joblib)": ("model.joblib", lambda: model_file(model))
    }
    if new is None:
        sample = pd.DataFrame(work.target.X[:_PATTERN_ROWS])
        files["Five target rows, as a pattern"] = (
            "new_rows.csv",
            lambda: to_csv(sample, index=False),
        )
    else:
        key, found = f"compare_encoding_{new[2]}", None
        encoding = st.session_state.get(key)
        with shell.guard():
            found = _predicting(work, fitting, model, encoding, *new).run()
            if found is not None:
                if new[2] is None:
                    st.caption("Until you upload rows, these are new rows of the example.")
                _show_predictions(found)
                answer.warn(found.warnings)
                answer.notes += found.notes
                label = f"{count(len(found.frame), 'prediction')} (CSV)"
                files = {label: ("predictions.csv", lambda: found.csv), **files}
        kinds = [as_note(note).kind for note in found.notes] if found else []
        if encoding or "guessed encoding" in kinds:
            right.selectbox("Encoding", ENCODINGS, None, key=key, placeholder="Detect")
    with row:
        shell.downloads(files)
    st.caption("In Python, `joblib.load` opens the model. The file holds no training rows.")


def _pick_sources(work: Work, result: Comparison, choices: Choices) -> list[str]:
    names = chosen_sources(work, choices)
    names = list(result.recommendation.sources) if names is None else names

    def choose(picked: list[str]) -> None:
        choices.set(**{f"learn_from {work.target.name}": picked})

    st.multiselect(
        "Learn from the target and",
        result.details.index.tolist(),
        placeholder="No source",
        **shell.controlled("compare_learn_from", names, choose),
    )
    return names


def _new_rows(work: Work) -> tuple[str, bytes, str | None] | None:
    """Return the new rows' name and bytes, and their digest unless they are the example's."""
    upload = single_file(
        "New rows, with the target's columns",
        "compare_new_rows",
        with_tables=True,
        hidden=work.link.presenting,
    )
    if upload is not None:
        return upload.name, upload.data, upload.digest
    if not work.chosen.is_example:
        return None
    return "The example's new rows", _example_rows(work.link["example"]), None


@st.cache_resource(max_entries=2, show_spinner=False)
def _example_rows(name: str) -> bytes:
    return example_files(name)[NEW_ROWS_FILE].encode()


def _predicting(
    work: Work,
    fitting: Computation[Any],
    model: Any,
    encoding: str | None,
    name: str,
    data: bytes,
    digest: str | None,
) -> Computation[Predictions]:
    tasks, target, limit = work.chosen.tasks, work.target, most_upload_bytes()

    def predict(_: Progress) -> Predictions:
        with upload_limit(limit):
            return predictions(model, tasks.read_rows(data, name, target=target, encoding=encoding))

    return Computation(
        "compare_predictions",
        (fitting.key, name, digest, encoding),
        predict,
        label="Predicting",
        button="Predict",
        seconds=len(data) / _BYTES_A_SECOND,
        shared=digest is None,
        keep=2,
    )


def _show_predictions(found: Predictions) -> None:
    rows, flag = found.frame.head(_PREVIEW_ROWS), found.added[-1]
    if found.score:
        st.markdown(shell.literal(found.score))
    ours = found.added[:-1]
    if found.frame[flag].ne("").any():
        ours.insert(0, flag)
    theirs = [name for name in rows.columns if name not in found.added][:_PREVIEW_COLUMNS]
    bar = st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f", color="blue")
    shell.dataframe(
        rows[[*ours, *theirs]],
        hide_index=True,
        height=min(38 + 35 * len(rows), 353),
        column_config=dict.fromkeys(found.probabilities, bar),
    )
    if len(found.frame) > _PREVIEW_ROWS:
        st.caption(f"The first {_PREVIEW_ROWS} rows are shown. The download has them all.")
