"""A shared network beside single-task ones, on held-out rows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tasksim._base import ProgressOption, check_seed, stages
from tasksim._columns import without_warnings
from tasksim._tasks import Task
from tasksim.multitask._gains import Gains, hold_out, measure_gains
from tasksim.multitask._gradients._network import NetworkClassifier
from tasksim.multitask._prior import check_affinity
from tasksim.multitask._wording import note


@dataclass(frozen=True, eq=False, repr=False)
class NetworkGains(Gains):
    """The result of :func:`network_gains`.

    Attributes
    ----------
    table, gain, gain_low, gain_high, outcome, balanced, guessing, warnings
        As in :class:`Gains`.
    method : str
        How the gradients were combined.
    groups : list of list of str
        The tasks on each trunk.
    cosines : DataFrame
        The mean cosine between two tasks' gradients; NaN if they share no trunk.
    notes : tuple of str
        What a reader should know before trusting the numbers.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> network_gains(toy_family()[:2], max_iter=5).groups
    [['0°', '4°']]
    """

    method: str
    groups: list[list[str]]
    cosines: pd.DataFrame
    notes: tuple[str, ...]

    def _fields(self) -> dict[str, Any]:
        own = {"method": self.method, "groups": self.groups, "cosines": self.cosines.to_numpy()}
        return super()._fields() | own


def network_gains(
    tasks: Iterable[Task],
    test: Iterable[Task] | None = None,
    *,
    seed: int = 0,
    progress: ProgressOption = None,
    **options: Any,
) -> NetworkGains:
    """Test a :class:`NetworkClassifier` against the same network fitted to each task alone.

    Parameters
    ----------
    tasks : iterable of Task
        Two or more tasks. Their columns are encoded as in :func:`tasksim.compare`.
    test : iterable of Task or None
        Each task's test rows. None holds out 30% of ``tasks``.
    seed : int
        Seeds the split and the networks.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.
    **options
        Parameters of :class:`NetworkClassifier`, such as ``method``.

    Returns
    -------
    NetworkGains
        Each task's test accuracy alone and together, and how far their gradients agree.

    References
    ----------
    .. [1] Navon et al., "Multi-task learning as a bargaining game", ICML 2022.

    Examples
    --------
    >>> from tasksim.multitask import toy_family
    >>> network_gains(toy_family()[:2], method="upgrad", max_iter=20)
    NetworkGains(tasks=2, gain=...)
    """
    held = hold_out(tasks, test, check_seed(seed), one_class=True)
    train, names = held.train.tasks, held.train.names
    if options.get("prior") is not None:
        options["prior"] = check_affinity(options["prior"], names)
    # Each head has its own classes, so tasks need not agree on what their labels are.
    y = np.concatenate([task.codes for task in train])
    ids = np.repeat(np.arange(len(train)), [len(task) for task in train])
    together = NetworkClassifier(random_state=seed).set_params(**options)
    alone = clone(together).set_params(structure="independent")
    right = []
    for model, report in zip((alone, together), stages(progress, 1, 1), strict=True):
        model.fit(np.concatenate(held.train.X), y, ids, progress=report)
        with without_warnings():  # they would name encoded columns, of rows that are not new
            chosen = [
                held.decide(model.predict_proba(X, k), train[k].codes)
                for k, X in enumerate(held.X_test)
            ]
        right.append([codes == held.true_codes(k) for k, codes in enumerate(chosen)])
    notes = list(held.notes)
    notes += [note("one class", task.name) for task in train if len(task.classes) == 1]
    if len(together.groups_) == len(alone.groups_):
        notes.append(note("no shared trunk"))
    return NetworkGains(
        **measure_gains(held, *right),
        method=together.method,
        groups=[[names[position] for position in group] for group in together.groups_],
        cosines=pd.DataFrame(together.cosines_, names, names),
        notes=tuple(notes),
    )
