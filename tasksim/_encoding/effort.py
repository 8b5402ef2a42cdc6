"""Sample tasks whose categories would make them too large to encode."""

from __future__ import annotations

from collections.abc import Sequence

from tasksim._encoding.encoder import Encoder
from tasksim._task import Task, subsample
from tasksim._utils.notes import Note, Option


def encodable(tasks: Sequence[Task], encoder: Encoder, seed: int) -> tuple[list[Task], list[str]]:
    """Return samples of the tasks that can be held encoded all at once, and a note if need be."""
    if encoder.most_rows is None or sum(map(len, tasks)) <= encoder.most_rows:
        return list(tasks), []
    # Half is left for the rows of rare classes that samples keep, and for working copies.
    size = max(encoder.most_rows // (2 * len(tasks)), 1)
    note = Note(
        f"Categories make {len(encoder.features):,} features, so to save memory about {size:,} "
        "rows of each task were used. Leave out columns with many categories, with ",
        Option("drop", function="read_tasks"),
        ", to use more rows.",
    )
    return [subsample(task, size, seed) for task in tasks], [note]
