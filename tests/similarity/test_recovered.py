import json

import numpy as np
import pandas as pd
import pytest

import tasksim
from benchmarks import _partitions as known
from tasksim import InputError, Task, recovered_similarity
from tasksim.similarity import recover_sources, recover_tasks, recovered_pair

XOR, QUADS, RXOR, FXOR = known.figure1()
TS = np.array([[1, 1, 0.5, 1], [1, 1, 0.5, 1], [0.5, 0.5, 1, 0.75], [0.5, 0.5, 0.5, 1]])
ATS = np.array([[1, 1, 0, 1], [1, 1, 0, 1], [0, 0, 1, 0.5], [0, 0, 0, 1]])


def draw(distribution, rows=600, seed=0, name="task", **spoil):
    task = distribution.sample(rows, np.random.default_rng(seed), **spoil)
    return Task(task.X, task.y, name)


def fit(task):
    return recover_tasks([task])[0]


def noise(rows=500, columns=2, seed=0, name="noise"):
    random = np.random.default_rng(seed)
    return Task(random.normal(size=(rows, columns)), random.integers(2, size=rows), name)


def test_figure_1_is_recovered_within_its_intervals():
    fits = recover_tasks([draw(d, 2000, seed) for seed, d in enumerate(known.figure1() * 2)])
    assert [source.n_cells for source in fits[4:]] == [4, 4, 4, 16]
    for i, j in np.ndindex(4, 4):
        result = recovered_pair(fits[i], fits[4 + j])
        assert result.reliable, result.reason
        assert (result.ts, result.ats) == pytest.approx((TS[i, j], ATS[i, j]), abs=0.05)
        assert (result.ts, result.ats) == (result.cells.ts, result.cells.ats)
        assert result.cells.total.sum() == pytest.approx(1)
        assert result.ts_interval[0] <= TS[i, j] <= result.ts_interval[1]
        assert result.ats_interval[0] <= ATS[i, j] <= result.ats_interval[1]
        assert result.ts_interval[0] <= result.ts <= result.ts_interval[1]
        assert result.ats_interval[0] <= result.ats <= result.ats_interval[1]


def test_the_benchmarks_truth_matches_the_closed_forms():
    assert known.truth(RXOR, FXOR) == pytest.approx((0.75, 0.5), abs=0.01)
    discs = [known.rings(np.array([radius]), np.zeros(2)) for radius in (0.4, 0.5)]
    assert known.truth(*discs)[0] == pytest.approx(1 - np.pi * (0.25 - 0.16) / 4, abs=0.005)


def test_the_targets_bayes_labels_count_not_its_noisy_ones():
    result = recovered_similarity(draw(XOR, 2000, wrong=0.2), draw(QUADS, 2000, 1, wrong=0.2))
    assert result.reliable
    assert result.ts > 0.96


def test_the_targets_rows_weigh_the_cells():
    target = draw(RXOR, 3000)
    target = target.take(np.flatnonzero(np.abs(target.X[:, 1]) < 0.5))
    assert recovered_similarity(target, draw(XOR, 1500, 1)).ts == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    ("distribution", "dimension", "extra"),
    [(XOR, 2, 20), (FXOR, 2, 6), (known.board(3), 2, 4), (known.board(2, 3), 3, 5)],
)
def test_pure_interactions_are_found_among_irrelevant_columns(distribution, dimension, extra):
    task = draw(distribution, 1000, extra=extra)
    columns = fit(Task(task.X[:, ::-1], task.y)).columns
    assert columns == tuple(f"x{extra + j}" for j in range(dimension))


def test_tasks_may_depend_on_different_columns():
    target, source = draw(XOR, 1500, extra=2), draw(XOR, 1500, 1, extra=2)
    result = recovered_similarity(target, Task(source.X[:, ::-1], source.y))
    assert (result.target_columns, result.source_columns) == (("x0", "x1"), ("x2", "x3"))
    assert (result.ts, result.ats) == pytest.approx((0.5, 0), abs=0.03)


