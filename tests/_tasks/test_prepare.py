import numpy as np
import pandas as pd
import pytest

from tasksim import Task, read_tasks
from tasksim._tasks import _prepare, prepare
from tasksim.data import TextEmbedder


def table(seed, rows, name="site", labels=("no", "yes"), columns="abcd"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, len(columns))), columns=list(columns))
    return Task(X.mask(X > 1.5), rng.choice(labels, rows), name)


def kinds(task):
    return [(note.kind, note.subject) for note in task.notes]


def test_a_sample_and_its_folds_do_not_depend_on_position_or_company():
    task = table(0, 150).take(np.arange(300) % 150)
    alone = prepare([task], seed=4, max_rows=200)
    company = prepare([table(1, 500, "b", (1, 0), "abc"), task, table(2, 80)], 4, max_rows=200)
    pd.testing.assert_frame_equal(alone.tasks[0].X, company.tasks[1].X)
    assert np.array_equal(alone.holdout(0).folds, company.holdout(1).folds)
    assert len(set(alone.holdout(0).groups)) == len(alone.tasks[0].X.drop_duplicates())


def test_names_labels_and_samples_are_settled_with_notes_and_the_given_tasks_stay():
    given = [table(0, 60), table(1, 300, labels=(0, 1))]
    prepared = prepare(given, seed=0, max_rows=100, stratified=False)
    first, second = prepared.tasks
    assert prepared.names == ["site", "site (2)"]
    assert (len(first), len(second), second.classes.tolist()) == (60, 100, ["no", "yes"])
    assert np.array_equal(second.y == "yes", given[1].y[second.X.index] == 1)
    assert kinds(second) == [("respelled labels", "site (2)"), ("sampled", "site (2)")]
    assert [(task.name, task.notes) for task in given] == [("site", ())] * 2
    assert prepare(given, seed=0, respell=False).tasks[1].classes.tolist() == [0, 1]


def test_a_pair_uses_its_own_columns_and_widening_keeps_the_targets():
    prepared = prepare([table(0, 40), table(1, 40, columns="ab"), table(2, 40, columns="bcd")], 0)
    assert prepared.encoder.columns == ["b"]
    assert prepared.select(0, 2).encoder.columns == ["b", "c", "d"]
    assert prepared.widened().encoder.columns == ["a", "b", "c", "d"]


def test_rows_are_grouped_only_on_request_and_once(monkeypatch):
    calls, group = [], _prepare.own_groups
    monkeypatch.setattr(_prepare, "own_groups", lambda *given: calls.append(1) or group(*given))
    prepared = prepare([table(k, 40) for k in range(3)], seed=0)
    assert (len(prepared.X), len(prepared.notes), calls) == (3, 1, [])
    prepared.holdout(1)
    prepared.select(1, 2).holdout(0)
    assert len(calls) == 1


def test_a_tasks_text_is_embedded_once_in_any_company(monkeypatch):
    texts = [f"wine number {k} of the year" for k in range(90)]
    rows = pd.DataFrame({"site": list("abc") * 30, "text": texts, "good": [0, 1] * 45})
    prepared = prepare(list(read_tasks(rows, "good", by="site", text="text")), seed=0)
    seen, embed = [], TextEmbedder.transform
    monkeypatch.setattr(TextEmbedder, "transform", lambda e, X: seen.extend(X) or embed(e, X))
    assert np.array_equal(prepared.select(2, 1).X[0], prepared.X[2])
    prepared.holdout(0)
    assert sorted(filter(None, seen)) == sorted(texts)


def test_tasks_with_no_column_in_common_still_share_their_given_groups():
    tasks = [Task(table(0, 4, columns=c).X, [0, 1] * 2, c, list("pqqr")) for c in ("ab", "cd")]
    assert [own.tolist() for own in prepare(tasks, 0).groups.numbers] == [[0, 1, 1, 2]] * 2


@pytest.mark.parametrize(("most", "rows"), [(None, 200), (800, 200), (400, 100)])
def test_wide_tasks_are_sampled_to_fit_in_memory(most, rows):
    prepared = prepare([table(0, 200), table(1, 200)], seed=0)
    prepared.encoder.most_rows = most
    assert [len(X) for X in prepared.within_memory(stratified=False).X] == [rows] * 2
