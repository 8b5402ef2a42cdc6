"""A classification distribution in the plane that knows its optimal partition."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    Note,
    check_integer,
    check_seed,
    count,
    draw,
    notebook_view,
)
from tasksim.distributions import _checks as check
from tasksim.distributions import _geometry as geometry
from tasksim.distributions._checks import Label
from tasksim.distributions._geometry import Motion
from tasksim.distributions._model import JointModel
from tasksim.distributions._patches import Pattern

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from tasksim._tasks import Task

FORMAT = "tasksim.distribution"
FORMAT_VERSION = 1
#: Bounds the work that a saved distribution can ask for.
MOST_MODIFIERS = 32

#: A method's name and its arguments.
Modifier: TypeAlias = tuple[str, tuple[Any, ...]]
#: The modifiers that change labels. The model has a method of each name.
_RELABELLINGS = ("merge_classes", "permute_classes", "with_priors", "with_label_noise")
#: The methods that a saved distribution may call.
MODIFIERS = ("rotate", "shift", *_RELABELLINGS, "named")
_TIED_CLASSES = (
    "two classes are equally probable over a whole region, so the Bayes label is not unique "
    "there. The first of them is used."
)
#: What each modifier adds to a distribution's name.
_DESCRIPTIONS = {
    "rotate": "turned {0:g}°",
    "shift": "shifted by ({0:g}, {1:g})",
    "merge_classes": "classes merged",
    "permute_classes": "classes permuted",
    "with_priors": "reweighted",
    "with_label_noise": "label noise {0:g}",
}


@dataclass(frozen=True, eq=False)
class Cell:
    """The part of one cell that lies in a picture.

    Attributes
    ----------
    number : int
        The cell's row in the table of :func:`tasksim.exact_similarity`.
    label : int or str
        Its Bayes label.
    polygon : shapely geometry
        Empty if the cell is out of view.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> sorted((cell.label, cell.polygon.area) for cell in d.stripes(2).cells())
    [(0, 2.0), (1, 2.0)]
    """

    number: int
    label: Label
    polygon: shapely.Polygon | shapely.MultiPolygon = field(repr=False)

    @property
    def centre(self) -> tuple[float, float] | None:
        """A point well inside the cell, or None if it is out of view."""
        if self.polygon.is_empty:
            return None
        inside: shapely.Point | shapely.LineString = shapely.centroid(self.polygon)
        room = shapely.area(self.polygon) / shapely.length(self.polygon)
        if not self.polygon.contains(inside.buffer(room / 2, quad_segs=2)):
            inside = shapely.maximum_inscribed_circle(self.polygon, max(room / 10, 1e-4))
        x, y = shapely.get_coordinates(inside)[0].tolist()
        return x, y

    @property
    def outline(self) -> Floats:
        """Closed rings of (x, y), parted by rows of NaN. Holes run clockwise."""
        plain = shapely.orient_polygons(shapely.simplify(self.polygon, 2e-4))
        rings = shapely.get_rings(shapely.get_parts(plain))
        points, ring = shapely.get_coordinates(rings, return_index=True)
        return np.insert(points, np.flatnonzero(np.diff(ring)) + 1, np.nan, axis=0)


@dataclass(frozen=True)
class ConstructorCall:
    """A constructor's name and checked arguments, and the function that builds from them."""

    name: str
    parameters: tuple[tuple[str, Any], ...]
    builder: Callable[..., JointModel] = field(compare=False)


