"""What a lesson is made of, and the pieces that lessons share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Protocol, Self, TypedDict

from tasksim._base import Progress
from tasksim._tasks import Task
from tasksim.distributions import Distribution
from tasksim.plots import Figure, Panel, common_bounds, overlay_panel, partition_figure, true_panel
from tasksim.similarity import ExactSimilarity, exact_similarity

_DOTS = 400

exact = lru_cache(maxsize=128)(exact_similarity)


class Size(TypedDict):
    """The height of a figure and the size of its type, in pixels."""

    height: int
    type_size: int


class Job(Protocol):
    """Work that a lesson needs. Jobs are hashable, and equal jobs give equal results."""

    #: How many results of this kind are worth keeping, given their size.
    keep: ClassVar[int]

    @property
    def seconds(self) -> float:
        """A rough cost on one core, if any rule in it is a tree."""

    def run(self, progress: Progress) -> Any:
        """Do the work."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure, with the plain text that goes with it.

    Attributes
    ----------
    key : str
        Its name, which is unique among all lessons.
    title, numbers : str, mapping
        The heading and the headline numbers of a saved image.
    alt : str
        What it shows and finds, for someone who cannot see it.
    width : int
        Its share of the row.
    classes, ties : sequence of int, bool
        The classes whose colours need a legend, and whether hatching does.
    """

    key: str
    figure: Figure
    title: str
    alt: str
    numbers: Mapping[str, str] = field(default_factory=dict)
    width: int = 1
    classes: Sequence[int] = ()
    ties: bool = False

    @cached_property
    def plain_figure(self) -> dict[str, Any]:
        """The figure as a dictionary, which is far quicker to send again."""
        return self.figure if isinstance(self.figure, dict) else self.figure.to_dict()


@dataclass(frozen=True, eq=False)
class Slide:
    """A row of charts, and the Markdown that reads them."""

    charts: Sequence[Chart]
    reading: str
    notes: Sequence[str] = ()

    @property
    def legend(self) -> Chart | None:
        """The chart whose legend serves for all: the one with the most entries."""
        coloured = [chart for chart in self.charts if chart.classes]
        return max(coloured, key=lambda chart: (chart.ties, len(chart.classes)), default=None)


@dataclass(frozen=True)
class Lesson(ABC):
    """A lesson at some settings, which are the fields of a subclass.

    Attributes
    ----------
    key : str
        Its name in links, which never changes.
    tab : str
        A word for the list of lessons.
    title, lead, try_this, formula : str
        Markdown. The lead spells out each abbreviation, since a lesson can be opened alone, and
        ``try_this`` needs only the main control.
    """

    key: ClassVar[str]
    tab: ClassVar[str]
    title: ClassVar[str]
    lead: ClassVar[str]
    try_this: ClassVar[str]
    formula: ClassVar[str]

    seed: int = 0

    @property
    def control(self) -> str:
        """The label of the main control."""
        return ""

    def stops(self) -> Mapping[str, Self]:
        """Return the lesson at each labelled position of its main control."""
        return {"": self}

    @property
    def tasks(self) -> dict[str, Distribution]:
        """The target, and the source if it is a setting, by their roles."""
        settings = {role: getattr(self, role.lower(), None) for role in ("Target", "Source")}
        return {role: task for role, task in settings.items() if task is not None}

    def jobs(self) -> Sequence[Job]:
        """Return the work that takes time."""
        return ()

    @abstractmethod
    def slide(self, results: Sequence[Any], size: Size) -> Slide:
        """Return the figures and their reading, given the results of :meth:`jobs`."""

    def code(self) -> str:
        """Return Python that prints the slide's numbers."""
        lines = ["import tasksim", "from tasksim import distributions as d", ""]
        lines += [f"{role.lower()} = {task.to_python()}" for role, task in self.tasks.items()]
        return "\n".join([*lines, self._script()])

    @abstractmethod
    def _script(self) -> str:
        """Return the part of :meth:`code` that follows the definitions of the tasks."""

    def preview(self, size: Size) -> Slide:
        """Return pictures of the tasks themselves, to look at until the jobs are done."""
        bounds, charts = common_bounds(*self.tasks.values()), []
        for role, task in self.tasks.items():
            title = f"{role}: {task.name}"
            figure = picture(true_panel(title, task, self.dots(task), bounds), size)
            alt = f"{title}, with {task.n_cells} cells."
            charts.append(Chart(f"preview_{role}", figure, title, alt, classes=classes_of(task)))
        return Slide(charts, "")

    def dots(self, distribution: Distribution) -> Task:
        """Return a sample to draw over a distribution's cells."""
        return distribution.sample(_DOTS, seed=self.seed)

    def overlay(
        self, title: str, result: ExactSimilarity, size: Size, chosen: int | None = None
    ) -> Figure:
        """Draw the source's cells over a sample of the target."""
        target = result.target
        panel = overlay_panel(title, target, result.source, result, chosen, self.dots(target))
        return picture(panel, size)


def picture(panel: Panel, size: Size) -> Figure:
    """Draw one panel. Nothing in a lesson is chosen by a click, so it needs no hotspots."""
    return partition_figure([replace(panel, hotspots=None, numbers=None)], **size)


def classes_of(task: Distribution | Task) -> list[int]:
    """Return a toy task's classes, for a legend."""
    return list(task.classes.tolist())
