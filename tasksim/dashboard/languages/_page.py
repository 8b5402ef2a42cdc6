"""The Languages page's link and its two tabs."""

from __future__ import annotations

from tasksim.dashboard.languages import _classes, _languages
from tasksim.dashboard.shared.code import Code
from tasksim.dashboard.shared.controls import SEED, lazy_tabs, pick_seed
from tasksim.dashboard.shared.link import Link, OneOf

_TABS = {"figure3": "Figure 3", "classes": "Your own classes"}
_FIELDS = {"tab": OneOf("figure3", _TABS), "seed": SEED, **_languages.FIELDS, **_classes.FIELDS}


def open_link() -> Link:
    """Return the page's settings."""
    return Link("languages", _FIELDS, section="tab")


def controls(link: Link) -> None:
    """Show the open tab's settings, and the seed."""
    (_languages.controls if link["tab"] == "figure3" else _classes.controls)(link)
    pick_seed(link)


def show(link: Link) -> Code | None:
    """Draw the open tab."""
    with lazy_tabs(_TABS, link) as tab:
        return (_languages.show if tab == "figure3" else _classes.show)(link)
    return None