def test_units_row_order_and_label_names_change_nothing():
    tasks = draw(RXOR, wrong=0.05), draw(XOR, seed=1, wrong=0.05)
    changed = [
        Task(task.X[::-1] * [1e-9, 1e9] + [0, 5e9], np.array(["z", "a"])[task.y[::-1]])
        for task in tasks
    ]
    before, after = recovered_similarity(*tasks), recovered_similarity(*changed)
    assert after.ts == pytest.approx(before.ts)
    assert after.ts_interval == pytest.approx(before.ts_interval)


def test_skew_does_not_hide_cells():
    task = draw(FXOR, 1500)
    assert fit(Task(np.exp(12 * task.X), task.y)).n_cells == 16


def test_a_ring_is_one_cell():
    rings = fit(draw(known.rings(np.array([0.35, 0.75]), np.zeros(2)), 3000))
    angles = np.linspace(0, 2 * np.pi, 30)
    cells = rings.cell_at(0.55 * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert set(rings.cell_labels[cells]) == {1}
    assert len(set(cells)) == 1


def test_a_narrow_neck_joins_two_rooms_once_rows_are_plenty():
    def label(X):
        return ((np.abs(X[:, 0]) < 0.2) & (np.abs(X[:, 1]) > 0.12)).astype(int)

    rooms = fit(draw(known.uniform(2, label, label), 5000))
    assert rooms.n_cells == 3
    assert len(set(rooms.cell_at([[-0.7, 0.5], [0.7, -0.5]]))) == 1


@pytest.mark.parametrize(("labels", "cells"), [([0, 0, 1, 1], 2), ([0, 1, 1, 0], 4)])
def test_empty_space_parts_clusters_only_if_another_class_comes_between(labels, cells):
    random = np.random.default_rng(0)
    chosen = random.integers(4, size=800)
    X = random.normal(np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[chosen], 0.05)
    assert fit(Task(X, np.array(labels)[chosen])).n_cells == cells


@pytest.mark.parametrize(("rule", "cells"), [(np.logical_xor, 4), (np.logical_or, 2)])
def test_binary_columns_have_cells(rule, cells):
    X = np.random.default_rng(0).integers(2, size=(600, 4))
    found = fit(Task(X, rule(X[:, 1], X[:, 3])))
    assert (found.columns, found.n_cells) == (("x1", "x3"), cells)


def test_categories_and_missing_values():
    def table(seed, rule):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "ward": random.choice(["a", "b", "c"], 600),
                "dose": random.uniform(size=600),
                "age": np.where(random.random(600) < 0.2, np.nan, random.normal(size=600)),
            }
        )
        return Task(frame, rule(frame))

    crossed = table(0, lambda frame: (frame.ward == "a") ^ (frame.dose > 0.5))
    dose = table(1, lambda frame: frame.dose > 0.5)
    assert recovered_similarity(dose, crossed).ts == pytest.approx(1, abs=0.03)
    result = recovered_similarity(crossed, dose)
    assert result.reliable
    assert result.ts == pytest.approx(2 / 3, abs=0.05)


def test_copies_of_rows_are_no_evidence():
    copied = noise(300).take(np.repeat(np.arange(300), 4))
    result = recovered_similarity(draw(XOR), copied)
    assert "noise" in result.reason
    assert any("300 of 1,200" in note for note in result.notes)


def test_a_tiny_class_is_named_and_does_no_harm():
    task = draw(XOR)
    y = task.y.astype(str).astype(object)
    y[:2] = "rare"
    result = recovered_similarity(Task(task.X, y), draw(QUADS, seed=1))
    assert result.reliable
    assert result.ts > 0.97
    assert any("'rare'" in note for note in result.notes)


HOPELESS = {
    "noise": lambda: noise(),
    "too few rows": lambda: draw(XOR, 12),
    "one class": lambda: Task(draw(XOR).X, np.zeros(600)),
    "too many classes": lambda: Task(draw(XOR).X, np.arange(600)),
    "no column that varies": lambda: Task(np.ones((600, 2)), np.arange(600) % 2),
}


@pytest.mark.parametrize("reason", HOPELESS)
@pytest.mark.parametrize("step", [1, -1], ids=["target", "source"])
def test_hopeless_tasks_give_a_reason_and_finite_numbers(reason, step):
    result = recovered_similarity(*[HOPELESS[reason](), draw(XOR, 200)][::step])
    assert not result.reliable
    assert reason in result.reason
    assert result.ts_interval == result.ats_interval == (0, 1)
    assert 0 <= result.ats <= result.ts <= 1
    assert 0 <= result.source_fit.cell_at([[0.1, 0.2]])[0] < len(result.cells)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["reliable"] is False


