"""Languages: Figure 3, and the same analysis for any classes."""

from tasksim.dashboard import languages
from tasksim.dashboard.shell import frame

link = languages.open_link()
tab = languages.open_tab(link)
frame(
    link,
    title="Languages and classes",
    lead="Does learning to spot one language, or one class of your table, help to spot another?",
    tabs=languages.TABS,
    controls=languages.controls,
    body=tab.show,
)
