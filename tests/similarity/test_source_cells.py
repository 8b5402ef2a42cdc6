"""Held-out similarity respects groups and times, shares its fits and limits its effort."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasksim import Task, rules
from tasksim._tasks import prepare
from tasksim.similarity import (
    _effort,
    corrected_similarity,
    pairwise_similarity,
    self_similarity,
)
from tasksim.similarity._source_cells import SourceCells
from tasksim.similarity._task_rows import HeldOutTasks
from tasksim.similarity._votes import HeldOutVotes

DEFAULT = rules.PrunedTree()
both_outcomes = pytest.mark.parametrize("outcome", ["class", "number"])


def halves(seed, rows=150, outcome="class", **keys):
    X = np.random.default_rng(seed).uniform(size=(rows, 2))
    return Task(X, (X[:, 0] > 0.5).astype(int), f"task {seed}", outcome=outcome, **keys)


def held_out(tasks):
    ready = HeldOutTasks.of(prepare(tasks, 0), DEFAULT, 2)
    return ready, [ready.target(position) for position in range(len(tasks))]


@both_outcomes
def test_remembering_patients_is_not_similarity(outcome):
    rng = np.random.default_rng(0)
    patients, found = np.repeat(np.arange(40), 5), []
    for _ in range(2):
        traits, labels = rng.normal(size=(40, 3))[patients], rng.integers(2, size=40)[patients]
        target, source = (
            Task(traits + rng.normal(0, 0.01, (200, 3)), labels, name, patients, outcome=outcome)
            for name in "ab"
        )
        pair = corrected_similarity(target, source, DEFAULT, 0).similarity
        found.append([pair, self_similarity(target, DEFAULT, 0)])
    assert np.mean(found, axis=0).max() < 0.15
    assert pairwise_similarity([target, source]).iloc[0, 1] == pytest.approx(pair)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(0, 70), st.integers(-60, 60))
def test_each_row_is_judged_once_by_cells_of_other_groups_and_earlier_rows(seed, apart, later):
    rng = np.random.default_rng(seed)
    *targets, source = tasks = [
        halves(k, 60, groups=rng.integers(40, size=60) + k * apart // 2, times=times)
        for k, times in enumerate(rng.integers(50, size=(3, 60)) + np.array([[0], [0], [later]]))
    ]
    ready, judged = held_out(tasks)
    blocks = SourceCells.of(ready, 2).blocks(judged[:2])
    for target, rows, own in zip(targets, judged, blocks, strict=False):
        assert (sum(block.judged for block in own)[rows.holdout.scored] == 1).all()
        for block in own:
            assert not set(source.groups[block.learned]) & set(target.groups[block.judged])
            assert (source.times[block.learned] < target.times[block.judged].min()).all()


@both_outcomes
def test_later_rows_do_not_vote(outcome):
    task = halves(0, 60, outcome, times=np.arange(60))
    (rows,) = held_out([task])[1]
    cells = DEFAULT.fit(task.X, rows.outcome)
    changed = np.append(rows.outcome[:50], 1 - rows.outcome[50:])
    before, after = (
        HeldOutVotes(task.X, [rows.holdout], [y]).credit(cells) for y in (rows.outcome, changed)
    )
    assert before[20:] == pytest.approx(1)
    assert after[:50] == pytest.approx(before[:50])


@both_outcomes
def test_voting_on_all_periods_at_once_gives_the_voters_answer(outcome):
    rng = np.random.default_rng(0)
    tasks = [
        halves(rows, rows, outcome, groups=rng.integers(n, size=rows), times=rng.random(rows))
        for rows, n in ((80, 20), (50, 1000))
    ]
    rows = held_out(tasks)[1]
    X, holdouts = np.concatenate([task.X for task in tasks]), [each.holdout for each in rows]
    voting = HeldOutVotes(X, holdouts, [each.outcome for each in rows])
    cells = rules.Tree(3).fit(X, rng.integers(2, size=len(X)))
    scored = np.concatenate([holdout.scored for holdout in holdouts])
    slowly = voting._vote(cells, cells.transform(X))
    assert voting.credit(cells)[scored] == pytest.approx(slowly[scored])


@both_outcomes
def test_a_source_lends_only_its_past(outcome):
    target, past, alongside, future = (
        halves(k, outcome=outcome, times=np.arange(150) + start)
        for k, start in enumerate((0, -200, 0, 200))
    )
    found = [corrected_similarity(target, each, DEFAULT, 0) for each in (past, alongside, future)]
    assert min(found[0].similarity, found[1].similarity) > 0.7
    assert astuple(found[2])[2:5] == (0, -1, 1)
    assert found[2].notes[-1].kind == "no earlier rows"
    entry = pairwise_similarity([target, alongside]).iloc[0, 1]
    assert entry == pytest.approx(found[1].similarity)


def test_notes_and_warnings_on_groups_are_passed_on():
    tasks = [halves(0, 30, groups=np.arange(30)), halves(1, 30)]
    tasks[0].warnings = ("A leak.",)
    found = corrected_similarity(*tasks, DEFAULT, 0)
    assert ([note.kind for note in found.notes], found.warnings) == (["no groups"], ("A leak.",))
    assert "A leak." in pairwise_similarity(tasks, shuffles=1).attrs["warnings"]


def test_tasks_that_share_rows_share_their_fits():
    fits = []

    class Counting(rules.Tree):
        def fit(self, X, codes, seed=0):
            fits.append(len(X))
            return super().fit(X, codes, seed)

    X = np.random.default_rng(0).uniform(size=(100, 4))
    tasks = [Task(X[k:], X[k:, k] > 0.5) for k in range(4)]
    pairwise_similarity(tasks, rule=Counting(), shuffles=1)
    assert len(fits) == 2 * len(tasks)


def test_effort_scales_down_with_notes(monkeypatch):
    monkeypatch.setattr(_effort, "_BUDGET", 3e6)
    found = corrected_similarity(halves(0, 100), halves(1, 2000), DEFAULT, 0)
    assert found.similarity > 0.8
    kinds = [(note.kind, note.subject) for note in found.notes]
    assert kinds == [("sampled for similarity", "task 1"), ("fewer shuffles", "")]


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "whole"),
    [(20_000, 16, 26, True), (4000, 2000, 2, False), (4000, 20, 1000, False)],
)
def test_only_very_large_tasks_lose_effort(rows, columns, classes, whole):
    task = Task(np.zeros((rows, 1)), np.arange(rows) % classes)
    (kept,), shuffles, notes = _effort.afford([task], columns, 19, 0)
    assert (len(kept) == rows) == (not notes) == whole
    assert shuffles == 19 or not whole
    assert np.bincount(task.codes[kept])[0] >= 4


def test_tasks_with_too_many_classes_keep_the_same_ones():
    rng = np.random.default_rng(0)
    labels = [np.append(np.arange(3000) % 500, rng.integers(500, size=1000)) for _ in "ab"]
    tasks = [Task(np.zeros((4000, 1)), y) for y in labels]
    kept, _, notes = _effort.afford(tasks, 2000, 19, 0)
    fewer, more = sorted((set(y[rows]) for y, rows in zip(labels, kept, strict=True)), key=len)
    assert fewer <= more
    assert "commonest of its 500 classes" in notes[0]
