"""Figure 1: TS, ATS and ETS between every pair of some toy tasks."""

from tasksim.dashboard import figure1
from tasksim.dashboard.shell import frame

link = figure1.open_link()
frame(
    link,
    title="Figure 1: every pair, exact and estimated",
    lead="Task similarity (TS), adjusted for ties (ATS) and empirical, from samples (ETS). "
    "Click an entry to see why.",
    controls=figure1.controls,
    body=figure1.show,
    main_control=figure1.main_control,
)
