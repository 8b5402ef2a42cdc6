"""A source's cells on two real columns, over the target's rows."""

from tasksim.similarity._plane._axes import Axis
from tasksim.similarity._plane._compute import cell_plane
from tasksim.similarity._plane._result import CellPlane

__all__ = ["Axis", "CellPlane", "cell_plane"]
