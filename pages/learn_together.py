"""Learn together: four multi-task methods, each beside its single-task baseline."""

from tasksim.dashboard import learn_together
from tasksim.dashboard.shell import frame

link = learn_together.open_link()
tab = learn_together.open_tab(link)
frame(
    link,
    title="Learn together",
    lead="" if link.presenting else "Do related tasks learn better together?",
    tabs=learn_together.TABS,
    main_control=tab.main_control,
    controls=tab.controls,
    body=tab.show,
)
