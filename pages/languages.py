"""Languages: Figure 3, and the same analysis for any classes."""

from tasksim.dashboard import languages
from tasksim.dashboard.shared.frame import frame

link = languages.open_link()
frame(
    link,
    title="Languages",
    lead="Does learning to spot one language help to spot another? It should, for relatives.",
    controls=languages.controls,
    body=languages.show,
)
