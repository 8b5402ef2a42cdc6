"""Draw your own: paint a grid or place blobs, with undo, clear, save and load."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import streamlit as st

from tasksim import distributions as d
from tasksim._base import InputError
from tasksim.dashboard import shell
from tasksim.dashboard.shell import Link
from tasksim.dashboard.toys._spec import (
    DRAWN,
    FAMILIES,
    LONGEST_SIDE,
    MODIFIERS,
    MOST_BLOBS,
    MOST_CLASSES,
    SPREADS,
    DistributionSpec,
)
from tasksim.plots import CLASS_COLOURS

_SIDES = (2, 3, 4, 6, 8, 12, 16, LONGEST_SIDE)
_UNDO_STEPS = 100
_USUAL_SPREAD = 0.2
_MOST_REGIONS = 600


def drawing_pad(link: Link, name: str) -> None:
    """Show the pad for the link's ``DistributionField`` called ``name``, if it holds a drawing."""
    spec: DistributionSpec = link[name]
    if not spec.drawn:
        return
    pad = _PadEditor(link, name, st.session_state.setdefault(_history_key(link, name), _History()))
    notice = st.container()
    shell.component("pad")(
        key=f"{name}_pad",
        data={
            "title": f"Draw the {name.rpartition('.')[2]}",
            "drawing": _to_script(spec),
            "stroke": pad.history.stroke,
            "colours": CLASS_COLOURS[:MOST_CLASSES],
            "limits": {"most": MOST_BLOBS, "spreads": SPREADS, "usual": _USUAL_SPREAD},
        },
        on_drawing_change=pad.receive,
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Undo", key=f"{name}.undo", on_click=pad.undo, disabled=not pad.can_undo())
        st.button("Clear", key=f"{name}.clear", on_click=pad.clear)
        menu = st.popover("Save, load", key=f"{name}.files", on_change="rerun")
    if menu.open:
        with menu:
            pad.files()
    if spec.family == "painted":
        side = len(spec["rows"])
        bound = shell.controlled(f"{name}.side", side, pad.resize)
        st.select_slider(
            "Squares a side", sorted({*_SIDES, side, len(pad.unresized["rows"])}), **bound
        )
    if pad.history.fault:
        (menu if menu.open else notice).error(shell.literal(pad.history.fault))


def swap_pads(link: Link, first: str, second: str) -> None:
    """Let the steps of Undo follow two drawings that change places."""
    keys = [_history_key(link, name) for name in (first, second)]
    one, other = (st.session_state.setdefault(key, _History()) for key in keys)
    one.stroke, other.stroke = other.stroke, one.stroke  # these belong to the pads
    st.session_state[keys[0]], st.session_state[keys[1]] = other, one


def _history_key(link: Link, name: str) -> str:
    return f"{link.page}.{name}.history"


def read_drawing(content: bytes, file_name: str) -> DistributionSpec:
    """Return the drawing in a saved file, with its modifiers."""
    try:
        saved = d.from_json(content, max_regions=_MOST_REGIONS)
        if saved.family not in DRAWN:
            raise InputError("It must hold a painted grid or blobs.")
        return _checked(saved.family, saved.parameters[DRAWN[saved.family]]).modified_as(saved)
    except InputError as error:
        raise InputError(
            f"{file_name} was not loaded, and your drawing is kept. {error}"
        ) from error


def _checked(family: str, drawing: Any) -> DistributionSpec:
    """Hold a drawing to the limits of a link, so that every drawing can be shared."""
    key = DRAWN[family]
    form = FAMILIES[family].settings[key].field
    return DistributionSpec(family).but(**{key: form.parse("The drawing", form.format(drawing))})


def _to_script(spec: DistributionSpec) -> dict[str, Any]:
    if spec.family == "blobs":
        return {"blobs": spec["blobs"]}
    return {"rows": [[None if box == "." else int(box) for box in row] for row in spec["rows"]]}


def _from_script(drawing: dict[str, Any]) -> DistributionSpec:
    if "blobs" in drawing:
        return _checked("blobs", drawing["blobs"])
    rows = ["".join("." if box is None else str(box) for box in row) for row in drawing["rows"]]
    return _checked("painted", rows)


@dataclass
class _History:
    """What a pad remembers.

    ``earlier`` holds the drawing and any modifiers that each step to ``latest`` replaced.
    ``unresized`` is the drawing before the squares were last resized, until it is drawn on.
    ``stroke`` names the last stroke that the browser sent, and ``fault`` says why the last change
    was refused, if it was.
    """

    earlier: list[tuple[DistributionSpec, dict[str, Any]]] = field(default_factory=list)
    latest: DistributionSpec | None = None
    unresized: DistributionSpec | None = None
    stroke: str = ""
    fault: str = ""


@dataclass
class _PadEditor:
    """The callbacks that change one drawing. Only loading a file changes its modifiers."""

    link: Link
    name: str
    history: _History

    @property
    def drawing(self) -> DistributionSpec:
        spec: DistributionSpec = self.link[self.name]
        return spec.without(*MODIFIERS)

    @property
    def continues_history(self) -> bool:
        """After a new link, the history belongs to another drawing."""
        return self.history.latest == self.drawing

    @property
    def unresized(self) -> DistributionSpec:
        """Resizing starts from here each time, so that going back restores the detail."""
        return (self.continues_history and self.history.unresized) or self.drawing

    def can_undo(self) -> bool:
        return bool(self.history.earlier) and self.continues_history

    def undo(self) -> None:
        if self.can_undo():
            self._show(*self.history.earlier.pop())

    def receive(self) -> None:
        drawing = st.session_state.get(f"{self.name}_pad", {}).get("drawing")
        if drawing and drawing["stroke"] != self.history.stroke:
            self.history.stroke = drawing["stroke"]
            self._edit(_from_script(drawing))

    def clear(self) -> None:
        if self.drawing.family == "painted":
            self._edit(_checked("painted", ["0" * len(row) for row in self.drawing["rows"]]))
        else:
            self._edit(_checked("blobs", [(0, 0, _USUAL_SPREAD, 0)]))

    def resize(self, side: int) -> None:
        original = self.unresized
        boxes = np.array([list(row) for row in original["rows"]])
        down, across = (((np.arange(side) + 0.5) * n / side).astype(int) for n in boxes.shape)
        rows = ["".join(row) for row in boxes[np.ix_(down, across)]]
        self._edit(_checked("painted", rows if "".join(rows).strip(".") else ["0" * side] * side))
        self.history.unresized = original

    def files(self) -> None:
        st.download_button(
            "Save the drawing",
            self.link[self.name].build().to_json(),
            f"{self.name}.json",
            "application/json",
            key=f"{self.name}.save",
            on_click="ignore",
        )
        key = f"{self.name}.load"
        st.file_uploader(
            "Load a drawing", "json", key=key, max_upload_size=1, on_change=self._load, args=(key,)
        )

    def _load(self, key: str) -> None:
        self.history.fault = ""
        file = st.session_state.get(key)
        if file is not None:
            try:
                loaded = read_drawing(file.getvalue(), file.name)
            except InputError as error:
                self.history.fault = str(error)
            else:
                self._edit(loaded.without(*MODIFIERS), **{name: loaded[name] for name in MODIFIERS})

    def _edit(self, drawing: DistributionSpec, **modifiers: Any) -> None:
        replaced = {key: self.link[self.name][key] for key in modifiers}
        if (drawing, modifiers) != (self.drawing, replaced):
            earlier = self.history.earlier if self.can_undo() else []
            self.history.earlier = [*earlier, (self.drawing, replaced)][-_UNDO_STEPS:]
            self._show(drawing, modifiers)

    def _show(self, drawing: DistributionSpec, modifiers: dict[str, Any]) -> None:
        self.history.latest, self.history.unresized, self.history.fault = drawing, None, ""
        kept = {key: self.link[self.name][key] for key in MODIFIERS}
        self.link.set(**{self.name: drawing.but(**kept | modifiers)})
