"""Explore: two toy tasks, their cells, and how similar they are."""

from tasksim.dashboard import explore
from tasksim.dashboard.shell import frame

link = explore.open_link()
frame(
    link,
    title=explore.title(link),
    lead=explore.lead(link),
    controls=explore.controls,
    body=explore.show,
    main_control=explore.main_control,
    actions=explore.swap_button,
)
