"""From similarities between tasks to a matrix that multi-task methods can start from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import squareform

from tasksim._base import Floats, InputError, Integers, ProgressOption, Result, check_number
from tasksim._columns import all_classes, matching_classes
from tasksim._tasks import Task, check_tasks
from tasksim.multitask._task_matrix import check_task_matrix, correlation, spectral
from tasksim.multitask._wording import note
from tasksim.similarity import ALIKE, ClassSimilarity, RuleMatrix, SimilarityMatrix, rule_matrix

#: The identity's share of the prior. It keeps the matrix invertible.
_SHRINKAGE = 0.1
#: The mean similarity from which tasks form a group: one rule explains half of the other.
GROUP_THRESHOLD = 0.7
#: A repair that changes no entry by this much rounds to 0.00, and gets no note.
_NOTED_CORRECTION = 0.005
#: How much better two labels must agree to be matched against their names, if the best is 1.
_NAME_BONUS = 0.1


@dataclass(frozen=True, eq=False)
class SimilarityPrior(Result):
    """The result of :func:`similarity_prior`. Every frame is labelled with the tasks' names.

    Attributes
    ----------
    directed : DataFrame
        The ``similarity`` of :func:`tasksim.similarity_matrix`, targets in rows.
    similarity : DataFrame
        Both directions averaged, and negative where two tasks' labels run opposite ways. A
        pair that is too small to measure gets 0.8 if it is of one family, and 0 otherwise.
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

    def groups(self, threshold: float = GROUP_THRESHOLD) -> list[list[str]]:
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
    progress: ProgressOption = None,
) -> SimilarityPrior:
    """Measure how alike ``tasks`` are, in the form that multi-task methods need.

    Similarity ignores the names of labels, but a model that shares predictions cannot. Signs
    are therefore restored from the covariance of the tasks' fitted rules. With more than two
    classes the labels are matched instead, and all signs are positive.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks over the same columns, with classes or numbers. Give training rows
        only. About 5,000 rows of a larger task are used.
    rule : Rule, str, estimator or None
        Has no effect, since similarity does not depend on cells.
    seed : int
        Seeds the samples and the posterior draws.
    n_jobs : int or None
        The number of workers that measure similarity, or -1 for all cores.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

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
    found = rule_matrix(listed, seed, n_jobs, progress)
    names, directed = found.names, found.frame("value")
    notes = [
        note("constant task", name, what="class" if task.outcome == "class" else "value")
        for name, task in zip(names, listed, strict=True)
        if np.all(task.y == task.y[0])
    ]
    unsigned = (directed + directed.T).to_numpy() / 2
    if max(len(task.classes) for task in listed) > 2:
        signed, columns = unsigned, _match_labels(listed, found, unsigned)
    else:
        agreement = np.zeros_like(unsigned)
        for i, j in permutations(range(len(names)), 2):
            agreement[i, j] = found.pairs[names[i], names[j]].covariance[-1, -1]
        signed = np.where(agreement + agreement.T < 0, -unsigned, unsigned)
        columns = [np.arange(len(task.classes)) for task in listed]
    signed = np.where(signed == 0, _within_families(listed, found), signed)
    matrix, correction = make_prior(signed)
    if correction >= _NOTED_CORRECTION:
        notes.append(note("repaired matrix", change=correction))

    def frame(values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, pd.Index(names, name="task"), pd.Index(names, name="task"))

    return SimilarityPrior(
        directed=directed,
        similarity=frame(signed),
        matrix=frame(matrix),
        unsigned=frame(_non_negative_prior(np.abs(signed))),
        columns={
            name: dict(zip(task.classes.tolist(), own.tolist(), strict=True))
            for name, task, own in zip(names, listed, columns, strict=True)
        },
        correction=correction,
        notes=(*found.notes, *notes),
    )


def check_affinity(similarity: Any, tasks: Sequence[Hashable]) -> Floats:
    """Return the sizes of the similarities, in the order of ``tasks``.

    Signs are dropped, since tasks with swapped labels want the same columns and the same trunk.
    Entries are read one by one, so the matrix need not be positive semi-definite.
    """
    if isinstance(similarity, SimilarityMatrix | ClassSimilarity):
        raise InputError(
            "prior cannot be raw ETS, which is high even for unrelated tasks. Pass "
            "multitask.similarity_prior(tasks)."
        )
    if isinstance(similarity, SimilarityPrior):
        similarity = similarity.similarity
    sizes = np.abs(check_task_matrix("prior", similarity, tasks, psd=False))
    np.fill_diagonal(sizes, 1)
    if sizes.max() > 1 + 1e-9:  # beyond rounding
        raise InputError(
            f"prior must hold similarities from -1 to 1; one has size {sizes.max():.3g}. "
            "Rescale the matrix to a unit diagonal."
        )
    return np.minimum(sizes, 1)


def make_prior(similarity: Floats) -> tuple[Floats, float]:
    """Return A₀ = 0.9 PSD(similarity) + 0.1 I, and the largest change that the repair made."""
    repaired = correlation(spectral(similarity, np.asarray))
    matrix = (1 - _SHRINKAGE) * repaired + _SHRINKAGE * np.eye(len(repaired))
    return matrix, float(np.abs(repaired - similarity).max())


def group_tasks(similarity: Floats, threshold: float = GROUP_THRESHOLD) -> Integers:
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


def _within_families(tasks: Sequence[Task], found: RuleMatrix) -> Floats:
    """Return ±ALIKE for tasks of one family that have the same labels, and 0 for other pairs."""
    families = {name: k for k, family in enumerate(found.families) for name in family}
    kinds = [
        (families[name], *task.classes.tolist())
        for name, task in zip(found.names, tasks, strict=True)
    ]
    signs = np.where(np.isin(found.names, found.swapped), -1, 1)
    together = np.array([[a == b for b in kinds] for a in kinds])
    return np.where(together, ALIKE * np.outer(signs, signs), 0.0)


def _match_labels(tasks: Sequence[Task], found: RuleMatrix, similarity: Floats) -> list[Integers]:
    """Give each label a column, matching each task to the most similar one already matched."""
    labels = all_classes(task.classes for task in tasks)
    columns = [matching_classes(task.classes, labels) for task in tasks]
    done = [int(np.argmax([len(task.classes) for task in tasks]))]
    while len(done) < len(tasks):
        waiting = [task for task in range(len(tasks)) if task not in done]
        links = similarity[np.ix_(waiting, done)]
        row, column = np.unravel_index(links.argmax(), links.shape)
        task, guide = waiting[row], done[column]
        gain = np.zeros((len(columns[task]), len(labels)))
        covariance = found.pairs[found.names[task], found.names[guide]].covariance
        covariance = covariance / (np.abs(covariance).max() or 1)
        gain[:, columns[guide]] = covariance[: len(gain), : len(columns[guide])]
        gain[np.arange(len(gain)), columns[task]] += _NAME_BONUS
        columns[task] = linear_sum_assignment(gain, maximize=True)[1]
        done.append(task)
    return columns
