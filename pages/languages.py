"""Languages: Figure 3, and the same analysis for any classes."""

from tasksim.dashboard import languages
from tasksim.dashboard.shell import frame

link = languages.open_link()
tab = languages.open_tab(link)
frame(
    link,
    title="Languages and classes",
    lead=languages.lead(link),
    tabs=languages.TABS,
    main_control=tab.main_control,
    controls=languages.controls,
    body=tab.show,
)
