"""Rank fitted models for a target task, without the data that they were fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    Booleans,
    InputError,
    Integers,
    Note,
    Option,
    Progress,
    Result,
    check_choice,
    check_seed,
    distinct_names,
    listing,
    run_jobs,
    tracked,
)
from tasksim._columns import Encoder
from tasksim._tasks import Task, check_tasks
from tasksim.rules import CellVoter, NeighbourVoter, Rule, as_rule
from tasksim.similarity import agreement, revote, trivial_note
from tasksim.transfer._ranking._representations import Representation, represent
from tasksim.transfer._ranking._scores import FEATURE_SCORES, PROBABILITY_SCORES

_FOLDS = 5
_FEWEST_ROWS = 2 * _FOLDS
_SCORES = ("ets", "ets_in_sample", "accuracy", *FEATURE_SCORES, *PROBABILITY_SCORES)


@dataclass(frozen=True, eq=False, repr=False)
class ModelRanking(Result):
    """The result of :func:`rank_models`.

    Attributes
    ----------
    table : DataFrame
        One row a model, the best first: the ``representation`` used, then the scores, for all
        of which higher is better. A score that a model cannot have is ``<NA>``.
    notes : tuple of str
        What a reader should know before trusting the order.
    by : str
        The score that the table is sorted by.

    Notes
    -----
    ``plot()`` draws that score for each model, and ``plot(by="logme")`` another.

    Examples
    --------
    >>> from tasksim import distributions as d
    >>> models = {"x alone": lambda X: X[:, :1], "product": lambda X: X.prod(axis=1)}
    >>> rank_models(d.xor().sample(100), models).ranks["accuracy"].to_dict()
    {'product': 1, 'x alone': 2}
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    by: str = "ets"

    _figure = "ranking_bars"

    def __repr__(self) -> str:
        return f"ModelRanking(best={self.best!r}, models={len(self.table)})"

    @property
    def best(self) -> str:
        """The first model's name."""
        return str(self.table.index[0])

    @property
    def ranks(self) -> pd.DataFrame:
        """Each model's place by each score; 1 is the best."""
        scores = self.table.drop(columns="representation").astype(float)
        return scores.rank(ascending=False, method="min").astype("Int64")

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``table``."""
        return self.table.copy()

    def _fields(self) -> dict[str, Any]:
        models = self.table.reset_index().to_dict("records")
        return {"best": self.best, "by": self.by, "models": models}

    def _summary(self) -> str:
        return f"{self.best} ranks first by {self.by}"


def rank_models(
    target: Task | tuple[Any, Any],
    models: Mapping[str, Any] | Iterable[Any],
    *,
    by: str = "ets",
    rule: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> ModelRanking:
    """Rank fitted models by how well their representation suits the target. None is changed.

    ``ets`` is how often the target's own rule agrees with a vote, in a model's representation, of
    the other folds' rows. ``ets_in_sample`` lets a row vote for itself, as Eq. 3 does, and so
    favours models with many cells.

    Parameters
    ----------
    target : Task or (X, y)
        ``X`` goes to the models as it is, so the pair may hold images, strings or a tensor.
    models : mapping of name to model, or iterable of models
        Each is a fitted scikit-learn model, a PyTorch module (eager, TorchScript or exported), a
        ``(module, layer)`` pair, or a function from rows to features.
    by : str
        The score to sort by: ets, ets_in_sample, accuracy, logme, h_score,
        regularised_h_score, transrate, leep or nce.
    rule : Rule, str, estimator or None
        The target's own rule. None is ``rules.PrunedTree()``.
    seed : int
        Seeds the rule and the folds.
    n_jobs : int or None
        Workers for the folds; the models run one at a time. The result does not depend on it.
    progress : callable or None
        Called with (models done, models in all).

    Returns
    -------
    ModelRanking
        Every model's scores, the best model first.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.1.1.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from tasksim import distributions as d
    >>> sources = {"quads": d.quads().sample(500), "rotated": d.rotated_xor().sample(500)}
    >>> models = {name: DecisionTreeClassifier().fit(t.X, t.y) for name, t in sources.items()}
    >>> rank_models(d.xor().sample(200, seed=1), models).best
    'quads'
    """
    by, rule, seed = check_choice("by", by, _SCORES), as_rule(rule), check_seed(seed)
    named = _name(models)
    X, task, readable = _unpack(target)
    own, notes = _own_labels(task, readable, rule, seed)
    # deal_folds would deal other folds from the same seed, and so change users' scores.
    shuffled = np.random.default_rng(seed).permutation(len(task))
    folds = np.empty(len(task), dtype=int)
    folds[shuffled[np.argsort(task.codes[shuffled], kind="stable")]] = np.arange(len(task)) % _FOLDS

    rows = {
        name: _score(represent(name, named[name], X), task, own, folds, n_jobs)
        for name in tracked(list(named), progress)
    }
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(list(named)).rename_axis("model")
    if by not in table:
        raise InputError(
            f"No model gives the class probabilities that {by} needs. Set ",
            Option("by", "ets"),
            ".",
        )
    if "leep" in table and table["leep"].isna().any():
        without = listing(table.index[table["leep"].isna()], quoted=False)
        notes.append(f"LEEP and NCE need class probabilities, which these do not give: {without}.")
        table = table.astype(dict.fromkeys(PROBABILITY_SCORES, "Float64"))
    if (fit := float(np.mean(own == task.codes))) < table["accuracy"].max():
        notes.append(
            Note(
                f"The target's own rule gets {fit:.0%} of its rows right, fewer than the best "
                "model, and ETS rewards agreeing with its mistakes. Give a finer rule, or ",
                Option("by", "accuracy"),
                ".",
            )
        )
    return ModelRanking(table.sort_values(by, ascending=False, kind="stable"), tuple(notes), by)


def _name(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        names, listed = [str(name) for name in models], list(models.values())
    else:
        # A pipeline, a forest and a sequential module can be iterated, but each is one model.
        single = callable(models) or hasattr(models, "fit") or not isinstance(models, Iterable)
        listed = [models] if single else list(models)
        owners = [m[0] if isinstance(m, tuple) and m else m for m in listed]
        names = [getattr(owner, "__name__", type(owner).__name__) for owner in owners]
    if not listed:
        raise InputError('There are no models to rank. Give them as {"name": model, ...}.')
    return dict(zip(distinct_names(names), listed, strict=True))


def _unpack(target: Any) -> tuple[Any, Task, bool]:
    """Return the rows for the models, the task, and whether a rule can read the task's rows."""
    readable = True
    if isinstance(target, tuple) and len(target) == 2:
        X, y = target
        rows, labels = map(_off_the_device, target)
        if not isinstance(rows, pd.DataFrame):
            try:
                rows = np.asarray(rows)
                readable = rows.dtype.kind in "biuf"
                rows = rows.reshape(len(rows), -1)
            except (TypeError, ValueError):
                readable = False
        if not hasattr(X, "__len__") or hasattr(X, "toarray"):
            raise InputError("The target's rows must be an array, a frame, a tensor or a list.")
        target = Task(rows if readable else np.zeros((len(X), 1)), labels, "target")
        if len(target) != len(y):
            raise InputError("Some of the target's rows have no label. Leave those rows out.")
    else:
        X = check_tasks([target])[0].X
    (task,) = check_tasks([target])
    if len(task) < _FEWEST_ROWS:
        raise InputError(f"{task.name} has {len(task)} rows; ranking needs {_FEWEST_ROWS} or more.")
    return X, task, readable


