"""What the page shows of a run of Figure 2."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim._base import to_json
from tasksim.dashboard.shell import ui
from tasksim.dashboard.shell.export import downloads
from tasksim.experiments import Pretraining, against_paper, answer
from tasksim.plots import pretraining_curves

METHODS = {
    "frozen": "Frozen: only a new last layer learns",
    "fine-tuned": "Fine-tuned: every layer learns",
}
_MEASURES = {
    "ets": "ETS on held-out rows",
    "transfer_efficiency": "Transfer efficiency",
    "accuracy": "Accuracy",
    "ets_in_sample": "ETS on the training rows",
}


def show_result(result: Pretraining, method: str, key: str, origin: str, data: str) -> None:
    """Answer the page's question, and draw one method's curves and table.

    ``key`` tells this run's charts from another's. ``origin`` says in Markdown where the run
    comes from, and ``data`` says so in a few plain words, for saved images.
    """
    overall = result.overall
    verdict, evidence = answer(overall)
    st.markdown(f"**{verdict}** {evidence} {against_paper(overall)}")
    if method not in set(result.records["method"]):
        missing, method = method, result.records["method"].iloc[0]
        st.info(f"This run has no {missing} networks, so its {method} ones are shown.")
    summary, lead, choice = (
        pd.DataFrame(table.loc[method]) for table in (result.summary, result.lead, result.choice)
    )
    facts = {
        "Data:": data,
        "Networks:": method,
        "ETS chose the more accurate:": f"{overall['right'][method]:.0%}",
    }
    _charts(summary, ("ets", "transfer_efficiency"), key, facts)
    st.caption(origin)
    first = lead.iloc[0]
    efficiency = summary.xs("similar", level="source")["transfer_efficiency"].iloc[0]
    against_none = f" Its error is **{efficiency:.2f}** times that of learning alone."
    st.markdown(
        f"{method.capitalize()} and with {lead.index[0]:,} target rows, the similar source's "
        f"ETS is {_lead(first, 'ets', '{:.3f}')} than the dissimilar one's, and its accuracy "
        f"{_lead(first, 'accuracy', '{:.1%}').replace('%', ' points')}."
        f"{'' if pd.isna(efficiency) else against_none} The source of greater ETS was the more "
        f"accurate in **{choice['right'].iloc[0]:.0%}** of replications."
    )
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
            _charts(summary, ("accuracy", "ets_in_sample"), key, facts)
            st.caption(
                "The paper's Eq. 3 counts agreement on the training rows. Networks that memorise "
                "those rows agree on them whatever the source, so the main chart holds rows out."
            )
    downloads({"Download JSON": ("figure2.json", lambda: to_json(result.to_dict()))})


def _charts(
    summary: pd.DataFrame, measures: tuple[str, str], key: str, facts: dict[str, str]
) -> None:
    for slot, measure in zip(st.columns(2), measures, strict=True):
        values = summary[measure].unstack("source").dropna()
        points = "; ".join(
            f"{rows:,} rows, {row['similar']:.2f} against {row['dissimilar']:.2f}"
            for rows, row in values.iterrows()
        )
        with slot:
            ui.chart(
                pretraining_curves(summary, measure),
                f"{key}_{measure}",
                alt=f"{_MEASURES[measure]}, similar against dissimilar source: {points}.",
                title="Can ETS tell which pretrained network is best?",
                numbers=facts,
            )


def _lead(row: pd.Series[float], measure: str, form: str) -> str:
    clear = row[f"{measure}_low"] > 0 or row[f"{measure}_high"] < 0
    words = f"**{form.format(abs(row[measure]))}** {'lower' if row[measure] < 0 else 'higher'}"
    return words if clear else f"{words} (within noise)"


def _interval(row: pd.Series[float], measure: str, scale: int, digits: int) -> str:
    values = [row[f"{measure}{end}"] for end in ("", "_low", "_high")]
    mean, low, high = (f"{scale * value:+z.{digits}f}".replace("-", "−") for value in values)
    return mean if pd.isna(values[1]) else f"{mean} ({low} to {high})"
