"""A distribution in any dimension, made from a user's functions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import Array, Floats, InputError, Integers, Note
from tasksim._columns import id_keys
from tasksim.distributions import _checks as check
from tasksim.distributions._distribution import ConstructorCall, Distribution

#: The functions are tried on this many points, which also show the classes and cells.
_TRIAL_POINTS = 20_000
#: They are asked again about this many, to see that the answer depends on the point alone.
_REPEATED_POINTS = 50


def custom(
    inputs: Callable[[int, np.random.Generator], ArrayLike],
    label: Callable[[Floats], ArrayLike],
    cell: Callable[[Floats], ArrayLike] | None = None,
    name: str | None = None,
) -> Distribution:
    """Make a distribution in any dimension from a sampler and a Bayes rule.

    :func:`tasksim.exact_similarity` measures it by Monte Carlo. Its ``classes``, ``priors`` and
    ``n_cells`` are those of 20,000 points. It has no polygons and cannot be saved, and its only
    modifiers are ``named`` and ``with_label_noise``.

    Parameters
    ----------
    inputs : callable
        ``inputs(n, rng)`` draws an array of shape (n, dimension) with the NumPy generator ``rng``.
    label : callable
        ``label(X)`` gives each row's Bayes label.
    cell : callable or None
        ``cell(X)`` gives each row's cell in the optimal partition, as a number, a string or a row
        of sign bits. A source is asked about the target's points, wherever they lie. Without it
        each class is one cell, even if it lies in separate pieces. Merging cells can only lower
        TS with this as the source: XOR then has two cells, not four, and scores 0.5 for Quads
        where it should score 1.
    name : str or None
        What pictures and samples call it.

    Returns
    -------
    Distribution
        It can be compared with any other of its dimension.

    Examples
    --------
    >>> from tasksim import distributions as d, exact_similarity
    >>> def parity(k):
    ...     return d.custom(
    ...         inputs=lambda n, rng: rng.uniform(-1, 1, (n, 4)),
    ...         label=lambda X: (X[:, :k] > 0).sum(axis=1) % 2,
    ...         cell=lambda X: X[:, :k] > 0,
    ...     )
    >>> result = exact_similarity(parity(3), parity(2))
    >>> round(result.ts, 2), result.ats, result.reverse.ts
    (0.5, 0.0, 1.0)
    """
    functions = {"inputs": inputs, "label": label, "cell": label if cell is None else cell}
    for role, function in functions.items():
        if not callable(function):
            raise InputError(f"{role} must be a function; got {type(function).__name__}.")
    call = ConstructorCall("custom", tuple(functions.items()), _refuse)
    made = _Custom("Custom" if name is None else check.text("name", name), call)
    made.check_functions()
    return made


def _refuse(**_: Any) -> NoReturn:
    raise InputError(
        "A custom distribution is made of functions, so it has no polygons and cannot be moved, "
        "relabelled or saved. Change its functions instead."
    )


@dataclass(frozen=True, repr=False)
class _Custom(Distribution):
    """Answers from the user's functions. Whatever needs geometry reaches ``_refuse``."""

    def __repr__(self) -> str:
        return f"<Distribution {self.name!r}: d.custom(...)>"

    @cached_property
    def _trial(self) -> Floats:
        return self._inputs(_TRIAL_POINTS, np.random.default_rng(0))

    @property
    def dimension(self) -> int:
        return int(self._trial.shape[1])

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.bayes_label(self._trial))

    @property
    def priors(self) -> Floats:
        labels = self._noisy(self.bayes_label(self._trial), np.random.default_rng(0))
        return np.array([np.mean(labels == label) for label in self.classes])

    @cached_property
    def n_cells(self) -> int:
        return len(np.unique(self.cell_index(self._trial)))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        remarks = {}
        once, again, other = (self._inputs(2, np.random.default_rng(seed)) for seed in (0, 0, 1))
        if not np.array_equal(once, again) or np.array_equal(once, other):
            remarks["inputs not seeded"] = (
                "inputs does not seem to draw from the rng that it is given, so seeds do not "
                "decide its samples."
            )
        pairs = pd.MultiIndex.from_arrays(
            [self.cell_index(self._trial), self.bayes_label(self._trial)]
        )
        if pairs.nunique() > self.n_cells:
            remarks["mixed cells"] = (
                "a cell holds several Bayes labels, so cell does not give an optimal partition."
            )
        return tuple(Note(text, kind=kind, subject=self.name) for kind, text in remarks.items())

    def bayes_label(self, X: ArrayLike) -> Array:
        return self._ask("label", X)

    def cell_index(self, X: ArrayLike) -> Integers:
        return id_keys(self._ask("cell", X))

    def to_python(self) -> str:
        _refuse()

    def to_json(self) -> str:
        _refuse()

    def check_functions(self) -> None:
        """Refuse answers that change between calls, or that are measurements."""
        few = self._trial[_REPEATED_POINTS : 2 * _REPEATED_POINTS]
        for role, most in (("label", check.MOST_CLASSES), ("cell", _TRIAL_POINTS - 1)):
            keys = id_keys(self._ask(role, self._trial))
            again = id_keys(self._ask(role, few))
            if not np.array_equal(keys[_REPEATED_POINTS : 2 * _REPEATED_POINTS], again):
                raise InputError(
                    f"{self.name}: {role}(X) must depend on each row alone, but it gave the same "
                    "rows other values in a second call. For noise, use with_label_noise."
                )
            if len(np.unique(keys)) > most:
                raise InputError(
                    f"{self.name}: {role}(X) must return values that rows share; got "
                    f"{len(np.unique(keys)):,} different ones for {len(keys):,} rows."
                )

    def _inputs(self, n: int, rng: np.random.Generator) -> Floats:
        drawn = self.parameters["inputs"](n, rng)
        return check.points(f"{self.name}: inputs({n}, rng) must return", drawn, rows=n)

    def _ask(self, role: str, X: ArrayLike) -> Array:
        points = check.points("X must be", X, columns=self.dimension)
        values, n = np.asarray(self.parameters[role](points.copy())), len(points)
        if values.shape[:1] != (n,) or values.ndim > (2 if role == "cell" else 1):
            raise InputError(
                f"{self.name}: {role}(X) must return shape ({n},) for X of shape {points.shape}; "
                f"got shape {values.shape}."
            )
        if pd.isna(values).any():
            raise InputError(f"{self.name}: {role}(X) must return a value for every row; got NaN.")
        return values

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Floats, Array]:
        X = self._inputs(n, rng)
        return X, self._noisy(self.bayes_label(X), rng)

    def _noisy(self, labels: Array, rng: np.random.Generator) -> Array:
        for modifier, (rate,) in self.modifiers:
            if modifier == "with_label_noise":
                n, k = len(labels), len(self.classes)
                others = (np.searchsorted(self.classes, labels) + rng.integers(1, k, n)) % k
                labels = np.where(rng.random(n) < rate, self.classes[others], labels)
        return labels

    def _with(self, modifier: str, *values: Any) -> Distribution:
        if modifier not in ("named", "with_label_noise"):
            _refuse()
        limit = 1 - 1 / len(self.classes)
        if modifier == "with_label_noise" and values[0] >= limit:
            raise InputError(f"rate must be below {limit:.3g}, or the Bayes labels would change.")
        return super()._with(modifier, *values)
