"""What every result offers: a picture, a frame, a dictionary, notes and a notebook view."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from tasksim._base._notes import distinct_notes
from tasksim._base._output import exported

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

#: A notebook view shows this many rows and columns.
_MOST_SHOWN = 20


class Result(ABC):
    """The base of all results.

    A subclass is a frozen dataclass with a field or property ``notes``. It names its figure
    in ``_figure``, and implements ``to_frame`` and ``_fields``.
    """

    #: The function of :mod:`tasksim.plots` that takes this result and returns its figure.
    _figure: ClassVar[str]

    if TYPE_CHECKING:

        @property
        def notes(self) -> tuple[str, ...]:
            """What a reader should know before trusting the numbers."""

    def __post_init__(self) -> None:
        if "notes" in vars(self):
            object.__setattr__(self, "notes", distinct_notes(self.notes))

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return the result's numbers as a DataFrame."""

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """Return the entries of :meth:`to_dict` other than the format version and the notes."""

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain lists and dictionaries, with None for what is undefined."""
        return exported(self._fields() | {"notes": self.notes})

    def plot(self, **options: Any) -> Figure:
        """Return the Plotly figure that the dashboard shows for this result.

        A result that has several figures lists the ``options`` under Notes in its docstring.
        """
        return draw(self._figure, self, **options)

    def _summary(self) -> str:
        """Return the line that heads the notebook view."""
        return str(getattr(self, "headline", type(self).__name__))

    def _repr_html_(self) -> str:
        return notebook_view(self._summary(), self.to_frame(), self.notes)


def draw(function: str, *arguments: Any, **options: Any) -> Figure:
    """Call a function of :mod:`tasksim.plots`, which the numerical packages never import."""
    return getattr(import_module("tasksim.plots"), function)(*arguments, **options)


def notebook_view(summary: str, frame: pd.DataFrame, notes: Iterable[str], digits: int = 3) -> str:
    """Return the HTML of a heading, a short table and notes."""
    table = frame.to_html(
        max_rows=_MOST_SHOWN,
        max_cols=_MOST_SHOWN,
        float_format=lambda value: f"{value:.{digits}g}",
        na_rep="–",
        border=0,
    )
    listed = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
    return f"<div><p><b>{html.escape(summary)}</b></p>{table}<ul>{listed}</ul></div>"
