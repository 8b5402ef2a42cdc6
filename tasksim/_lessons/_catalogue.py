"""The lessons at their usual settings, in the order in which they are taught."""

from __future__ import annotations

from tasksim._lessons._cells import Cells
from tasksim._lessons._challenges import Challenges
from tasksim._lessons._convergence import Convergence
from tasksim._lessons._finer import Finer
from tasksim._lessons._lesson import Lesson
from tasksim._lessons._rules import Rules
from tasksim._lessons._ties import Ties
from tasksim._lessons._transfer import Transfer
from tasksim._lessons._turn import Turn
from tasksim._lessons._why import Why

_KINDS = (Why, Cells, Ties, Turn, Finer, Rules, Transfer, Convergence, Challenges)

LESSONS: dict[str, Lesson] = {kind.key: kind() for kind in _KINDS}


def numbered(lesson: Lesson, words: str) -> str:
    """Put the lesson's number before some words. The challenges, which come last, have none."""
    if isinstance(lesson, Challenges):
        return words
    return f"{list(LESSONS).index(lesson.key) + 1}. {words}"
