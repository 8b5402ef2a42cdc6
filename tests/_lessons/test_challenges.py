import pytest

from tasksim import distributions as d
from tasksim import exact_similarity
from tasksim._lessons import CHALLENGES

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
