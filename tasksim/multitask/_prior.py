"""From similarities between tasks to a matrix that multi-task methods can start from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

from tasksim._base import (
    Floats,
    InputError,
    Integers,
    Progress,
    Result,
    check_number,
    listing,
)
from tasksim._columns import all_classes, matching_classes, winsorised
from tasksim._tasks import PreparedTasks, Task, check_tasks, draw_rows, prepare
from tasksim.multitask._task_matrix import check_task_matrix, correlation, spectral
from tasksim.multitask._wording import note
from tasksim.similarity import SimilarityMatrix, pairwise_similarity, target_by_source

#: The identity's share of the prior. It keeps the matrix invertible.
_SHRINKAGE = 0.1
#: The mean similarity from which tasks form a group. Small tasks seldom reach much more.
_GROUP_THRESHOLD = 0.25
#: A repair that changes no entry by this much rounds to 0.00, and gets no note.
_NOTED_CORRECTION = 0.005
#: The penalty of the single-task models whose predictions give the signs.
_RIDGE = 0.5
# These four bound the time that measuring takes.
_SHUFFLES = 9
_MOST_ROWS = 3000
_MOST_FITTED_ROWS = 600
_MOST_SCORED_ROWS = 2000
#: How much better two labels must correlate to be matched against their names.
_NAME_BONUS = 0.1
# A pair this similar whose predictions correlate this little has no meaningful sign.
_SIMILAR = 0.5
_UNCORRELATED = 0.15


@dataclass(frozen=True, eq=False)
class SimilarityPrior(Result):
    """The result of :func:`similarity_prior`. Every frame is labelled with the tasks' names.

    Attributes
    ----------
    directed : DataFrame
        Chance-corrected similarity from 0 to 1, targets in rows. Use it to choose sources.
    similarity : DataFrame
        Both directions averaged, and negative where two tasks' labels run opposite ways.
    matrix : DataFrame
        ``similarity`` made positive definite, with a unit diagonal: the prior for predictions.
    unsigned : DataFrame
        The same without signs: the prior for tuning, where swapped labels do not matter.
    columns : dict
        For each task, the output column of each label. Matched labels share a column. A numeric
        task has none.
    correction : float
        The largest change to an entry of ``similarity`` that making it PSD took.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Notes
    -----
    ``plot()`` draws ``similarity``, and ``to_frame()`` returns it.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> similarity_prior(toy_family(60)[:2]).groups()
    [['0°', '4°']]
    """

    _figure = "prior_figure"

    directed: pd.DataFrame
    similarity: pd.DataFrame
    matrix: pd.DataFrame
    unsigned: pd.DataFrame
    columns: dict[str, dict[Any, int]]
    correction: float
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"SimilarityPrior(tasks={len(self.matrix)}, correction={self.correction:.3f})"

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``similarity``, the signed matrix that ``plot()`` draws."""
        return self.similarity.copy()

    def _fields(self) -> dict[str, Any]:
        frames = ("directed", "similarity", "matrix", "unsigned")
        return {
            "tasks": self.matrix.index.tolist(),
            **{name: getattr(self, name).to_numpy() for name in frames},
            "columns": self.columns,
            "groups": self.groups(),
            "correction": self.correction,
        }

    def _summary(self) -> str:
        return "Similarity between tasks. It is negative where their labels run opposite ways."

    def groups(self, threshold: float = _GROUP_THRESHOLD) -> list[list[str]]:
        """Group the tasks by average linkage on their similarity, whatever its sign.

        Parameters
        ----------
        threshold : float
            The mean similarity, from 0 to 1, at which two groups join.

        Returns
        -------
        list of list of str
            The names of the tasks in each group.
        """
        labels = group_tasks(self.similarity.to_numpy(), check_number("threshold", threshold, 0, 1))
        return [list(self.similarity.index[labels == label]) for label in pd.unique(labels)]