def _off_the_device(values: Any) -> Any:
    """Return a tensor as an array, widening the short floats that NumPy lacks."""
    if not hasattr(values, "detach"):
        return values
    short = values.is_floating_point() and values.element_size() < 4
    return (values.float() if short else values).detach().cpu().numpy()


def _own_labels(task: Task, readable: bool, rule: Rule, seed: int) -> tuple[Integers, list[str]]:
    if not readable:
        return task.codes, [
            "No rule can be fitted to rows of this kind, so the labels stand in for the target's "
            "own rule, and ETS equals accuracy."
        ]
    X = Encoder([task]).transform(task.X)
    own = revote(rule.fit(X, task.codes, seed), X, task.codes)
    return own, [*task.notes, *trivial_note(task.name, task, own)]


def _decide(split: tuple[Booleans, Booleans], found: Representation, codes: Integers) -> Integers:
    """Return the classes that the first rows of ``split`` vote for the second."""
    voting, asked = split
    Z: Array = found.features if found.cells is None else found.cells
    voter = NeighbourVoter if found.cells is None else CellVoter
    return voter(Z[voting], codes[voting], int(codes.max()) + 1, balanced=False).decide(Z[asked])


def _score(
    found: Representation, task: Task, own: Integers, folds: Integers, n_jobs: int | None
) -> dict[str, Any]:
    everything = np.ones(len(task), dtype=bool)
    splits = [(folds != fold, folds == fold) for fold in range(_FOLDS)] + [(everything, everything)]
    *by_fold, in_sample = run_jobs(_decide, splits, found, task.codes, n_jobs=n_jobs)
    held_out = np.empty(len(task), dtype=int)
    for fold, decided in enumerate(by_fold):
        held_out[folds == fold] = decided
    scores = {
        "representation": found.kind,
        "ets": agreement(own, held_out),
        "ets_in_sample": agreement(own, in_sample),
        "accuracy": np.mean(held_out == task.codes),
    }
    scores |= {name: score(found.features, task.codes) for name, score in FEATURE_SCORES.items()}
    if found.probabilities is not None:
        scores |= {
            name: f(found.probabilities, task.codes) for name, f in PROBABILITY_SCORES.items()
        }
    return scores
