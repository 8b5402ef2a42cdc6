from tasksim._base import as_note


def kinds(notes):
    """Return each note's kind and subject."""
    return [(note.kind, note.subject) for note in map(as_note, notes)]
