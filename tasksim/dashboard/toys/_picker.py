"""Controls that choose distributions by thumbnail, and set their parameters and modifiers."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import streamlit as st

from tasksim.dashboard import shell
from tasksim.dashboard.shell import IntegerField, Link, NumberField
from tasksim.dashboard.toys._spec import (
    DRAWN,
    FAMILIES,
    MODIFIERS,
    WEIGHTS,
    DistributionField,
    DistributionSpec,
    Setting,
    class_weights,
)
from tasksim.plots import thumbnail


def pick_distribution(link: Link, name: str, label: str, hint: str = "") -> None:
    """Show thumbnails, parameters and modifiers for the ``DistributionField`` called ``name``."""
    spec: DistributionSpec = link[name]
    remember(link, name)

    choose = partial(_choose_family, link, name)
    with st.container(key=f"gallery_{name}"):
        st.pills(
            f"**{label}**: {hint}" if hint else f"**{label}**",
            list(FAMILIES),
            format_func=lambda family: _tile(DistributionSpec(family), FAMILIES[family].title),
            required=True,
            wrap=True,
            **shell.controlled(name, spec.family, choose),
        )
    editor = _Editor(link, name)
    with st.container():
        for key, setting in FAMILIES[spec.family].settings.items():
            if setting.step is not None:
                editor.slider(key, setting, f"{spec.family}.{key}")
    fold = st.expander(
        f"Modify the {label.lower()}", key=f"{name}.modify", on_change="rerun", type="compact"
    )
    if fold.open:
        with fold:
            editor.modifiers()


def pick_briefly(link: Link, name: str, label: str) -> None:
    """Show a list of the families and the first parameter, where thumbnails have no room."""
    spec: DistributionSpec = link[name]
    remember(link, name)

    choose = partial(_choose_family, link, name)
    bound = shell.controlled(f"{name}.brief", spec.family, choose)
    st.selectbox(label, list(FAMILIES), format_func=lambda key: FAMILIES[key].title, **bound)
    for key, setting in list(FAMILIES[spec.family].settings.items())[:1]:
        if setting.step is not None:
            _Editor(link, name).slider(key, setting, f"brief.{spec.family}.{key}")


def pick_distributions(link: Link, name: str, label: str, most: int) -> None:
    """Show thumbnails for a ``DistributionsField``. They include the visitor's own."""
    chosen: tuple[DistributionSpec, ...] = link[name]
    offered = st.session_state.setdefault(f"{name}.offered", {})
    offered.update(dict.fromkeys(chosen))  # one that is switched off stays on offer
    plain = [DistributionSpec(family) for family in FAMILIES if family not in DRAWN]
    made = [*list(offered)[-2 * most :], *_remembered().values()]
    keys = DistributionField("xor").format
    specs = {keys(spec): spec for spec in (*plain, *made)}

    def tile(key: str) -> str:
        spec = specs[key]
        return _tile(spec, FAMILIES[spec.family].title if spec in plain else "Yours")

    def choose(picked: list[str]) -> None:
        if len(picked) > most:
            st.session_state[f"{name}.refused"] = True
        else:
            link.set(**{name: tuple(specs[key] for key in picked)})

    with st.container(key=f"gallery_{name}"):
        st.pills(
            label,
            list(specs),
            selection_mode="multi",
            format_func=tile,
            wrap=True,
            **shell.controlled(name, [keys(spec) for spec in chosen], choose),
        )
        if st.session_state.pop(f"{name}.refused", False):
            st.warning(f"{most} is the most. Switch one off to add another.")


def remember(link: Link, name: str) -> None:
    """Keep a drawn or adjusted distribution, so that it can be chosen again on any page."""
    spec: DistributionSpec = link[name]
    if spec.changes or spec.drawn:
        place = link.page, name, spec.family if spec.drawn else ""
        _remembered().pop(place, None)
        _remembered()[place] = spec


def _remembered() -> dict[tuple[str, str, str], DistributionSpec]:
    """Return specs by (page, setting, drawn family), the latest last."""
    specs: dict[tuple[str, str, str], DistributionSpec] = st.session_state.setdefault("specs", {})
    return specs


def _choose_family(link: Link, name: str, family: str) -> None:
    """Show what was last drawn here, or else anywhere, or else the family as it comes."""
    drawings = [spec for place, spec in _remembered().items() if place[2] == family]
    latest = drawings[-1] if drawings else DistributionSpec(family)
    link.set(**{name: _remembered().get((link.page, name, family), latest)})


@lru_cache(maxsize=128)
def _tile(spec: DistributionSpec, title: str) -> str:
    return f"![]({thumbnail(spec.build())}){title}"


class _Editor:
    """Widgets for the settings of one spec in a link."""

    def __init__(self, link: Link, name: str) -> None:
        self._link, self._name = link, name

    @property
    def _spec(self) -> DistributionSpec:
        spec: DistributionSpec = self._link[self._name]
        return spec

    def _set(self, **changes: Any) -> None:
        self._link.set(**{self._name: self._spec.but(**changes)})

    def _bind(self, key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
        return shell.controlled(f"{self._name}.{key}", value, change)

    def slider(self, key: str, setting: Setting, widget: str) -> None:
        assert isinstance(setting.field, IntegerField | NumberField)

        def change(value: float) -> None:
            if key in self._spec.settings:  # the family may have changed in the same run
                self._set(**{key: round(value, 9)})

        low, high = setting.field.minimum, setting.field.maximum
        bound = self._bind(widget, self._spec[key], change)
        st.slider(setting.title, low, high, step=setting.step, format="%g", **bound)

    def modifiers(self) -> None:
        for key, setting in MODIFIERS.items():
            if setting.step is not None:
                self.slider(key, setting, key)
        self._classes("merge", self._spec.without(*MODIFIERS), "Two or more become one")
        self._classes("order", self._spec, "List them in a new order")
        self._priors()
        st.button(
            "Remove modifiers",
            key=f"{self._name}.reset",
            disabled=not self._spec.modified,
            on_click=lambda: self._link.set(**{self._name: self._spec.without(*MODIFIERS)}),
        )

    def _classes(self, key: str, of: DistributionSpec, hint: str) -> None:
        labels = of.build().classes.tolist()
        value = [label for label in dict.fromkeys(self._spec[key]) if label in labels]
        bound = self._bind(key, value, lambda picked: self._set(**{key: tuple(picked)}))
        st.multiselect(MODIFIERS[key].title, labels, placeholder=hint, **bound)

    def _priors(self) -> None:
        labels = self._spec.build().classes.tolist()
        weights = class_weights(self._spec, len(labels))

        def switch(on: bool) -> None:
            self._set(priors=tuple(weights) if on else ())

        def weigh(position: int) -> Callable[[int], None]:
            def change(weight: int) -> None:
                weights[position] = weight
                switch(True)

            return change

        on = bool(self._spec["priors"])
        st.toggle(MODIFIERS["priors"].title, **self._bind("priors", on, switch))
        for position, label in enumerate(labels if on else []):
            bound = self._bind(f"prior{label}", weights[position], weigh(position))
            st.slider(f"Weight of class {label}", *WEIGHTS, **bound)
