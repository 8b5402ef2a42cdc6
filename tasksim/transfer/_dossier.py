"""A comparison and its costlier companions, each worked out once for page, command and report."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import pandas as pd

from tasksim._utils.text import distinct_names
from tasksim._utils.types import Progress
from tasksim.similarity import RecoveredSources, recover_sources, similarity_matrix
from tasksim.transfer._explain import Explanation
from tasksim.transfer._model import TransferClassifier
from tasksim.transfer._result import Comparison

#: Parts kept for a source each. Models are large, so the oldest make way.
_MOST_KEPT = {"model": 2, "explanation": 8, "curve": 64}

Part = TypeVar("Part")


class Dossier:
    """Holds ``result`` and whatever has been asked of it since."""

    def __init__(self, result: Comparison, n_jobs: int | None = None) -> None:
        self.result = result
        self.study = result._study
        self._n_jobs = n_jobs
        self._parts: dict[tuple[str, str], Any] = {}

    def has(self, kind: str, source: str = "") -> bool:
        """Whether a part is ready. ``kind`` is the name of the method that makes it."""
        return (kind, source) in self._parts

    def _once(self, kind: str, source: str, make: Callable[[], Part]) -> Part:
        part = self._parts.get((kind, source))
        if part is None:
            part = self._parts[kind, source] = make()
            alike = [key for key in list(self._parts) if key[0] == kind]
            for key in alike[: -_MOST_KEPT.get(kind, 1)]:
                self._parts.pop(key, None)
        return cast(Part, part)

    def matrices(self, progress: Progress | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return chance-corrected similarity and ETS for all pairs."""

        def make() -> tuple[pd.DataFrame, pd.DataFrame]:
            study, jobs = self.study, self._n_jobs
            corrected = self.result.matrix(n_jobs=jobs, progress=progress)
            raw = similarity_matrix(
                study.tasks, study.rule, jobs, seed=study.plan.seed, progress=progress
            )
            return corrected, raw.ets

        return self._once("matrices", "", make)

    def explanation(self, source: str) -> Explanation:
        return self._once("explanation", source, lambda: self.result.explain(source))

    def curve(self, source: str, progress: Progress | None = None) -> pd.DataFrame:
        draw = self.result.learning_curve
        return self._once(
            "curve", source, lambda: draw(source, n_jobs=self._n_jobs, progress=progress)
        )

    def model(self, source: str, progress: Progress | None = None) -> TransferClassifier:
        return self._once("model", source, lambda: self.result.model(source, progress=progress))

    def recovered(self, progress: Progress | None = None) -> RecoveredSources:
        def make() -> RecoveredSources:
            study, names = self.study, self.result.table.index.tolist()
            sources = [study.sources[name] for name in names]
            return recover_sources(
                study.target, sources, names=names, seed=study.plan.seed, progress=progress
            )

        return self._once("recovered", "", make)

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison's fields with the recovered similarities that are reliable."""
        fields, recovered = self.result.to_dict(), self.recovered()
        for source in fields["sources"]:
            source["recovered"] = recovered.entry(source["name"])
        fields["notes"] += recovered.notes
        return fields

    def code(self, read: str, rule: str | None) -> str:
        """Return a script that gives these numbers; ``read`` is a statement that sets ``tasks``."""
        plan = self.study.plan
        options = f"rule={rule!r}, " * (rule is not None)
        options += f"balanced={plan.balanced}, max_rows={self.study.max_rows}, seed={plan.seed}"
        return (
            f"import tasksim\n\n{read}\n"
            f"target = tasks.named({self.study.target.name!r})\n"
            "sources = [task for task in tasks if task is not target]\n"
            f"result = tasksim.compare(\n    target, sources, {options}\n)\n"
            "print(result.headline, result.advice)\n"
            "print(result.table.to_string())\n"
            "model = result.model()  # model.predict(new_rows) gives the target's labels\n"
        )


def predictions(model: TransferClassifier, rows: pd.DataFrame) -> pd.DataFrame:
    """Return ``rows`` followed by the predicted label and each class's probability."""
    shares = model.predict_proba(rows)
    added = pd.DataFrame(shares.round(4), index=rows.index)
    added.insert(0, "prediction", model.classes_[shares.argmax(axis=1)])
    names = ["prediction", *(f"probability of {label}" for label in model.classes_)]
    joined = pd.concat([rows, added], axis=1)
    return joined.set_axis(distinct_names([*map(str, rows.columns), *names]), axis=1)
