"""The Pre-training page: the recorded run of Figure 2, a live miniature, or the visitor's run."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from tasksim import experiments
from tasksim._base import to_json
from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Code, Computation, Link, OneOf
from tasksim.experiments import Pretraining, against_paper, answer, parse_result, recorded_run
from tasksim.plots import pretraining_curves

TABS = {"recorded": "Figure 2, recorded", "miniature": "Live miniature", "uploaded": "Your run"}
_METHODS = {
    "frozen": "Frozen: only a new last layer learns",
    "fine-tuned": "Fine-tuned: every layer learns",
}
_FIELDS = {
    "tab": OneOf("recorded", TABS),
    "method": OneOf("frozen", _METHODS),
    "miniature.replications": OneOf(10, (5, 10, 20, 50, 100)),
    "miniature.width": OneOf(32, (4, 8, 16, 32, 64)),
    "miniature.seed": SEED,
}
#: Roughly what one replication of the miniature costs.
_SECONDS_A_REPLICATION = 0.18
_COMMAND = "tasksim reproduce figure2"
_MEASURES = {
    "ets": "ETS on held-out rows",
    "transfer_efficiency": "Transfer efficiency",
    "accuracy": "Accuracy",
    "ets_in_sample": "ETS on the training rows",
}


def open_link() -> Link:
    """Return the page's settings."""
    return Link("pretraining", _FIELDS, section="tab")


def main_control(link: Link) -> None:
    """Show the method of transfer."""
    st.radio(
        "The source's network is",
        list(_METHODS),
        format_func=_METHODS.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **link.bind("method"),
    )


def controls(link: Link) -> None:
    """Show the miniature's settings while it is open."""
    if link["tab"] != "miniature":
        st.caption("This tab draws a finished run. The live miniature has settings to change.")
    else:
        shell.pick_size(link, "miniature.replications", "Replications")
        shell.pick_size(link, "miniature.width", "Hidden units")
        shell.pick_seed(link, "miniature.seed")


def show(link: Link) -> Code | None:
    """Draw the open tab."""
    views = {"recorded": _recorded, "miniature": _miniature, "uploaded": _uploaded}
    return views[link["tab"]](link)


def _recorded(link: Link) -> Code | None:
    result = recorded_run()
    origin = (
        f"**A recorded run**, not computed now: {result.replications} replications on "
        f"CIFAR-100, with {result.settings['images_per_class']} images a class. The target is "
        "five classes; the similar source has a sibling of each, such as tiger for lion."
    )
    _show_result(result, link["method"], "recorded", origin, "CIFAR-100, recorded")
    return _script(
        f"--data cifar100 --replications {result.replications}",
        f'figure2("cifar100", replications={result.replications})',
    )


def _miniature(link: Link) -> Code | None:
    origin = (
        "**Computed live** on 8 × 8 digits. The target is five digits in one style of writing; the "
        "similar source is the same digits in another; the dissimilar source is the other five."
    )
    settings = {name: link[f"miniature.{name}"] for name in ("replications", "width", "seed")}
    result = Computation(
        "miniature",
        tuple(settings.values()),
        lambda progress: experiments.figure2_miniature(**settings, progress=progress),
        label="Training small networks",
        seconds=_SECONDS_A_REPLICATION * settings["replications"],
        shared=True,
    ).run()
    if result is None:
        st.caption(origin)
        return None
    _show_result(result, link["method"], "miniature", origin, "digits, in miniature")
    flags = " ".join(f"--{name} {value}" for name, value in settings.items())
    arguments = ", ".join(f"{name}={value}" for name, value in settings.items())
    return _script(f"--miniature {flags}", f"figure2_miniature({arguments})")


def _uploaded(link: Link) -> Code | None:
    from tasksim.dashboard.uploads import single_file

    upload = single_file("A result file", "figure2_result", types=["json"])
    if upload is None:
        st.markdown(
            "Run the experiment, then upload the `figure2.json` that it writes, finished or not."
        )
        st.code(f"{_COMMAND} --data cifar-100-binary.tar.gz", "bash", wrap_lines=True)
        return None
    result = parse_result(upload.data, upload.name)
    origin = f"**Your run**, {shell.literal(upload.name)}. Replications: {result.replications}."
    _show_result(result, link["method"], "uploaded", origin, upload.name)
    return (
        "import json\n\nimport pandas as pd\n\n"
        f"with open({upload.name!r}) as file:\n"
        '    records = pd.DataFrame(json.load(file)["records"])\n'
        'print(records.groupby(["method", "source"])[["ets", "accuracy"]].mean())'
    )


def _script(flags: str, call: str) -> str:
    return (
        f"# In a terminal: {_COMMAND} {flags}\n"
        f"from tasksim import experiments\n\nresult = experiments.{call}\n"
        "print(result.overall)\nprint(result.lead)"
    )


def _show_result(result: Pretraining, method: str, key: str, origin: str, data: str) -> None:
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
        f"ETS is {_lead(first, 'ets', 1, '{:.3f}')} than the dissimilar one's, and its accuracy "
        f"{_lead(first, 'accuracy', 100, '{:.1f} points')}."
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
    shell.downloads({"Download JSON": ("figure2.json", lambda: to_json(result.to_dict()))})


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
            shell.chart(
                pretraining_curves(summary, measure),
                f"{key}_{measure}",
                alt=f"{_MEASURES[measure]}, similar against dissimilar source: {points}.",
                title="Can ETS tell which pretrained network is best?",
                numbers=facts,
            )


def _lead(row: pd.Series[float], measure: str, scale: int, form: str) -> str:
    clear = row[f"{measure}_low"] > 0 or row[f"{measure}_high"] < 0
    size = form.format(scale * abs(row[measure]))
    words = f"**{size}** {'lower' if row[measure] < 0 else 'higher'}"
    return words if clear else f"{words} (within noise)"


def _interval(row: pd.Series[float], measure: str, scale: int, digits: int) -> str:
    values = [row[f"{measure}{end}"] for end in ("", "_low", "_high")]
    mean, low, high = (f"{scale * value:+z.{digits}f}".replace("-", "−") for value in values)
    return mean if pd.isna(values[1]) else f"{mean} ({low} to {high})"
