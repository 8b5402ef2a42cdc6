"""Learn a source's cells on two columns, and let the target's rows vote in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    Note,
    as_note,
    count,
    listing,
    quote,
)
from tasksim._columns import Encoder, match_names, winsorised
from tasksim._tasks import (
    Task,
    check_tasks,
    draw_rows,
    is_imbalanced,
    prepare,
)
from tasksim.rules import as_rule
from tasksim.similarity._plane._axes import Axis, telling_pair
from tasksim.similarity._plane._cells import PlaneCells
from tasksim.similarity._plane._result import CellPlane, Drawing
from tasksim.similarity._predictor import Predictor

#: More rows than this would add nothing that a picture can show.
_MOST_ROWS = 10_000
#: The pair is chosen, and what it captures is measured, on up to this many rows of a task.
_MOST_MEASURED = 1200
#: In choosing columns, classes beyond the commonest so many count as one.
_MOST_CLASSES = 12
#: Below this share of the outcome's variance, the columns predict next to nothing.
_LEAST_EXPLAINED = 0.03
#: The best pair of columns can explain this much, over the number of rows or groups, by luck.
_LUCK = 10
#: A class does not clearly lead if another has this share of its votes.
_CLOSE = 0.8
#: A mean is uncertain if its standard error is this share of the outcome's standard deviation.
_UNCERTAIN = 1 / 3


def cell_plane(
    target: Task,
    source: Task,
    columns: Sequence[str] | None = None,
    rule: Any = None,
    seed: int = 0,
) -> CellPlane:
    """Learn the source's cells on two columns, and lay them over the target's rows.

    Parameters
    ----------
    target, source : Task
        Two tasks with at least two columns in common. The target may be unlabelled.
    columns : pair of str, optional
        The columns across and up: numbers, dates or categories. By default, the pair that tells
        most about the outcome in both tasks.
    rule : Rule, str or estimator, optional
        How the cells are learned; by default a pruned tree.
    seed : int
        Seeds the rule and the samples.

    Returns
    -------
    CellPlane
        Each cell's conditions and class mix. Its ``plot()`` is the picture.

    Examples
    --------
    >>> from tasksim import distributions as d, similarity
    >>> plane = similarity.cell_plane(d.xor().sample(200), d.quads().sample(200, seed=1))
    >>> sorted(plane.cells["vote"].tolist())
    [0, 0, 1, 1]
    """
    tasks = check_tasks([target], one_class=True, numbers=True, unlabelled=True)
    tasks += check_tasks([source], numbers=True)
    remark = "That is for the picture of the cells only."
    prepared = prepare(tasks, seed, max_rows=_MOST_ROWS, remark=remark).within_memory()
    (target, source), names, encoder = prepared.tasks, prepared.names, prepared.encoder
    notes = [note for note in prepared.notes if as_note(note).kind == "sampled"]
    X = np.concatenate(prepared.X)
    in_source = np.arange(len(X)) >= len(target)
    axes = _axes(encoder, X, source, in_source, names)
    pair = _chosen(axes, columns) if columns is not None else _best(axes, target, source, seed)
    across, up = (axis.feature.column for axis in pair)

    plane = np.column_stack([axis.values for axis in pair])
    drawn = np.asarray(~np.isnan(plane).any(axis=1))
    for name, kept in zip(names, (drawn[~in_source], drawn[in_source]), strict=True):
        if not kept.any():
            raise InputError(
                f"{name} has no row with both {quote(across)} and {quote(up)}. Choose another pair."
            )
        if not kept.all():
            remark = f"left out {count(int(np.sum(~kept)), 'row')} with a gap in these columns."
            notes.append(Note(remark, kind="rows with gaps", subject=name))
    captured = _captured(source, encoder, X[in_source], (across, up), seed)
    target, source = target.take(drawn[~in_source]), source.take(drawn[in_source])
    plane, in_source = plane[drawn], in_source[drawn]
    learned = PlaneCells.learn(as_rule(rule), pair, plane, in_source, _values(source), seed)

    n_cells = len(learned.conditions)
    rows, source_rows = (
        np.bincount(learned.of_rows[side], minlength=n_cells) for side in (~in_source, in_source)
    )
    voter, voting = (target, ~in_source) if target.labelled else (source, in_source)
    tally = _means if voter.outcome == "number" else _majorities
    votes, table, mix, balanced = tally(learned.of_rows[voting], voter, n_cells)
    counts = {"rows": rows, "share": rows / rows.sum(), "source_rows": source_rows}
    table = pd.DataFrame({"conditions": learned.conditions, **counts}).join(table)
    order, numbers = np.lexsort((-source_rows, -rows)), pd.RangeIndex(1, n_cells + 1, name="cell")
    points = np.column_stack([a.to_unit(v) for a, v in zip(pair, plane[~in_source].T, strict=True)])
    far = int(((points == 0) | (points == 1)).any(axis=1).sum())
    if far:
        remark = f"the edge of the picture holds {count(far, 'row')} from beyond it."
        notes.append(Note(remark, kind="rows beyond the view", subject=names[0]))
    return CellPlane(
        names[0],
        names[1],
        voter.name,
        voter.outcome,
        (across, up),
        tuple(axes),
        table.iloc[order].set_axis(numbers),
        mix.iloc[order].set_axis(numbers),
        balanced,
        captured,
        _headline(names[1], n_cells, (across, up), len(encoder.columns), captured),
        _caption(names[0], voter, balanced=balanced, joined=learned.joined),
        tuple(notes),
        Drawing(
            (pair[0], pair[1]),
            points,
            _values(target) if target.labelled else None,
            votes[order],
            np.argsort(order)[learned.grid] + 1,
            None if learned.boxes is None else learned.boxes[order],
        ),
    )


def _values(task: Task) -> Array:
    return task.y if task.outcome == "number" else task.codes


def _outcome(task: Task) -> Floats:
    """Return one standardised column, or 0/1 columns for the commonest classes and the rest."""
    if task.outcome == "number":
        values = winsorised(task.y)
        return np.asarray((values - values.mean()) / (values.std() or 1.0))[:, None]
    place = np.argsort(np.argsort(-np.bincount(task.codes), kind="stable"))
    return np.eye(min(len(place), _MOST_CLASSES))[np.minimum(place, _MOST_CLASSES - 1)[task.codes]]


def _axes(
    encoder: Encoder, X: Floats, source: Task, in_source: Array, names: list[str]
) -> dict[str, Axis]:
    members: dict[str, list[int]] = {}
    for position, feature in enumerate(encoder.features):
        if feature.kind != "text":
            members.setdefault(feature.column, []).append(position)
    if len(members) < 2:
        shared = f"{listing(members)} only" if members else "none"
        remedy = "Add a column." if encoder.columns == [*members] else "Free text cannot be drawn."
        raise InputError(
            f"The picture needs two columns of numbers, dates or categories, but {names[0]} and "
            f"{names[1]} share {shared}. {remedy}"
        )
    outcome = _outcome(source)
    return {
        column: Axis.of([encoder.features[k] for k in own], X[:, own], outcome, in_source)
        for column, own in members.items()
    }


def _chosen(axes: dict[str, Axis], columns: Sequence[str]) -> list[Axis]:
    wanted = [columns] if isinstance(columns, str) else [str(name) for name in columns]
    found = match_names(wanted, list(axes))
    if len(wanted) != 2 or len(set(found.values())) != 2:
        raise InputError(
            f"columns must name two different columns of {listing(axes, 20)}; got "
            f"{listing(wanted) or 'none'}."
        )
    return [list(axes.values())[found[name]] for name in wanted]


def _best(axes: dict[str, Axis], target: Task, source: Task, seed: int) -> list[Axis]:
    outcomes = []
    for start, task in ((0, target), (len(target), source)):
        if task.labelled:
            rows = draw_rows(task.codes, _MOST_MEASURED, seed, stratified=False)
            outcomes.append((start + rows, _outcome(task)[rows]))
    return telling_pair(list(axes.values()), outcomes)


def _captured(
    source: Task, encoder: Encoder, X: Floats, columns: tuple[str, str], seed: int
) -> float | None:
    """Return the held-out variance that two columns explain, over that which all columns do."""
    if len(encoder.columns) == 2:
        return 1.0
    rows = draw_rows(source.codes, _MOST_MEASURED, seed, stratified=False)
    task, X = source.take(rows), X[rows]
    holdout, outcome = prepare([task], seed).holdout(0), _outcome(task)
    splits = holdout.splits()
    scored = np.any([split.test for split in splits], axis=0)
    variance = outcome[scored].var(axis=0).sum()
    if not variance:
        return None

    def explained(part: Floats) -> float:
        found = Predictor.prepare(part).held_out(outcome, splits, np.ones(len(X), bool), seed)
        return float(1 - np.square(outcome - found.blended)[scored].mean(axis=0).sum() / variance)

    two = max(explained(X[:, [feature.column in columns for feature in encoder.features]]), 0)
    whole = max(explained(X), two)
    least = max(_LEAST_EXPLAINED, _LUCK / len(np.unique(holdout.groups)))
    return two / whole if whole >= least else None


def _majorities(
    cells: Integers, voter: Task, n_cells: int
) -> tuple[Floats, pd.DataFrame, pd.DataFrame, bool]:
    """Return each cell's winning class, its columns of the table, its mix and the weighting."""
    counts = np.zeros((n_cells, len(voter.classes)))
    np.add.at(counts, (cells, voter.codes), 1)
    filled, sizes = np.asarray(counts.any(axis=1)), counts.sum(axis=0)
    # Where the commonest class would win nearly everywhere, classes are weighed equally.
    elsewhere = counts[counts.argmax(axis=1) != sizes.argmax()].sum() / len(cells)
    balanced = bool(n_cells > 1 and is_imbalanced(voter.codes) and elsewhere < _LEAST_EXPLAINED)
    weights = 1 / sizes if balanced else np.ones(len(sizes))
    votes = np.column_stack([counts * weights, np.zeros(n_cells)])
    leaders = np.argsort(-votes, axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(votes, leaders, axis=1).T
    # A count n of weight w has a variance of about n w².
    error = np.sqrt(np.take_along_axis(votes * [*weights, 0], leaders, axis=1).sum(axis=1))
    ambiguous = filled & (second > 0) & ((second >= _CLOSE * first) | (first - second < error))
    winners = pd.Series(voter.classes[leaders[:, 0]], dtype=object).where(filled, None)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    table = pd.DataFrame({"vote": winners, "ambiguous": ambiguous})
    mix = pd.DataFrame(shares, columns=voter.classes)
    return np.where(filled, leaders[:, 0], np.nan), table, mix, balanced


def _means(
    cells: Integers, voter: Task, n_cells: int
) -> tuple[Floats, pd.DataFrame, pd.DataFrame, bool]:
    """Do as :func:`_majorities` for a numeric outcome, whose cells have no mix."""
    y = winsorised(voter.y)
    found = pd.Series(y).groupby(cells).agg(["mean", "std", "size"]).reindex(range(n_cells))
    error = found["std"].fillna(y.std()) / np.sqrt(found["size"])
    uncertain = (error > _UNCERTAIN * y.std()) | (found["size"] < 3)
    table = pd.DataFrame({"mean": found["mean"], "spread": found["std"]}).astype("Float64")
    mix = pd.DataFrame(index=table.index)
    return found["mean"].to_numpy(), table.assign(ambiguous=uncertain), mix, False


def _headline(
    source: str, n_cells: int, columns: tuple[str, str], width: int, captured: float | None
) -> str:
    words = (
        f"On {columns[0]} and {columns[1]}, the rule finds {count(n_cells, 'cell')} in {source}."
    )
    if width == 2:
        return f"{words} There are no other columns."
    if captured is None:
        return f"{words} All {width:,} columns predict too little there to judge these two by."
    share = f"about {round(captured * 20) / 20:.0%}"
    if captured > 0.95:
        share = "nearly all"
    elif captured < 0.05:
        share = "next to none"
    return f"{words} These two columns capture {share} of what all {width:,} predict there."


def _caption(target: str, voter: Task, *, balanced: bool, joined: bool) -> str:
    name = voter.name
    colour = f"the commonest class of {name} in it"
    doubt = "no class clearly leads"
    if balanced:
        colour = f"the class of {name} that is most over-represented in it"
    if voter.outcome == "number":
        colour, doubt = f"the mean outcome of {name} in it", "that mean is uncertain"
    words = (
        f"Each dot is a row of {target}. A cell has the colour of {colour}. It is hatched if "
        f"{doubt}, and blank if it holds no row of {name}."
    )
    if joined:
        words += " This rule's cells overlap, so the regions of its vote are drawn."
    return words
