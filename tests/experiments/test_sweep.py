import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, Task
from tasksim import distributions as d
from tasksim.experiments import sweep_rules


def test_overpartitioning_raises_ets_and_the_error():
    source = d.quads().with_label_noise(0.2)
    table = sweep_rules(d.xor(), source, ["tree:2", "tree:24"], target_rows=40, draws=5)
    coarse, fine = (means for _, means in table.groupby("rule").mean().iterrows())
    assert fine.ets > max(coarse.ets, 0.95)
    assert coarse.error_with < 0.05 < 0.25 < fine.error_with


def test_the_error_of_perfect_cells_is_the_label_noise():
    table = sweep_rules(d.xor().with_label_noise(0.2), d.quads(), ["tree:2"], draws=3)
    assert table.error_with.mean() == pytest.approx(0.2, abs=0.02)


def test_draws_differ_and_do_not_depend_on_workers():
    one, two = (
        sweep_rules(d.xor(), d.rings(), ["tree:3"], target_rows=99, draws=3, n_jobs=n)
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two)
    assert one.error_with.nunique() == 3


def test_one_rule_needs_a_list():
    with pytest.raises(InputError, match="list of rules"):
        sweep_rules(d.xor(), d.quads(), "tree")


def test_with_more_rows_a_nearest_neighbour_rises_to_1():
    sizes = {"target_rows": [50, 2000], "source_rows": [50, 2000]}
    table = sweep_rules(d.xor(), d.rotated_xor(), ["tree:2", "knn:1"], **sizes, draws=3)
    means = table.groupby(["name", "target_rows"]).ets.mean()
    assert means["knn:1", 50] < means["knn:1", 2000] > 0.97
    assert len(table) == 12
    lines = {line.name: list(line.y) for line in table.plot().data}
    assert lines == {name: pytest.approx(means[name].tolist()) for name in ("tree:2", "knn:1")}
    assert ("rule ignores labels", "knn:1") in {(note.kind, note.subject) for note in table.notes}


def test_tasks_are_tested_on_rows_that_neither_sample_holds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "kind": rng.choice(["a", "b"], 300)})
    noise = Task(frame, rng.integers(2, size=300))
    table = sweep_rules(noise, noise, ["tree:24"], target_rows=[50, 500, 900], draws=5)
    assert set(zip(table.target_rows, table.source_rows, strict=True)) == {(50, 240), (240, 240)}
    assert table[["error_alone", "error_with"]].mean().tolist() == pytest.approx([0.5] * 2, abs=0.1)
    assert "sizes lowered" in {note.kind for note in table.notes}


@pytest.mark.parametrize(("target", "source"), [([1, 2], [1, 2, 3]), ([], 5), ([5, 0], 5)])
def test_bad_sizes_are_refused(target, source):
    with pytest.raises(InputError, match="target_rows"):
        sweep_rules(d.xor(), d.quads(), ["tree"], target_rows=target, source_rows=source)
