"""Compare: how tables differ, and which of them will help to learn another."""

from tasksim.dashboard import compare
from tasksim.dashboard.shell import frame
from tasksim.dashboard.uploads import has_uploads

_LEAD = "How alike are your tables, what differs, and will the others help to learn one of them?"

link = compare.open_link()
frame(
    link,
    title="Compare",
    lead="" if has_uploads() or link.presenting else _LEAD,
    controls=compare.controls,
    body=compare.show,
)
