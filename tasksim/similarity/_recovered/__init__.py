"""TS and ATS estimated from rows. docs/method.md describes the method and its limits."""

from tasksim.similarity._recovered._fit import RecoveredTask, recover_tasks
from tasksim.similarity._recovered._pair import (
    RecoveredSimilarity,
    recovered_pair,
    recovered_similarity,
)
from tasksim.similarity._recovered._sources import RecoveredSources, recover_sources

__all__ = [
    "RecoveredSimilarity",
    "RecoveredSources",
    "RecoveredTask",
    "recover_sources",
    "recover_tasks",
    "recovered_pair",
    "recovered_similarity",
]
