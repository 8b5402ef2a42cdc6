"""Pre-training: Figure 2, on choosing a pretrained model."""

from tasksim.dashboard import pretraining
from tasksim.dashboard.shell import frame

link = pretraining.open_link()
frame(
    link,
    title="Pre-training",
    lead="Can empirical task similarity (ETS) tell which pretrained network will serve a new task "
    "best?",
    tabs=pretraining.TABS,
    main_control=pretraining.main_control,
    controls=pretraining.controls,
    body=pretraining.show,
)
