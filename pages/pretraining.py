"""Pre-training: Figure 2, on choosing a pretrained model."""

from tasksim.dashboard import pretraining
from tasksim.dashboard.shared.frame import frame

link = pretraining.open_link()
frame(
    link,
    title="Pre-training",
    lead="Can ETS tell which pretrained network will serve a new task best?",
    controls=pretraining.controls,
    body=pretraining.show,
)
