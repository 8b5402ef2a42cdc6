"""A shared network beside single-task ones, on held-out rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from tasksim._encoder import Encoder
from tasksim._task import Task
from tasksim._typing import Progress
from tasksim.multitask._gradients._network import NetworkClassifier


@dataclass(frozen=True, eq=False)
class NetworkTrial:
    """``table`` has each task's ``error``, ``error_alone``, ``test_rows`` and ``trunk``."""

    method: str
    table: pd.DataFrame
    cosines: pd.DataFrame
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the result for ``to_json``."""
        return {
            "format_version": 1,
            "method": self.method,
            "tasks": self.table.reset_index(names="name").to_dict("records"),
            "cosines": self.cosines.to_numpy().tolist(),
            "notes": list(self.notes),
        }


def try_network(
    model: NetworkClassifier,
    train: Sequence[Task],
    test: Sequence[Task],
    progress: Progress | None = None,
) -> NetworkTrial:
    """Fit ``model`` and its independent twin to tasks with distinct names and 2+ classes."""
    encoder, names = Encoder(train), [task.name for task in train]
    X = np.concatenate([encoder.transform(task.X) for task in train])
    # Each head has its own classes, so tasks need not agree on what their labels are.
    y = np.concatenate([task.codes for task in train])
    ids = np.repeat(names, [len(task) for task in train])
    table = pd.DataFrame(index=pd.Index(names, name="task"))
    together, alone = clone(model), clone(model).set_params(structure="independent")
    for turn, (column, fitted) in enumerate({"error": together, "error_alone": alone}.items()):

        def advance(done: int, total: int, turn: int = turn) -> None:
            if progress is not None:
                progress(turn * total + done, 2 * total)

        fitted.fit(X, y, ids, progress=advance)
        table[column] = [
            np.mean(task.classes[fitted.predict(encoder.transform(held.X), task.name)] != held.y)
            for task, held in zip(train, test, strict=True)
        ]
    table["test_rows"] = [len(task) for task in test]
    trunks = {name: number for number, group in enumerate(together.groups_, 1) for name in group}
    table["trunk"] = [trunks[name] for name in names]
    cosines = pd.DataFrame(together.cosines_, together.tasks_, together.tasks_).loc[names, names]
    notes = [note for task in train for note in task.notes] + encoder.notes
    return NetworkTrial(model.method, table, cosines, tuple(dict.fromkeys(notes)))
