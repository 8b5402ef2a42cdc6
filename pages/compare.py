"""Compare: how tables differ, and which of them will help to learn another."""

from tasksim.dashboard import compare
from tasksim.dashboard.shell import frame

link = compare.open_link()
frame(
    link,
    title="Compare",
    lead="How alike are your tables, what differs, and will the others help to learn one of them?",
    controls=compare.controls,
    body=compare.show,
)
