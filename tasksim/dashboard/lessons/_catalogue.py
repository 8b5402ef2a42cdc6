"""The lessons, in the order in which they are taught."""

from tasksim.dashboard.lessons import (
    _cells,
    _challenges,
    _convergence,
    _finer,
    _overpartition,
    _rules,
    _ties,
    _turn,
    _why,
)

_MODULES = (_why, _cells, _ties, _turn, _finer, _rules, _overpartition, _convergence, _challenges)

LESSONS = {module.LESSON.key: module.LESSON for module in _MODULES}
