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
_TITLE = "Can ETS tell which pretrained network is best?"
_COMMAND = "tasksim reproduce figure2"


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
        f"**A recorded run** of {result.replications} replications on CIFAR-100 photographs. The "
        "similar source has a sibling of each target class, such as tiger for lion."
    )
    _show_result(result, link["method"], "recorded", origin, "CIFAR-100, recorded")
    return _script(
        f"--data cifar100 --replications {result.replications}",
        f'figure2("cifar100", replications={result.replications})',
    )


def _miniature(link: Link) -> Code | None:
    origin = (
        "**Computed live** on handwritten digits. The similar source is the target's five digits "
        "in another style; the dissimilar source is the other five."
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
    """Answer the page's question, and draw one method's curves.

    ``key`` tells this run's charts from another's. ``origin`` says in Markdown where the run
    comes from, and ``data`` says so in a few plain words, for saved images.
    """
    if method not in set(result.records["method"]):
        missing, method = method, result.records["method"].iloc[0]
        st.info(f"This run has no {missing} networks, so its {method} ones are shown.")
    overall, summary = result.overall, pd.DataFrame(result.summary.loc[method])
    st.markdown(answer(overall, method))
    facts = {
        "Data:": data,
        "Networks:": method,
        "ETS chose the more accurate:": f"{overall['right'][method]:.0%}",
    }
    _charts(summary, ("ets", "transfer_efficiency"), key, facts)
    st.caption(
        "ETS is how often the pretrained network agrees with one trained on the target alone. "
        "Transfer efficiency is its error over that network's: below 1, pre-training helped. "
        f"Bars are 90% intervals. {origin}"
    )
    with st.expander("The two sources compared, and downloads"):
        st.markdown(against_paper(overall))
        st.caption("The similar source against the dissimilar one, with 90% intervals:")
        st.table(_leads(result, method))
        shell.downloads({"Download JSON": ("figure2.json", lambda: to_json(result.to_dict()))})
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


def _charts(
    summary: pd.DataFrame, measures: tuple[str, str], key: str, facts: dict[str, str]
) -> None:
    for slot, measure in zip(st.columns(2), measures, strict=True):
        values = summary[measure].unstack("source").dropna()
        points = "; ".join(
            f"{rows:,} rows, {row['similar']:.2f} against {row['dissimilar']:.2f}"
            for rows, row in values.iterrows()
        )
        figure = pretraining_curves(summary, measure)
        alt = f"{figure.layout.title.text}, similar against dissimilar source: {points}."
        with slot:
            shell.chart(figure, f"{key}_{measure}", alt=alt, title=_TITLE, numbers=facts)


def _leads(result: Pretraining, method: str) -> pd.DataFrame:
    """Tabulate the similar source's lead over the dissimilar one, by the target's rows."""
    lead, choice, summary = (
        pd.DataFrame(table.loc[method]) for table in (result.lead, result.choice, result.summary)
    )
    efficiency = summary.xs("similar", level="source")["transfer_efficiency"]
    table = pd.DataFrame(
        {
            "Similar source's ETS": lead.apply(_interval, axis=1, args=("ets", 1, 3)),
            "Its accuracy, in points": lead.apply(_interval, axis=1, args=("accuracy", 100, 1)),
            "Its transfer efficiency": efficiency.map("{:.2f}".format, na_action="ignore"),
            "ETS picked the better": choice["right"].map("{:.0%}".format),
        }
    )
    return table.astype("str").fillna("–").rename(index="{:,}".format).rename_axis("Target rows")


def _interval(row: pd.Series[float], measure: str, scale: int, digits: int) -> str:
    mean, margin = scale * row[measure], scale * (row[f"{measure}_high"] - row[measure])
    words = f"{abs(mean):.{digits}f} {'lower' if mean < 0 else 'higher'}"
    return words if pd.isna(margin) else f"{words} (± {margin:.{digits}f})"
