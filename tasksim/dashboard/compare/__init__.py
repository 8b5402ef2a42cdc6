"""The parts of the Compare page."""

from tasksim.dashboard.compare._recovered import recovered_panel
from tasksim.dashboard.compare._state import answer, ask
from tasksim.dashboard.compare._views import all_pairs, numbers, predict, verdict, why

__all__ = ["all_pairs", "answer", "ask", "numbers", "predict", "recovered_panel", "verdict", "why"]
