"""Rank fitted models for a target task, without the data that they were fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    InputError,
    Integers,
    Note,
    Option,
    ProgressOption,
    Result,
    check_choice,
    check_seed,
    distinct_names,
    listing,
    run_jobs,
    tracked,
)
from tasksim._tasks import FOLDS, Holdout, Split, Task, check_tasks, prepare
from tasksim.rules import CellVoter, NeighbourVoter, as_rule
from tasksim.similarity import agreement, revote, trivial_note
from tasksim.transfer._ranking._representations import Representation, represent
from tasksim.transfer._ranking._scores import FEATURE_SCORES, PROBABILITY_SCORES

#: Two rows for each fold.
_FEWEST_ROWS = 2 * FOLDS
_NO_RULE = Note(
    "No rule can be fitted to rows of this kind, so the labels stand in for the target's own "
    "rule, and ETS equals accuracy.",
    kind="no rule",
)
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
    progress: ProgressOption = None,
) -> ModelRanking:
    """Rank fitted models by how well their representation suits the target. None is changed.

    ``ets`` is how often the target's own rule agrees with a vote, in a model's representation, of
    the other folds' rows. The folds respect groups and times, as in :func:`tasksim.compare`.
    ``ets_in_sample`` lets a row vote for itself, as Eq. 3 does, and so favours many cells.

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
    progress : callable, bool or None
        Called with (models done, models in all). True shows a bar.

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
    if readable:
        prepared = prepare([task], seed, as_given=rule.users_own)
        rows, holdout = prepared.X[0], prepared.holdout(0)
        own = revote(rule.fit(rows, task.codes, seed), rows, task.codes)
        notes = [*prepared.groups.warnings, *task.notes, *prepared.groups.notes]
        notes += trivial_note(task.name, task, own)
    else:
        holdout = Holdout.plan(task.codes, np.arange(len(task)), seed)
        own, notes = task.codes, [_NO_RULE]
    splits = [split for split in holdout.splits() if split.train.any()]
    if not splits:
        raise InputError(f"{task.name}: all its rows are of one group, so none can be held out.")

    scores = {
        name: _score(represent(name, named[name], X), task.codes, own, splits, n_jobs)
        for name in tracked(list(named), progress)
    }
    table = pd.DataFrame.from_dict(scores, orient="index").reindex(list(named)).rename_axis("model")
    if by not in table:
        raise InputError(
            f"No model gives the class probabilities that {by} needs. Set ",
            Option("by", "ets"),
            ".",
        )
    if "leep" in table and table["leep"].isna().any():
        notes.append(_no_probabilities_note(table.index[table["leep"].isna()]))
        table = table.astype(dict.fromkeys(PROBABILITY_SCORES, "Float64"))
    own_accuracy = float(np.mean(own == task.codes))
    if own_accuracy < table["accuracy"].max():
        notes.append(_weak_rule_note(own_accuracy))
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


def _decide(split: Split, found: Representation, codes: Integers) -> Integers:
    """Return the classes that the split's training rows vote for its test rows."""
    Z: Array = found.features if found.cells is None else found.cells
    kind = NeighbourVoter if found.cells is None else CellVoter
    voter = kind(Z[split.train], codes[split.train], int(codes.max()) + 1)
    return voter.decide(Z[split.test])


def _score(
    found: Representation, codes: Integers, own: Integers, splits: list[Split], n_jobs: int | None
) -> dict[str, Any]:
    everything = np.ones(len(codes), dtype=bool)
    jobs = [*splits, Split(everything, everything)]
    *by_fold, in_sample = run_jobs(_decide, jobs, found, codes, n_jobs=n_jobs)
    tested = np.concatenate([np.flatnonzero(split.test) for split in splits])
    held_out = np.concatenate(by_fold)
    scores = {
        "representation": found.kind,
        "ets": agreement(own[tested], held_out),
        "ets_in_sample": agreement(own, in_sample),
        "accuracy": np.mean(held_out == codes[tested]),
    }
    scores |= {name: score(found.features, codes) for name, score in FEATURE_SCORES.items()}
    if found.probabilities is not None:
        scores |= {name: f(found.probabilities, codes) for name, f in PROBABILITY_SCORES.items()}
    return scores


def _no_probabilities_note(models: Iterable[str]) -> Note:
    words = "LEEP and NCE need class probabilities, which these do not give"
    return Note(f"{words}: {listing(models, quoted=False)}.", kind="no probabilities")


def _weak_rule_note(accuracy: float) -> Note:
    words = (
        f"The target's own rule gets {accuracy:.0%} of its rows right, fewer than the best model, "
        "and ETS rewards agreeing with its mistakes. Give a finer rule, or "
    )
    return Note(words, Option("by", "accuracy"), ".", kind="weak rule")