def similarity_prior(
    tasks: Iterable[Task],
    *,
    rule: Any = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> SimilarityPrior:
    """Measure how alike ``tasks`` are, in the form that multi-task methods need.

    Similarity ignores the names of labels, but a model that shares predictions cannot. Signs
    are therefore restored from the correlation of single-task predictions. With more than two
    classes the labels are matched instead, and all signs are positive.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks over the same columns, with classes or numbers. Give training rows
        only. About 3,000 rows of a larger task are used.
    rule : Rule, str, estimator or None
        How cells are learned, as in :func:`tasksim.compare`.
    seed : int
        Seeds the rule and the splits.
    n_jobs : int or None
        The number of workers that measure similarity, or -1 for all cores.
    progress : callable or None
        Called with (steps done, steps in all).

    Returns
    -------
    SimilarityPrior
        The matrices. Every multi-task method takes this result as its ``prior``.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> prior = similarity_prior(toy_family(60)[1:3])
    >>> bool(prior.matrix.loc["4°", "8° flipped"] < 0)
    True
    """
    listed = check_tasks(tasks, one_class=True, numbers=True)
    if len(listed) < 2:
        raise InputError(f"A similarity prior needs at least two tasks; got {len(listed)}.")
    prepared = prepare(listed, seed, max_rows=_MOST_ROWS, respell=False)
    names = prepared.names
    measured = pairwise_similarity(
        prepared.tasks, rule=rule, shuffles=_SHUFFLES, seed=seed, n_jobs=n_jobs, progress=progress
    )
    directed = np.clip(measured.to_numpy(dtype=float), 0, 1)
    notes = [
        note("constant task", name, what="class" if task.outcome == "class" else "value")
        for name, task in zip(names, listed, strict=True)
        if np.all(task.y == task.y[0])
    ]
    unsigned = (directed + directed.T) / 2
    scores = _single_task_scores(prepared)
    if max(len(task.classes) for task in listed) > 2:
        signed, columns = unsigned, _match_labels(listed, scores, unsigned)
    else:
        agreement = np.array([score[:, -1] for score in scores])
        agreement = agreement @ agreement.T
        signed = np.where(agreement < 0, -unsigned, unsigned) + 0.0
        columns = [np.arange(len(task.classes)) for task in listed]
        unclear = np.triu((unsigned >= _SIMILAR) & (np.abs(agreement) < _UNCORRELATED), 1)
        if unclear.any():
            pairs = (
                f"{names[first]} with {names[second]}" for first, second in np.argwhere(unclear)
            )
            notes.append(note("uncorrelated pairs", pairs=listing(pairs, 2, quoted=False)))
    matrix, correction = make_prior(signed)
    if correction >= _NOTED_CORRECTION:
        notes.append(note("repaired matrix", change=correction))

    def frame(values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(names, name="task"), pd.Index(names, name="task"))

    return SimilarityPrior(
        directed=target_by_source(directed, names),
        similarity=frame(signed),
        matrix=frame(matrix),
        unsigned=frame(_non_negative_prior(unsigned)),
        columns={
            name: dict(zip(task.classes.tolist(), own.tolist(), strict=True))
            for name, task, own in zip(names, listed, columns, strict=True)
        },
        correction=correction,
        notes=(*prepared.encoder.notes, *notes),
    )


def check_affinity(name: str, similarity: Any, tasks: Sequence[Hashable]) -> Floats:
    """Return the sizes of the similarities, in the order of ``tasks``.

    Signs are dropped, since tasks with swapped labels want the same columns and the same trunk.
    Entries are read one by one, so the matrix need not be positive semi-definite.
    """
    if isinstance(similarity, SimilarityMatrix):
        raise InputError(
            f"{name} cannot be raw ETS, which is high even for unrelated tasks. Pass "
            "multitask.similarity_prior(tasks), which corrects it for chance."
        )
    if isinstance(similarity, SimilarityPrior):
        similarity = similarity.similarity
    sizes = np.abs(check_task_matrix(name, similarity, tasks, psd=False))
    np.fill_diagonal(sizes, 1)
    if sizes.max() > 1 + 1e-9:  # beyond rounding
        raise InputError(
            f"{name} must hold similarities from -1 to 1; one has size {sizes.max():.3g}. "
            "Rescale the matrix to a unit diagonal."
        )
    return np.minimum(sizes, 1)


def make_prior(similarity: Floats) -> tuple[Floats, float]:
    """Return A₀ = 0.9 PSD(similarity) + 0.1 I, and the largest change that the repair made."""
    repaired = correlation(spectral(similarity, np.asarray))
    matrix = (1 - _SHRINKAGE) * repaired + _SHRINKAGE * np.eye(len(repaired))
    return matrix, float(np.abs(repaired - similarity).max())


def group_tasks(similarity: Floats, threshold: float = _GROUP_THRESHOLD) -> Integers:
    """Label each task's group, by average linkage on the size of the similarities."""
    if len(similarity) < 2:
        return np.ones(len(similarity), dtype=int)
    distances = squareform(np.clip(1 - np.abs(similarity), 0, 1), checks=False)
    tree = hierarchy.linkage(distances, "average")
    return np.asarray(hierarchy.fcluster(tree, 1 - threshold, "distance"))


def _non_negative_prior(similarity: Floats) -> Floats:
    """The repair can turn a zero slightly negative; clip it, and make up on the diagonal."""
    matrix = np.maximum(make_prior(similarity)[0], 0)
    shortfall = max(_SHRINKAGE - np.linalg.eigvalsh(matrix)[0], 0)
    return correlation(matrix + shortfall * np.eye(len(matrix)))


def _single_task_scores(prepared: PreparedTasks) -> list[Floats]:
    """Return each task's predictions on one sample of all rows, centred and of unit length."""
    chosen = [draw_rows(task.codes, _MOST_FITTED_ROWS, prepared.seed) for task in prepared.tasks]
    encoded = [X[rows] for X, rows in zip(prepared.X, chosen, strict=True)]
    pooled = np.random.default_rng(prepared.seed).permutation(np.concatenate(encoded))
    scaler = StandardScaler().fit(pooled)
    scored = scaler.transform(pooled[:_MOST_SCORED_ROWS])
    scores = []
    for task, rows, X in zip(prepared.tasks, chosen, encoded, strict=True):
        if task.outcome == "number":
            outputs = StandardScaler().fit_transform(winsorised(task.y[rows])[:, None])
        else:
            outputs = np.eye(len(task.classes))[task.codes[rows]]
        model = KernelRidge(alpha=_RIDGE, kernel="rbf")
        score = model.fit(scaler.transform(X), outputs - outputs.mean(0)).predict(scored)
        score -= score.mean(axis=0)
        scores.append(score / np.maximum(np.linalg.norm(score, axis=0), 1e-12))
    return scores


def _match_labels(
    tasks: Sequence[Task], scores: Sequence[Floats], similarity: Floats
) -> list[Integers]:
    """Give each label a column, matching each task to the most similar one already matched."""
    labels = all_classes(task.classes for task in tasks)
    columns = [matching_classes(task.classes, labels) for task in tasks]
    scores = [own[:, : len(task.classes)] for own, task in zip(scores, tasks, strict=True)]
    done = [int(np.argmax([len(task.classes) for task in tasks]))]
    while len(done) < len(tasks):
        waiting = [task for task in range(len(tasks)) if task not in done]
        links = similarity[np.ix_(waiting, done)]
        row, column = np.unravel_index(links.argmax(), links.shape)
        task, guide = waiting[row], done[column]
        gain = np.zeros((len(columns[task]), len(labels)))
        gain[:, columns[guide]] = scores[task].T @ scores[guide]
        gain[np.arange(len(gain)), columns[task]] += _NAME_BONUS
        columns[task] = linear_sum_assignment(gain, maximize=True)[1]
        done.append(task)
    return columns
