"""Compare: which source will help my task?"""

from tasksim.dashboard import compare
from tasksim.dashboard.shared.frame import frame

link = compare.open_link()
frame(
    link,
    title="Compare",
    lead="Which of your other labelled tables will help to learn this one?",
    controls=compare.controls,
    body=compare.show,
)
