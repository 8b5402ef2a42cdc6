"""A source's cells on two real columns."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tasksim import InputError, Task
from tasksim import distributions as d
from tasksim.rules import RULES
from tasksim.similarity import cell_plane


def patients(seed, rows=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "noise": rng.normal(size=rows),
            "dose": rng.integers(10, 70, rows),
            "ward": rng.choice(["east", "north", "south", "west"], rows),
            "age": rng.integers(20, 80, rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )


def task(
    seed, rule=lambda X: np.where((X["dose"] > 40) ^ (X["age"] > 50), "ill", "well"), **options
):
    X = patients(seed)
    return Task(X, rule(X), f"t{seed}", **options)


TARGET, SOURCE = task(1), task(2)
PAIR = ("dose", "age")


def test_the_default_pair_is_the_one_that_tells_only_together():
    plane = cell_plane(TARGET, SOURCE)
    assert set(plane.columns) == set(PAIR)
    assert plane.captured > 0.9
    assert cell_plane(TARGET, SOURCE, ["noise", "ward"]).captured < 0.2


def test_pandas_finds_the_same_rows_and_mix_from_the_conditions():
    plane = cell_plane(TARGET, SOURCE, PAIR, "tree:3")
    for number, cell in plane.cells[plane.cells["rows"] > 0].iterrows():
        rows = TARGET.X.eval(cell["conditions"].replace("≤", "<=")).to_numpy()
        assert rows.sum() == cell["rows"]
        assert plane.mix.loc[number, "ill"] == pytest.approx(np.mean(TARGET.y[rows] == "ill"))
        assert cell["conditions"] in plane.describe(number)


def test_categories_and_dates_are_in_their_own_words():
    def rule(X):
        return X["ward"].isin(["east", "west"]) & (X["day"] > "2024-05-01")

    plane = cell_plane(task(1, rule), task(2, rule), ["ward", "day"])
    (words,) = plane.cells.loc[plane.cells["vote"].astype(bool), "conditions"]
    assert words.startswith(("ward is east or west and day > 2024-0", "ward is west or east and"))
    layout = plane.plot().layout
    assert set(layout.xaxis.ticktext) == {"east", "north", "south", "west"}
    assert "2024-04" in layout.yaxis.ticktext


def test_cells_that_cut_across_the_targets_classes_are_ambiguous():
    plane = cell_plane(d.rotated_xor().sample(2000), d.quads().sample(300, seed=1))
    assert plane.cells["ambiguous"].tolist() == [True] * 4
    assert "Ambiguous" in [trace.name for trace in plane.plot().data]


@pytest.mark.parametrize("rule", [*RULES, LogisticRegression()], ids=str)
def test_every_rule_gives_cells_that_hold_all_rows_and_answer_clicks(rule):
    plane = cell_plane(d.xor().sample(100), d.quads().sample(100, seed=1), rule=rule)
    assert plane.cells[["rows", "source_rows"]].sum().tolist() == [100, 100]
    figure = plane.plot(cell=1)
    assert {1, 2} <= set(figure.data[0].customdata) <= set(plane.cells.index)
    assert len(figure.to_json()) < 100_000


def test_a_click_and_the_ticks_agree_with_the_conditions():
    plane = cell_plane(TARGET, SOURCE, PAIR, "tree:2")
    figure = plane.plot()
    spots, values = figure.data[0], {}
    for name, side in zip(PAIR, "xy", strict=True):
        axis = figure.layout[f"{side}axis"]
        line = np.polyfit(axis.tickvals, [float(text) for text in axis.ticktext], 1)
        values[name] = np.polyval(line, spots[side])
    for number, conditions in plane.cells["conditions"].items():
        within = pd.DataFrame(values).eval(conditions.replace("≤", "<="))
        assert np.mean(within == (spots.customdata == number)) > 0.97


@pytest.mark.parametrize("rule", ["pruned", "knn"])
def test_a_numeric_outcome_gets_means_on_a_scale(rule):
    target, source = (task(k, lambda X: 100.0 * (X["dose"] > 40), outcome="number") for k in (1, 2))
    plane = cell_plane(target, source, PAIR, rule)
    cells = plane.cells.dropna(subset="mean")
    assert (cells["mean"] * cells["share"]).sum() == pytest.approx(target.y.mean())
    assert cells["mean"].max() == 100
    assert any(trace.marker.showscale for trace in plane.plot().data)


def test_an_unlabelled_target_takes_the_sources_vote():
    plane = cell_plane(Task(TARGET.X, None, "new"), SOURCE, PAIR)
    assert plane.voter == "t2"
    assert "Those of t2 there are 100%" in plane.describe(1)
    assert plane.plot().data


def test_gaps_and_outliers_are_noted_and_text_stays_text():
    def marked(task):
        X = task.X.assign(dose=task.X["dose"].where(task.X.index > 9), ward=task.X["ward"] + "<b>")
        X.loc[20, "dose"] = 1e9
        return Task(X.rename(columns={"dose": "<b>"}), task.y, task.name)

    plane = cell_plane(marked(TARGET), marked(SOURCE), ["<b>", "ward"])
    notes = {(note.subject, note.kind): note for note in plane.notes}
    assert "10 rows" in notes["t1", "rows with gaps"]
    assert "1 row" in notes["t1", "rows beyond the view"]
    assert "<b>" not in json.dumps(json.loads(plane.plot().to_json()))


def test_units_change_nothing():
    scaled = (Task(t.X.assign(dose=t.X["dose"] * 1e-9), t.y) for t in (TARGET, SOURCE))
    plane, before = cell_plane(*scaled), cell_plane(TARGET, SOURCE)
    assert (plane.columns, plane.captured) == (before.columns, before.captured)
    pd.testing.assert_frame_equal(plane.mix, before.mix)


@pytest.mark.parametrize("columns", [["dose"], ["dose", "dose"], ["dose", "height"], "dose"])
def test_columns_must_be_two_that_exist(columns):
    with pytest.raises(InputError, match="two different columns of 'age', 'day'"):
        cell_plane(TARGET, SOURCE, columns)


def test_one_column_is_refused_with_a_reason():
    with pytest.raises(InputError, match="share 'dose' only"):
        cell_plane(*(Task(t.X[["dose"]], t.y) for t in (TARGET, SOURCE)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", RULES)
def test_tiny_tasks_and_constant_columns_are_drawn(rule):
    plane = cell_plane(
        Task([[0, 1, 5]], ["a"]), Task([[0, 1, 5], [1, 1, 5]], ["a", "b"]), rule=rule
    )
    assert plane.cells["rows"].sum() == 1
    assert plane.plot().layout.shapes


def test_the_luckiest_pair_of_columns_captures_nothing_of_coin_flips():
    rng = np.random.default_rng(0)
    for _ in range(4):
        X, y = rng.normal(size=(60, 8)), rng.integers(2, size=60)
        assert cell_plane(Task(X, y, "a"), Task(X, y, "b")).captured is None
