"""What the multi-task methods say about their results."""

from __future__ import annotations

from tasksim._base import Note, count

#: Each kind of note, and its words.
_REMARKS = {
    # The prior
    "constant task": "it has one {what}, so it counts as similar to no other task.",
    "repaired matrix": (
        "The similarities were not positive semi-definite; repairing them changed no entry by "
        "more than {change:.2f}."
    ),
    # Training and test rows
    "no times": "it has no times, so it is split at random and may teach from later rows.",
    "unused rows": (
        "left out {rows}, so that the test rows are both later than the training rows and of "
        "other groups."
    ),
    "seen test rows": (
        "{share:.0%} of the test rows have a copy or a row of their group among the training "
        "rows, so the scores may be too hopeful. split_tasks avoids this."
    ),
    "early test rows": (
        "Some training rows are no earlier than some test rows, so the scores may be too hopeful. "
        "split_tasks avoids this."
    ),
    # Kernels
    "classes in order": (
        "The tasks name their classes differently, so the classes are matched in sorted order."
    ),
    "constant test rows": (
        "its test rows all have one outcome, so R² is taken against its training rows."
    ),
    "approximate kernel": "The kernel is approximated by {rank} features, to save memory.",
    # Bayesian optimisation
    "last failure": "{evaluations} failed. The last: {error}",
    "set aside": "it is set aside, since its values show no pattern beyond noise.",
    "close helpers": (
        "The choice of helpers is within noise: {rivals} may be as like {target} as {last} is, "
        "so another seed may choose differently."
    ),
    "partial average": "The average is over {target} and the {others} tasks most like it.",
    "sampled": "Training and validation use about {rows} rows each from a larger task.",
    # Evolution
    "failures": "{failures} of the evaluations failed and ranked last.",
    "no transfer": "Nothing was transferred: the budget ran out before generation {generation}.",
    "sampled voters": "columns were judged on about {rows} of its rows.",
    "no columns": "no set of columns did better than always guessing the commonest class.",
    # Gradients
    "stationary": "No step lowers every task's loss: the point is Pareto-stationary.",
    "one class": "it has one class, so it always predicts that class and shares no trunk.",
    "no shared trunk": "No two tasks share a trunk, so together is the same as alone.",
}


def note(kind: str, subject: str = "", **values: object) -> Note:
    """Return the note of this kind, about the task ``subject`` if there is one."""
    return Note(_REMARKS[kind].format(**values), kind=kind, subject=subject)


def score_name(balanced: bool) -> str:
    return "balanced accuracy" if balanced else "accuracy"


def gain_verdict(activity: str, low: float, high: float) -> str:
    if low > 0:
        return f"{activity} together helps"
    return f"{activity} together hurts" if high < 0 else "No clear difference"


def tuning_evidence(rows: int, balanced: bool, low: float, high: float) -> str:
    return (
        f"The gain in {score_name(balanced)} on {count(rows, 'held-out row')} is "
        f"{100 * low:+z.1f} to {100 * high:+z.1f} points (95% interval)."
    )
