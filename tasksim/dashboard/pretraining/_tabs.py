"""Figure 2: the recorded run or an uploaded one, and the live miniature."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim._utils.output import to_json
from tasksim.dashboard.shared import ui
from tasksim.dashboard.shared.controls import KEPT, computed, pick_seed
from tasksim.dashboard.shared.uploads import single_file
from tasksim.experiments import Pretraining, figure2_miniature, parse_result, recorded_run
from tasksim.plots import pretraining_curves

_METHODS = {"frozen": "Frozen", "fine-tuned": "Fully fine-tuned"}
_QUICK_REPLICATIONS = 10
_COMMAND = "tasksim reproduce figure2"


def show_recorded() -> None:
    """Draw the run on CIFAR-100 that ships with the package."""
    result = recorded_run()
    side, main = st.columns([1, 4])
    with side:
        method = _pick_method(result, "recorded")
        st.caption(
            f"**A recorded run**, not computed now: {result.replications} replications on "
            f"CIFAR-100, with {result.settings['images_per_class']} images a class. The target is "
            "five classes; the similar source has a sibling of each, such as tiger for lion. "
            "Made by:"
        )
        st.code(
            f"{_COMMAND} --data cifar100 --replications {result.replications}",
            None,
            wrap_lines=True,
        )
    with main:
        _show(result, method, "recorded")


def show_miniature() -> None:
    """Run the same design on digits, and draw it."""
    side, main = st.columns([1, 4])
    with side:
        place = st.container()
        replications = st.select_slider(
            "Replications", (5, 10, 20, 50, 100), 10, key="miniature_replications", **KEPT
        )
        width = st.select_slider(
            "Hidden units", (4, 8, 16, 32, 64), 32, key="miniature_width", **KEPT
        )
        seed = pick_seed("miniature")
        st.caption(
            "**Computed live** on 8 × 8 digits. The target is five digits in one style of "
            "writing; the similar source is the same digits in another; the dissimilar source is "
            "the other five."
        )
    with main:
        result = computed(
            "miniature",
            (replications, width, seed),
            "Training small networks",
            lambda progress: figure2_miniature(
                replications=replications, width=width, seed=seed, progress=progress
            ),
            slow=replications > _QUICK_REPLICATIONS,
        )
        if result is not None:
            with place:
                method = _pick_method(result, "miniature")
            _show(result, method, "miniature")
            options = f"--replications {replications} --width {width} --seed {seed}"
            st.code(f"{_COMMAND} --miniature {options}", "bash", wrap_lines=True)


def show_uploaded() -> None:
    """Draw a result file of the visitor's."""
    upload = single_file("A result file", "figure2_result", types=["json"])
    if upload is None:
        st.markdown(
            "Run the experiment, then upload the `figure2.json` that it writes, finished or not."
        )
        st.code(f"{_COMMAND} --data cifar-100-binary.tar.gz", "bash", wrap_lines=True)
        return
    result = parse_result(upload.data, upload.name)
    side, main = st.columns([1, 4])
    with side:
        method = _pick_method(result, "uploaded")
        st.caption(f"**Your run**, {ui.literal(upload.name)}. Replications: {result.replications}.")
    with main:
        _show(result, method, "uploaded")


def _pick_method(result: Pretraining, key: str) -> str:
    chosen: str = st.radio(
        "The source's network is",
        [method for method in _METHODS if method in set(result.records["method"])],
        format_func=_METHODS.__getitem__,
        help="Frozen: only a new last layer learns the target. Fine-tuned: every layer does.",
        key=f"{key}_method",
        **KEPT,
    )
    return chosen


def _show(result: Pretraining, method: str, key: str) -> None:
    summary, lead, choice = (
        pd.DataFrame(table.loc[method]) for table in (result.summary, result.lead, result.choice)
    )
    first = lead.iloc[0]
    efficiency = summary.xs("similar", level="source")["transfer_efficiency"].iloc[0]
    against_none = f" Its error is **{efficiency:.2f}** times that of learning alone."
    st.markdown(
        f"With {lead.index[0]:,} target rows, the similar source's ETS is "
        f"{_lead(first, 'ets', '{:.3f}')} than the dissimilar one's, and its accuracy "
        f"{_lead(first, 'accuracy', '{:.1%}').replace('%', ' points')}."
        f"{'' if pd.isna(efficiency) else against_none} The source of greater ETS was the more "
        f"accurate in **{choice['right'].iloc[0]:.0%}** of replications."
    )
    _charts(summary, ("ets", "transfer_efficiency"), key)
    st.caption(
        "ETS is how often the pretrained network agrees with one trained on the target alone. "
        "Transfer efficiency is its error over that network's: below 1, pre-training helped. "
        "Bars are 90% intervals over replications, and include how much tasks differ; the table "
        "compares the two sources on the same task."
    )
    st.markdown("**The similar source's lead, with 90% intervals**")
    table = pd.DataFrame(
        {
            "ETS": [_interval(row, "ets", 1, 3) for _, row in lead.iterrows()],
            "Accuracy, points": [_interval(row, "accuracy", 100, 1) for _, row in lead.iterrows()],
            "ETS chose the more accurate source": [f"{share:.0%}" for share in choice["right"]],
        },
        index=pd.Index([f"{rows:,}" for rows in lead.index], name="Target rows"),
    )
    st.table(table)
    details = st.expander(
        "Accuracy, and ETS on the training rows", key=f"{key}_more", on_change="rerun"
    )
    if details.open:
        with details:
            _charts(summary, ("accuracy", "ets_in_sample"), key)
            st.caption(
                "The paper's Eq. 3 counts agreement on the training rows. Networks that memorise "
                "those rows agree on them whatever the source, so the main chart holds rows out."
            )
    st.download_button(
        "Download JSON",
        lambda: to_json(result.to_dict()),
        "figure2.json",
        "application/json",
        on_click="ignore",
        key=f"{key}_download",
    )


def _charts(summary: pd.DataFrame, measures: tuple[str, str], key: str) -> None:
    for slot, measure in zip(st.columns(2), measures, strict=True):
        with slot:
            ui.chart(pretraining_curves(summary, measure), f"{key}_{measure}")


def _lead(row: pd.Series[float], measure: str, form: str) -> str:
    clear = row[f"{measure}_low"] > 0 or row[f"{measure}_high"] < 0
    words = f"**{form.format(abs(row[measure]))}** {'lower' if row[measure] < 0 else 'higher'}"
    return words if clear else f"{words} (within noise)"


def _interval(row: pd.Series[float], measure: str, scale: int, digits: int) -> str:
    values = [row[f"{measure}{end}"] for end in ("", "_low", "_high")]
    mean, low, high = (f"{scale * value:+z.{digits}f}".replace("-", "−") for value in values)
    return mean if pd.isna(values[1]) else f"{mean} ({low} to {high})"
