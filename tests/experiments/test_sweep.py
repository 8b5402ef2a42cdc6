import pandas as pd
import pytest

from tasksim import InputError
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
