"""Learn together: four multi-task methods, each beside its single-task baseline."""

from tasksim.dashboard import learn_together
from tasksim.dashboard.shared.frame import frame

link = learn_together.open_link()
frame(
    link,
    title="Learn together",
    lead="Do related tasks learn better together?",
    main_control=learn_together.main_control,
    controls=learn_together.controls,
    body=learn_together.show,
)