@dataclass(frozen=True, repr=False)
class Distribution:
    """Points with labels. Make one with a function of :mod:`tasksim.distributions`.

    Distributions are immutable: each modifier returns a new one. Two are equal when the same
    calls made them.

    Attributes
    ----------
    name : str
        What pictures and samples call it.
    modifiers : tuple of (str, tuple)
        The methods that were applied, with their arguments.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 3.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> turned = d.quads().merge_classes([0, 1]).rotate(30)
    >>> turned.n_cells, turned.classes.tolist()
    (3, [0, 2, 3])
    """

    name: str
    _call: ConstructorCall
    modifiers: tuple[Modifier, ...] = ()

    def __repr__(self) -> str:
        code = self.to_python()
        return code if len(code) <= 200 else f"<Distribution {self.name!r}: d.{self.family}(...)>"

    def _repr_html_(self) -> str:
        sizes = f"{count(self.dimension, 'dimension')}, {count(self.n_cells, 'cell')}"
        shares = pd.DataFrame([self.priors], ["share"], pd.Index(self.classes, name="class"))
        return notebook_view(f"{self.name}: {sizes}", shares, self.notes)

    @property
    def dimension(self) -> int:
        """The number of inputs: 2, unless :func:`custom` made it."""
        return 2

    @property
    def family(self) -> str:
        """The name of the function that made it."""
        return self._call.name

    @property
    def parameters(self) -> dict[str, Any]:
        """That function's arguments."""
        return dict(self._call.parameters)

    @property
    def classes(self) -> Array:
        """The labels, sorted."""
        return self._model.classes.copy()

    @property
    def priors(self) -> Floats:
        """The probability of each class."""
        return np.asarray(self._model.joint.sum(axis=0))

    @property
    def n_cells(self) -> int:
        """The number of cells in the optimal partition."""
        return len(self._model.partition.cells)

    @property
    def support(self) -> shapely.Geometry | None:
        """Where the mass lies; None for Gaussians, which cover the plane."""
        support = self._model.support
        return None if support is None else self._motion.move(np.array([support]))[0]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """A square (xmin, ymin, xmax, ymax) that holds [-1, 1]² and nearly all of the mass."""
        shapes = [*self._motion.move(self._model.extent), geometry.SQUARE]
        low, high = shapely.total_bounds(shapes).reshape(2, 2)
        (x, y), half = (low + high) / 2, (high - low).max() / 2
        left, bottom, right, top = np.round([x - half, y - half, x + half, y + half], 9).tolist()
        return left, bottom, right, top

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting a similarity."""
        if not self._model.ambiguous:
            return ()
        return (Note(_TIED_CLASSES, kind="tied classes", subject=self.name),)

    def sample(self, n: int, seed: int = 0) -> Task:
        """Draw labelled points.

        Parameters
        ----------
        n : int
            How many.
        seed : int
            The same seed gives the same points.

        Returns
        -------
        Task
            It has the distribution's name.
        """
        from tasksim._tasks import Task

        rng = np.random.default_rng(check_seed(seed))
        return Task(*self._draw(check_integer("n", n, 1), rng), name=self.name)

    def plot(
        self, columns: Sequence[str | int] | None = None, *, n: int = 750, seed: int = 0
    ) -> Figure:
        """Draw a sample, which in two dimensions lies over the Bayes labels and the cells.

        Parameters
        ----------
        columns : list of int, optional
            The two inputs to draw, counted from 0; by default the first two.
        n, seed : int
            As in :meth:`sample`.

        Returns
        -------
        Figure
            A Plotly figure.
        """
        return draw("distribution_figure", self, self.sample(n, seed), columns)

    def cell_index(self, X: ArrayLike) -> Integers:
        """Find the cell that holds each point.

        Parameters
        ----------
        X : array of shape (rows, dimension)
            The points.

        Returns
        -------
        ndarray of int
            Positions in :meth:`cells`, or an integer for each of a custom distribution's ids.
        """
        points = check.points("X must be", X, columns=2)
        return self._model.partition.locate(self._motion.inverse()(points))

    def bayes_label(self, X: ArrayLike) -> Array:
        """Find the most probable class at each point.

        Parameters
        ----------
        X : array of shape (rows, dimension)
            The points.

        Returns
        -------
        ndarray
            One label a point.
        """
        return self.classes[self._model.partition.codes[self.cell_index(X)]]

    def cells(self, bounds: Sequence[float] | None = None) -> tuple[Cell, ...]:
        """Return the optimal partition.

        Parameters
        ----------
        bounds : (xmin, ymin, xmax, ymax) or None
            The view that the cells are cut to; by default :attr:`bounds`.

        Returns
        -------
        tuple of Cell
            Every cell, even one that is out of view.
        """
        sides = check.items("bounds", self.bounds if bounds is None else bounds, 4, 4)
        left, bottom, right, top = (check.number("bounds", side, -1e6, 1e6) for side in sides)
        view = shapely.box(left, bottom, right, top)
        partition = self._model.partition
        shapes = geometry.clip(self._motion.move(partition.cells), view)
        shapes[shapely.area(shapes) < 1e-12] = shapely.Polygon()
        labels = self.classes[partition.codes].tolist()
        return tuple(map(Cell, range(len(shapes)), labels, shapes))

    def rotate(self, degrees: float) -> Distribution:
        """Turn about the origin. A pattern's labels turn, while its square stays.

        Parameters
        ----------
        degrees : float
            The angle, anticlockwise.

        Returns
        -------
        Distribution
            A turned copy.
        """
        return self._with("rotate", check.number("degrees", degrees, -3600, 3600))

    def shift(self, dx: float, dy: float) -> Distribution:
        """Move sideways and up. A pattern's labels move, while its square stays.

        Parameters
        ----------
        dx, dy : float
            The distances to the right and upwards.

        Returns
        -------
        Distribution
            A moved copy.
        """
        moved = self._with("shift", *check.point("The shift", (dx, dy)))
        motion = _motion_of(moved.modifiers)
        if math.hypot(motion.dx, motion.dy) > check.LIMIT:
            raise InputError(f"Shifts may add up to a distance of at most {check.LIMIT:g}.")
        return moved

    def merge_classes(self, *groups: Sequence[Label]) -> Distribution:
        """Make several classes one.

        Parameters
        ----------
        *groups : list of labels
            Each becomes one class, which takes the group's first label.

        Returns
        -------
        Distribution
            A copy with fewer classes.
        """
        most = check.MOST_CLASSES
        checked = [check.labels("A group of classes", group, 1, most) for group in groups]
        named, classes = [label for group in checked for label in group], self.classes.tolist()
        if not named or len(set(named)) < len(named) or not set(named) <= set(classes):
            raise InputError(
                f"merge_classes needs groups of labels from {classes}, with no label twice; "
                f"got {named}."
            )
        return self._with("merge_classes", *checked)

    def permute_classes(self, labels: Sequence[Label]) -> Distribution:
        """Exchange the labels of the classes.

        Parameters
        ----------
        labels : list
            The class ``classes[i]`` gets the label ``labels[i]``.

        Returns
        -------
        Distribution
            A copy with the same cells.
        """
        classes = self.classes.tolist()
        checked = check.labels("labels", labels, len(classes), len(classes))
        if set(checked) != set(classes):
            raise InputError(f"labels must be {classes} in some order; got {list(checked)}.")
        return self._with("permute_classes", checked)

    def with_priors(self, priors: Sequence[float]) -> Distribution:
        """Change how common each class is.

        Each class keeps its shape. The Bayes labels change wherever classes overlap.

        Parameters
        ----------
        priors : list of float
            A positive weight for each of ``classes``. They are scaled to sum to 1.

        Returns
        -------
        Distribution
            A reweighted copy.
        """
        return self._with("with_priors", check.positives("priors", priors, len(self.classes)))

    def with_label_noise(self, rate: float) -> Distribution:
        """Replace some labels by one of the others at random.

        Parameters
        ----------
        rate : float
            The probability that a label is replaced.

        Returns
        -------
        Distribution
            A noisy copy.
        """
        return self._with("with_label_noise", check.number("rate", rate, 0, 1))

    def named(self, name: str) -> Distribution:
        """Give the distribution another name.

        Parameters
        ----------
        name : str
            What pictures and samples call it.

        Returns
        -------
        Distribution
            A renamed copy.
        """
        return self._with("named", check.text("name", name))

    def to_python(self) -> str:
        """Return the code that rebuilds it, after ``from tasksim import distributions as d``."""
        given = ", ".join(f"{key}={_lists(value)!r}" for key, value in self._call.parameters)
        calls = [f".{name}({repr(_lists(values))[1:-1]})" for name, values in self.modifiers]
        return f"d.{self.family}({given}){''.join(calls)}"

    def to_json(self) -> str:
        """Return the text that :func:`from_json` reads."""
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "family": self.family,
            "parameters": self.parameters,
            "modifiers": [[name, *values] for name, values in self.modifiers],
        }
        return json.dumps(document, separators=(",", ":"))

    @property
    def _model(self) -> JointModel:
        """Only a pattern is changed by moving. Other models stay still, and are traced once."""
        slide = _motion_of(self.modifiers) if self._slides else Motion()
        changes = tuple(modifier for modifier in self.modifiers if modifier[0] in _RELABELLINGS)
        return _modified_model(self._call, slide, changes)

    @property
    def _motion(self) -> Motion:
        """From the model's own coordinates to the plane."""
        return Motion() if self._slides else _motion_of(self.modifiers)

    @property
    def _slides(self) -> bool:
        return isinstance(_plain_model(self._call), Pattern)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Floats, Array]:
        X, codes = self._model.sample(n, rng)
        return self._motion(X), self.classes[codes]

    def _with(self, modifier: str, *values: Any) -> Distribution:
        if len(self.modifiers) >= MOST_MODIFIERS:
            raise InputError(f"A distribution takes at most {MOST_MODIFIERS} modifiers.")
        if modifier == "named":
            name = values[0]
        else:
            name = f"{self.name}, {_DESCRIPTIONS[modifier].format(*values)}"
        return replace(self, name=name, modifiers=(*self.modifiers, (modifier, values)))


