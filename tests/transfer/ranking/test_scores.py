import json

import numpy as np
import pandas as pd
import pytest

from tasksim import InputError, transfer
from tasksim.transfer._ranking._scores import FEATURE_SCORES, PROBABILITY_SCORES

SCORES = PROBABILITY_SCORES | FEATURE_SCORES


def load(golden, name, case):
    kind = "probs" if name in PROBABILITY_SCORES else "features"
    frame = pd.read_csv(golden / f"{kind}_{case}.csv")
    return frame.drop(columns="label").to_numpy(), frame["label"].to_numpy()


@pytest.mark.parametrize("case", ["balanced", "imbalanced", "wide"])
@pytest.mark.parametrize("name", SCORES)
def test_matches_the_reference_whatever_the_labels_are_called(golden, name, case):
    reference = json.loads((golden / "expected.json").read_text())["scores"][case]["tllib"]
    expected = reference[name.replace("regularised", "reg")]
    values, labels = load(golden, name, case)
    for renamed in (labels, 70 - 10 * labels, [f"class {label}" for label in labels]):
        assert getattr(transfer, name)(values, renamed) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("case", ["balanced", "wide"])
@pytest.mark.parametrize("name", ["leep", "nce", "logme", "h_score", "transrate"])
def test_zero_columns_and_classes_never_predicted_change_nothing(golden, name, case):
    values, labels = load(golden, name, case)
    padded = np.pad(values, [(0, 0), (200, 200)])
    assert SCORES[name](padded, labels) == pytest.approx(SCORES[name](values, labels), abs=1e-8)


@pytest.mark.parametrize("score", FEATURE_SCORES.values())
def test_integer_features_count_as_their_values(score):
    rng = np.random.default_rng(0)
    values, labels = rng.integers(0, 256, (50, 4), dtype=np.uint8), rng.integers(0, 3, 50)
    assert score(values, labels) == score(values.astype(float), labels)


@pytest.mark.parametrize("score", FEATURE_SCORES.values())
def test_perfect_features_beat_constant_ones_and_both_are_finite(score):
    labels = np.arange(30) % 3
    perfect = score(np.eye(3)[labels], labels)
    for constant in (0, 0.1):
        assert -np.inf < score(np.full((30, 3), constant), labels) < perfect < np.inf


def test_nce_takes_predicted_labels():
    assert transfer.nce(["x", "x", "y", "y"], [0, 1, 1, 1]) == pytest.approx(-np.log(2) / 2)


@pytest.mark.parametrize("score", PROBABILITY_SCORES.values())
@pytest.mark.parametrize("logits", [[[2.0, -1.0], [0.5, 0.5]], [[2.0, 1.0], [0.1, 3.0]]])
def test_logits_are_refused(score, logits):
    with pytest.raises(InputError, match="softmax"):
        score(logits, [0, 1])


@pytest.mark.parametrize("score", SCORES.values())
@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        (np.eye(2), [0, 1, 1], "each of 2 rows"),
        (np.eye(2), [1, 1], "two classes"),
        (np.eye(2), [1, None], "missing"),
        ([[np.nan, 1], [1, 0]], [0, 1], "missing"),
        ([["a", "b"], ["c", "d"]], [0, 1], "numbers"),
    ],
)
def test_bad_input_is_refused(score, values, labels, message):
    with pytest.raises(InputError, match=message):
        score(values, labels)
