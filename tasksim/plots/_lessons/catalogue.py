"""The lessons at their usual settings, in the order in which they are taught."""

from __future__ import annotations

from tasksim.plots._lessons.cells import Cells
from tasksim.plots._lessons.challenges import Challenges
from tasksim.plots._lessons.convergence import Convergence
from tasksim.plots._lessons.finer import Finer
from tasksim.plots._lessons.lesson import Lesson
from tasksim.plots._lessons.rules import Rules
from tasksim.plots._lessons.ties import Ties
from tasksim.plots._lessons.transfer import Transfer
from tasksim.plots._lessons.turn import Turn
from tasksim.plots._lessons.why import Why

_KINDS = (Why, Cells, Ties, Turn, Finer, Rules, Transfer, Convergence, Challenges)

LESSONS: dict[str, Lesson] = {kind.key: kind() for kind in _KINDS}


def numbered(lesson: Lesson, words: str) -> str:
    """Put the lesson's number before some words. The challenges, which come last, have none."""
    if isinstance(lesson, Challenges):
        return words
    return f"{list(LESSONS).index(lesson.key) + 1}. {words}"