def make(
    family: str, title: str, builder: Callable[..., JointModel], **checked: Any
) -> Distribution:
    """Return the distribution that ``builder(**checked)`` builds when it is first needed."""
    return Distribution(title, ConstructorCall(family, tuple(checked.items()), builder))


def check_dimensions(target: Distribution, source: Distribution) -> None:
    """Refuse a pair whose inputs lie in different spaces."""
    if target.dimension != source.dimension:
        raise InputError(
            f"A pair's inputs must have the same dimension: expected {target.dimension}, as in "
            f"the target {target.name!r}; got {source.dimension} from the source {source.name!r}."
        )


def draw_in_cells(
    target: Distribution, source: Distribution, n: int, rng: np.random.Generator
) -> tuple[Integers, Array]:
    """Draw points of the target, and return their cells in the source and their Bayes labels."""
    X = target._draw(n, rng)[0]
    return source.cell_index(X), target.bayes_label(X)


def cut_by_cells(
    target: Distribution, source: Distribution
) -> tuple[Integers, Integers, Floats, float, Floats]:
    """Cut the target's mass along the source's cells.

    Returns
    -------
    cell, code, mass : ndarray of shape (fragments,)
        Each fragment's cell in the source, its Bayes label's position in the target, and its mass.
    error : float
        The mass that straightened curves may have misplaced.
    cell_errors : ndarray of shape (source cells,)
        The part of that mass which lies beside each cell.
    """
    model = target._model
    partition = source._model.partition.moved(source._motion.then(target._motion.inverse()))
    error, cell_errors = 0.0, np.zeros(len(partition.cells))
    slivers = model.slivers + partition.slivers
    if len(slivers.areas):
        misplaced = slivers.areas * model.density_along(slivers)
        cell, sliver = slivers.beside(partition.cells)
        error = float(misplaced.sum())
        np.add.at(cell_errors, cell, misplaced[sliver])
    return *model.split(partition.cells), error, cell_errors


def _motion_of(modifiers: tuple[Modifier, ...]) -> Motion:
    """Return the turns and shifts as one motion."""
    motion = Motion()
    for name, arguments in modifiers:
        if name == "rotate":
            motion = motion.then(Motion(*arguments))
        elif name == "shift":
            motion = motion.then(Motion(0.0, *arguments))
    return motion


@lru_cache(maxsize=64)
def _plain_model(call: ConstructorCall) -> JointModel:
    return call.builder(**dict(call.parameters))


@lru_cache(maxsize=64)
def _modified_model(
    call: ConstructorCall, slide: Motion, changes: tuple[Modifier, ...]
) -> JointModel:
    model = _plain_model(call)
    if isinstance(model, Pattern) and slide != Motion():
        model = model.slid(slide)
    for name, arguments in changes:
        model = getattr(model, name)(*arguments)
    return model


def _lists(value: Any) -> Any:
    return [_lists(entry) for entry in value] if isinstance(value, tuple) else value
