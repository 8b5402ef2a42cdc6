"""The Pre-training page: the recorded run of Figure 2, a live miniature, or the visitor's run."""

from __future__ import annotations

import streamlit as st

from tasksim import experiments
from tasksim.dashboard.pretraining._views import METHODS, show_result
from tasksim.dashboard.shell import ui
from tasksim.dashboard.shell.code import Code
from tasksim.dashboard.shell.computing import Computation
from tasksim.dashboard.shell.controls import SEED, pick_seed, pick_size
from tasksim.dashboard.shell.link import Link, OneOf
from tasksim.experiments import parse_result, recorded_run

TABS = {"recorded": "Figure 2, recorded", "miniature": "Live miniature", "uploaded": "Your run"}
_FIELDS = {
    "tab": OneOf("recorded", TABS),
    "method": OneOf("frozen", METHODS),
    "miniature.replications": OneOf(10, (5, 10, 20, 50, 100)),
    "miniature.width": OneOf(32, (4, 8, 16, 32, 64)),
    "miniature.seed": SEED,
}
_SECONDS_A_REPLICATION = 0.18
_COMMAND = "tasksim reproduce figure2"


def open_link() -> Link:
    """Return the page's settings."""
    return Link("pretraining", _FIELDS, section="tab")


def main_control(link: Link) -> None:
    """Show the method of transfer."""
    st.radio(
        "The source's network is",
        list(METHODS),
        format_func=METHODS.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **link.bind("method"),
    )


def controls(link: Link) -> None:
    """Show the miniature's settings while it is open."""
    if link["tab"] != "miniature":
        st.caption("This tab draws a finished run. The live miniature has settings to change.")
    else:
        pick_size(link, "miniature.replications", "Replications")
        pick_size(link, "miniature.width", "Hidden units")
        pick_seed(link, "miniature.seed")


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
    show_result(result, link["method"], "recorded", origin, "CIFAR-100, recorded")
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
    show_result(result, link["method"], "miniature", origin, "digits, in miniature")
    flags = " ".join(f"--{name} {value}" for name, value in settings.items())
    arguments = ", ".join(f"{name}={value}" for name, value in settings.items())
    return _script(f"--miniature {flags}", f"figure2_miniature({arguments})")


def _uploaded(link: Link) -> Code | None:
    from tasksim.dashboard.uploads import single_file  # loads the readers of tables

    upload = single_file("A result file", "figure2_result", types=["json"])
    if upload is None:
        st.markdown(
            "Run the experiment, then upload the `figure2.json` that it writes, finished or not."
        )
        st.code(f"{_COMMAND} --data cifar-100-binary.tar.gz", "bash", wrap_lines=True)
        return None
    result = parse_result(upload.data, upload.name)
    origin = f"**Your run**, {ui.literal(upload.name)}. Replications: {result.replications}."
    show_result(result, link["method"], "uploaded", origin, upload.name)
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