@pytest.mark.parametrize("seed", range(4))
def test_searching_many_columns_does_not_find_a_pattern_in_noise(seed):
    tasks = noise(150, 12, seed), noise(150, 12, seed + 10)
    assert "noise" in recovered_similarity(*tasks).reason


def test_wide_tables_are_declined():
    assert "too many columns" in recovered_similarity(noise(100, 300), noise(100, 300, 1)).reason


def test_too_few_rows_for_the_dimension():
    cube = known.board(2, 4, distinct=True)
    assert "for the 4 columns" in recovered_similarity(draw(cube, 250), draw(cube, 250, 1)).reason


def test_cells_too_fine_for_the_rows_are_unstable():
    assert "unstable" in recovered_similarity(draw(RXOR), draw(known.board(7), 500, 1)).reason


def test_a_target_far_from_the_source_is_unreliable():
    target = draw(XOR)
    assert "away from" in recovered_similarity(Task(target.X + 2, target.y), draw(XOR)).reason


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="Expected a Task"):
        recovered_similarity(XOR, draw(XOR))
    with pytest.raises(InputError, match="seed"):
        recovered_similarity(draw(XOR), draw(XOR), seed=-1)


def test_several_sources_give_the_same_numbers_and_withhold_the_unreliable():
    target, good = draw(XOR, name="t"), draw(RXOR, seed=1, name="good")
    steps = []
    single = recovered_similarity(target, good, seed=3, progress=lambda *step: steps.append(step))
    found = recover_sources(target, [good, noise(name="bad")], seed=3)
    shares = [done / total for done, total in steps]
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1
    assert found.entry("good") == single.to_dict()
    assert found.entry("bad") is None
    assert f"good    {single.ts:.2f} (" in found.text()
    assert "bad" not in found.text()
    assert any("bad" in note and "noise" in note for note in found.notes)


def test_a_hopeless_target_withholds_every_source_in_one_note():
    found = recover_sources(noise(), [draw(XOR, name="a"), draw(XOR, name="b")])
    assert found.text() == ""
    assert len(found.notes) == 1
    assert "any source" in found.notes[0]


def test_rare_mines_are_not_passed_off_as_similarity(real_data):
    tasks = tasksim.read_tasks(real_data / "landmine" / "landmine.csv", "label", by="task")
    assert not recovered_similarity(tasks[0], tasks[20]).reliable


@pytest.mark.parametrize(("rows", "columns"), [(800, 10), (300, 40)])
def test_labels_that_depend_on_many_columns_are_unreliable(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    task = Task(X, 2 * X[:, 0] + X[:, 1:].sum(axis=1) / np.sqrt(columns / 4) > 0)
    assert "so many dimensions" in recovered_similarity(task, task).reason


def test_a_column_that_predicts_equally_well_makes_the_cells_unstable():
    x, u, v = np.random.default_rng(0).uniform(-1, 1, (3, 500))
    source = Task(np.column_stack([x, x]), x > 0)
    result = recovered_similarity(Task(np.column_stack([u, v]), u > 0), source)
    assert "other columns" in result.reason


def test_the_interval_allows_for_a_passage_too_thin_to_see():
    """Left and right are one cell through a slit, so they say nothing of the target."""
    X, Z = np.random.default_rng(0).uniform(-1, 1, (2, 2000, 2))
    wedges = np.abs(X[:, 1]) > np.abs(X[:, 0]) + 0.005
    source = Task(X, wedges * np.where(X[:, 1] > 0, 1, 2))
    result = recovered_similarity(Task(Z, Z[:, 0] > 0), source)
    assert result.reliable
    assert result.ts_low <= 0.5 < result.ts


def test_the_interval_allows_for_a_passage_beyond_the_rows():
    family = known.mixture_family(np.random.default_rng(8))
    result = recovered_similarity(draw(family[2], 2000), draw(family[1], 2000, seed=1))
    assert result.ts_low <= known.truth(family[2], family[1])[0] < result.ts - 0.1
