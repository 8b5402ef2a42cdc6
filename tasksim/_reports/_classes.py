"""Which classes of a task are alike, as one HTML file that needs no network."""

from tasksim._reports._document import render_document
from tasksim.plots import CLOSENESS_READING, ETS_READING
from tasksim.similarity import ClassSimilarity


def classes_report(result: ClassSimilarity, name: str) -> str:
    """Return the heatmaps, the tree and the notes, for the task called ``name``."""
    return render_document(
        "_classes.html",
        title=f"Which classes of {name} are alike",
        figures={kind: result.plot(kind=kind) for kind in ("closeness", "heatmap", "dendrogram")},
        headline=result.headline,
        notes=result.notes,
        closeness_reading=CLOSENESS_READING,
        ets_reading=ETS_READING,
    )
