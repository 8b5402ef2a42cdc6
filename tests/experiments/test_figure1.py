import json

import numpy as np
import pytest

import tasksim
from tasksim import distributions as d
from tasksim.experiments import figure1

TS = [[1, 1, 0.5, 1], [1, 1, 0.5, 1], [0.5, 0.5, 1, 0.75], [0.5, 0.5, 0.5, 1]]
ATS = [[1, 1, 0, 1], [1, 1, 0, 1], [0, 0, 1, 0.5], [0, 0, 0, 1]]


def test_the_command_prints_the_papers_values(command):
    code, out, _ = command("reproduce", "figure1", "--json")
    result = json.loads(out)
    assert (code, result["tasks"]) == (0, ["XOR", "Quads", "R-XOR", "F-XOR"])
    np.testing.assert_allclose(result["ts"], TS, atol=1e-9)
    np.testing.assert_allclose(result["ats"], ATS, atol=1e-9)
    assert np.abs(np.subtract(result["ets_coarse"], TS)).mean() < 0.1
    assert np.abs(np.subtract(result["recovered_ts"], TS)).mean() < 0.05
    assert np.min(result["ets_fine"]) > 0.95


def test_the_command_marks_unreliable_estimates(command):
    code, out, err = command("reproduce", "figure1", "--rows", 10)
    assert code == 0
    assert "Rows are targets" in out
    assert out.count("?") == 2 * (16 + 1)
    assert "note:" in err


@pytest.mark.parametrize("option", [("--rows", 0), ("--fine", "oracle"), ("--seed", -1)])
def test_the_command_refuses_bad_options(command, option):
    code, out, err = command("reproduce", "figure1", *option)
    assert (code, out, err.count("\n")) == (2, "", 1)


def test_each_entry_is_that_pair_measured_alone():
    chosen, steps = [d.xor(), d.rotated_xor(20), d.xor()], []
    result = figure1(chosen, rows=200, seed=3, n_jobs=2, progress=lambda *step: steps.append(step))
    recovered = result.recover()
    assert result.ts.index.is_unique
    shares = [done / total for done, total in steps]
    assert shares == sorted(set(shares))
    assert shares[0] < shares[-1] == 1
    for row, column in [(0, 0), (0, 1), (1, 2)]:
        pair = chosen[row].sample(200, seed=3), chosen[column].sample(200, seed=4)
        assert (
            result.ets_coarse.iloc[row, column] == tasksim.empirical_similarity(*pair, seed=3).ets
        )
        assert recovered.ts.iloc[row, column] == tasksim.recovered_similarity(*pair, seed=3).ts


def test_a_trivial_target_is_noted_once_a_rule():
    notes = figure1([d.xor(), d.painted(["0"])], rows=40).notes
    subjects = [note.subject for note in notes if note.kind == "trivial target"]
    assert subjects == ["Drawing", "PrunedTree(alpha=0.0075)", "Neighbors(k=1)"]


@pytest.mark.parametrize("given", [[], [d.xor()], d.xor(), ["xor", "quads"]])
def test_it_needs_two_distributions(given):
    with pytest.raises(tasksim.InputError, match="two or more distributions"):
        figure1(given)
