"""The claims that the lessons make, and the checks of the challenges."""

import pandas as pd
import pytest

from tasksim import InputError, exact_similarity
from tasksim import distributions as d
from tasksim._lessons import CHALLENGES
from tasksim.experiments._sweep import sweep_rules

SOLUTIONS = {
    "adversarial": ["01"],
    "bridge": ["11110000"] * 3 + ["11100000"] + ["00001111"] * 4,
    "one_way": ["0101", "1010", "0101", "1010"],
    "orthogonal": ["0", "1", "0", "1"],
}


def solved(key, rows):
    challenge = CHALLENGES[key]
    return all(c.met for c in challenge.check(exact_similarity(challenge.target, d.painted(rows))))


@pytest.mark.parametrize("key", CHALLENGES)
def test_a_challenge_takes_its_solution_and_no_lazy_answer(key):
    assert solved(key, SOLUTIONS[key])
    assert not solved(key, ["0"])
    assert not solved(key, ["10", "01"])


def test_adversarial_one_way_is_not_orthogonal():
    assert not solved("orthogonal", SOLUTIONS["adversarial"])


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
