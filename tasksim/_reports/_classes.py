"""Which classes of a task are alike, as one HTML file that needs no network."""

from tasksim._reports._document import render_document
from tasksim.plots import READING, class_figures
from tasksim.similarity import ClassSimilarity


def classes_report(result: ClassSimilarity, name: str) -> str:
    """Return the heatmap, the tree and the notes, for the task called ``name``."""
    matrix, tree = class_figures(result)
    return render_document(
        "_classes.html",
        title=f"Which classes of {name} are alike",
        figures={"matrix": matrix, "tree": tree},
        headline=result.headline,
        notes=result.notes,
        reading=READING,
    )
