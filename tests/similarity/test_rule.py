from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest

from tasksim import Task
from tasksim import distributions as d
from tasksim.similarity import rule_similarity
from tasksim.similarity._rule._pairs import TaskPairs, reading
from tests.transfer.tasks import measured, risk


def numbers(found):
    return found.value, found.low, found.high


def turned(degrees, rows, seed, noise=1.0, name=None):
    """A linear rule of independent columns, whose correlation with that of 0° is the cosine."""
    rng = np.random.default_rng(seed)
    X, angle = rng.uniform(-1, 1, (rows, 4)), np.radians(degrees)
    y = 2 * X[:, :2] @ [np.cos(angle), np.sin(angle)] + rng.normal(0, noise, rows)
    return Task(X, y, name or f"task {seed}", outcome="number")


@pytest.mark.parametrize("degrees", [0, 30, 60, 90, 120, 180])
def test_turned_rules_give_the_cosine_however_noisy(degrees):
    cosine = np.cos(np.radians(degrees))
    for noise in (0.1, 2):
        found = rule_similarity(turned(0, 2000, 1, noise), turned(degrees, 2000, 2, noise))
        assert found.value == pytest.approx(abs(cosine), abs=0.03 + 0.04 * noise)
        assert degrees == 90 or found.swapped == (cosine < 0)


def test_fewer_rows_widen_the_interval_and_leave_the_value():
    few, many = (
        np.array(
            [
                numbers(rule_similarity(turned(0, rows, seed), turned(45, rows, 100 + seed)))
                for seed in range(20)
            ]
        )
        for rows in (60, 600)
    )
    for value, low, high in (few.T, many.T):
        assert value.mean() == pytest.approx(0.707, abs=0.06)
        assert np.mean((low < 0.707) & (high > 0.707)) >= 0.7
    assert np.mean(few[:, 2] - few[:, 1]) > 2 * np.mean(many[:, 2] - many[:, 1])


@pytest.mark.parametrize(
    ("target", "source", "truth"),
    [
        (d.xor, d.xor, 1),
        (d.xor, d.quads, 1),
        (d.quads, d.xor, 3**-0.5),  # XOR is one of the three directions of four classes
        (d.xor, d.rotated_xor, 0),
        (d.xor, d.finer_xor, 0),
    ],
)
def test_the_papers_distributions(target, source, truth):
    found = rule_similarity(target().sample(750, seed=1), source().sample(750, seed=2))
    assert found.value == pytest.approx(truth, abs=0.1)
    assert not found.cannot_tell


@pytest.mark.parametrize(
    ("columns", "rule"),
    [(5, lambda X: X[:, :3].prod(axis=1) > 0), (200, lambda X: X[:, 7] > X[:, 90])],
)
def test_three_columns_may_interact_and_two_may_hide_among_many(columns, rule):
    X = np.random.default_rng(0).normal(size=(2, 400, columns))
    assert rule_similarity(Task(X[0], rule(X[0])), Task(X[1], rule(X[1]))).value > 0.9


def test_classes_may_be_set_against_numbers():
    assert rule_similarity(risk(400, 1), measured(400, 2)).value > 0.9
    assert rule_similarity(measured(400, 2), risk(400, 1)).value > 0.9


def test_names_and_order_change_nothing_but_a_swap_is_told():
    target, source = risk(200, 1), risk(200, 2)
    before = rule_similarity(target, source)
    swapped = rule_similarity(target, source.relabel(np.where(source.y == "yes", "no", "yes")))
    shuffled = Task(target.X.iloc[::-1, ::-1], target.y[::-1], "zebra")
    assert numbers(swapped) == pytest.approx(numbers(before))
    assert numbers(rule_similarity(shuffled, source)) == pytest.approx(numbers(before))
    assert (before.swapped, swapped.swapped) == (False, True)


def test_shuffled_labels_never_read_as_alike():
    source, rng = risk(300, 0), np.random.default_rng(0)
    targets = [risk(100, seed) for seed in range(1, 21)]
    found = [rule_similarity(one.relabel(rng.permutation(one.y)), source) for one in targets]
    assert all(one.cannot_tell and source.name not in one.unlearned for one in found)
    assert np.mean([one.value for one in found]) < 0.08


@pytest.mark.parametrize("rows", [1, 3, 50])
def test_a_task_with_nothing_to_learn_cannot_be_told(rows):
    source = risk(100, 1)
    flat = Task(source.X[:rows] + 1, ["yes"] * rows, "flat")
    assert astuple(rule_similarity(flat, source))[2:6] == (0, 0, 1, ("flat",))


def test_shared_rows_and_repeated_individuals_make_no_rule_of_noise():
    rng = np.random.default_rng(0)
    for _ in range(3):
        X, y, ids = rng.normal(size=(80, 6)), rng.random(80) < 0.5, np.repeat(np.arange(80), 8)
        assert rule_similarity(Task(X, y, "a"), Task(X, y, "b")).cannot_tell
        visits = [Task(X[ids] + rng.normal(0, 0.3, (640, 6)), y[ids], name, ids) for name in "ab"]
        assert rule_similarity(*visits).cannot_tell


def test_a_pair_has_one_value_in_any_company():
    def untidy(seed, without=()):
        task, rng = risk(120, seed), np.random.default_rng(seed)
        X = task.X.assign(a=task.X.a.where(rng.random(120) > 0.1 * (seed % 2)) + seed / 10)
        X["shop"] = pd.Series(rng.choice([f"shop {seed}", "mall", "web"], 120))
        return Task(X.drop(columns=list(without)), task.y, task.name)

    tasks = [untidy(2), untidy(1), untidy(4)]
    overlapping = Task(tasks[0].X[:60], tasks[0].y[:60], "part")
    for company in ([*tasks, overlapping], [*tasks, untidy(5, "b")]):
        pairs = TaskPairs.of(company, 3)
        for i, j in [(0, 2), (2, 1), (3, 0)]:
            alone = rule_similarity(company[i], company[j], seed=3)
            assert numbers(
                reading(pairs.correlate((i, j))[0], company[i], company[j])
            ) == pytest.approx(numbers(alone), abs=1e-6)


def test_rows_that_are_equal_by_coincidence_are_not_shared_but_copies_are():
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(2, 300, 5))
    first, second = (Task(own, rng.random(300) < 0.5) for own in X)
    own, other, copied = TaskPairs.of([first, second, first], 0).identities
    assert (own.may_share(other), own.may_share(copied)) == (False, True)


def test_a_spell_of_one_label_counts_as_few_rows():
    rng = np.random.default_rng(0)

    def drifting():
        X = np.cumsum(rng.normal(size=(400, 3)), axis=0)
        return Task(X, np.repeat(rng.permutation(8) % 2, 50), times=np.arange(400))

    assert all(rule_similarity(drifting(), drifting()).cannot_tell for _ in range(4))
