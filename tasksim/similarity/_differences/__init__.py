"""How two tables differ: in their inputs, their class shares and their rule."""

from tasksim.similarity._differences._compute import differences
from tasksim.similarity._differences._finding import Finding
from tasksim.similarity._differences._inputs import share_outside
from tasksim.similarity._differences._labels import LabelChange
from tasksim.similarity._differences._result import Differences

__all__ = ["Differences", "Finding", "LabelChange", "differences", "share_outside"]
