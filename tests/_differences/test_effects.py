"""Changed effects, against the coefficients that made the data."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from tasksim import Task, differences


def patients(seed, rows=600):
    rng = np.random.default_rng(seed)
    dose = rng.normal(30, 8, rows)
    return pd.DataFrame(
        {
            "age": rng.normal(55, 12, rows).round(),
            "dose": dose.round(1),
            "weight": (70 + dose + rng.normal(0, 6, rows)).round(),
            "day": rng.choice(["Mon", "Tue", "Sat"], rows),
        }
    )


def trial(seed, *, age=0.1, dose=0.2, saturday=0.0, outcome="class", X=None):
    X, rng = patients(seed) if X is None else X, np.random.default_rng([1, seed])
    rule = age * (X["age"] - 55) + dose * (X["dose"] - 30) + saturday * (X["day"] == "Sat")
    if outcome == "number":
        return Task(X, rule + rng.normal(size=len(X)), f"t{seed}", outcome=outcome)
    return Task(X, np.where(rng.random(len(X)) < special.expit(rule), "yes", "no"), f"t{seed}")


@pytest.mark.parametrize(
    ("outcome", "dose", "direction"),
    [
        ("class", -0.2, "reversed"),
        ("class", 0.0, "gone"),
        ("number", 0.1, "weaker"),
        ("number", 0.4, "stronger"),
    ],
)
def test_one_changed_effect_is_named_and_measured(outcome, dose, direction):
    found = differences(trial(1, dose=dose, outcome=outcome), trial(2, outcome=outcome))
    first = found.effects.iloc[0]
    assert (first.name, first["direction"]) == ("dose", direction)
    # Weight goes with dose, and is not blamed.
    assert found.effects["differs"].tolist() == [True, False, False, False]
    step = float(first["end"]) - float(first["start"])
    margin = first["change_high"] - first["change"]
    assert first["change"] == pytest.approx((dose - 0.2) * step, abs=1.5 * margin)
    assert margin < 0.4 * abs(first["change"])
    assert found.rule.differs
    assert found.labels == ()
    assert found.figures[0] == "effects"
    assert "dose" in found.headline
    assert list(found.plot(kind="effects").data[1].y) == found.curves["dose"]["target"].tolist()


def test_a_category_that_has_come_to_differ():
    target = trial(1, saturday=2, outcome="number")
    found = differences(target, trial(2, outcome="number"))
    first = found.effects.iloc[0]
    assert (first.name, first["direction"]) == ("day", "new")
    assert "Sat" in (first["start"], first["end"])
    assert abs(first["change"]) == pytest.approx(2, abs=0.35)
    means = pd.Series(target.y).groupby(target.X["day"]).mean()
    assert found.curves["day"]["target"].to_numpy() == pytest.approx(means.to_numpy(), abs=0.4)


def test_a_change_among_the_gaps_of_a_column_is_a_region():
    def gappy(seed, rise):
        task = trial(seed, outcome="number")
        gaps = np.arange(len(task)) % 5 == 0
        X = task.X.assign(age=task.X["age"].mask(gaps))
        return Task(X, task.y + rise * gaps, outcome="number")

    found = differences(gappy(1, 3), gappy(2, 0))
    assert found.regions["conditions"].tolist() == ["age is missing"]
    assert not found.effects["differs"].any()


def test_two_changed_effects_are_not_a_swap_while_a_third_stays():
    def twice(seed, sign):
        return trial(seed, age=0.1 * sign, dose=0.2 * sign, saturday=2)

    found = differences(twice(1, -1), twice(2, 1))
    assert set(found.effects.index[found.effects["differs"]]) == {"age", "dose"}
    assert found.labels == ()


def test_a_lone_reversed_effect_may_be_a_swap():
    found = differences(trial(1, age=0, dose=-0.2), trial(2, age=0))
    assert [change.kind for change in found.labels] == ["swapped"]
    assert "dose" in found.headline
    assert found.further_warnings == ()


def test_of_two_copies_of_a_column_neither_is_blamed():
    def twinned(seed, dose):
        X = patients(seed)
        noise = np.random.default_rng(seed).normal(0, 0.01, len(X))
        return trial(seed, dose=dose, X=X.assign(weight=X["dose"] + noise))

    found = differences(twinned(1, 0), twinned(2, 0.2))
    assert set(found.effects.index[found.effects["verdict"] == "uncertain"]) == {"dose", "weight"}
    assert not found.effects["differs"].any()
    assert found.rule.differs


def test_shifted_inputs_change_no_effect_of_a_rule_that_is_not_additive():
    def product(seed, shift):
        rng = np.random.default_rng(seed)
        X = rng.normal([0, shift], size=(1500, 2))
        return Task(X, X.prod(axis=1) + rng.normal(size=len(X)), outcome="number")

    # Fitted to each table alone, the first column's slope is 0.7 against 0.
    found = differences(product(1, 0.7), product(2, 0))
    assert found.inputs.differs
    assert not found.effects["differs"].any()


def test_the_order_of_columns_changes_nothing():
    target, source = trial(1, dose=0).take(range(200)), trial(2).take(range(200))
    backwards = Task(target.X.iloc[:, ::-1], target.y, target.name)
    assert differences(backwards, source).to_dict() == differences(target, source).to_dict()


def inputs_of(target, source):
    return differences(Task(target, None, "new"), Task(source, None, "old"))


def test_many_rare_new_categories_are_a_change():
    rng = np.random.default_rng(0)
    shops = [[f"S{k}" for k in rng.integers(most, size=1200)] for most in (250, 170)]
    new, old = (patients(k, 1200).assign(shop=shops[k]) for k in (0, 1))
    first = inputs_of(new, old).columns.iloc[0]
    assert (first.name, first["differs"]) == ("shop", True)
    assert first["target_share"] == pytest.approx(np.mean(~new["shop"].isin(old["shop"])))
    assert not inputs_of(new[:600], new[600:]).inputs.differs


@pytest.mark.parametrize("code", [-999, 9999])
def test_a_code_that_only_one_table_has(code):
    new = patients(0)
    new.loc[:14, "dose"] = code
    found = inputs_of(new, patients(1))
    assert found.inputs.differs
    assert found.columns.iloc[0][["condition", "target_share"]].tolist() == [
        f"dose is {code}",
        15 / 600,
    ]


def test_columns_that_were_not_compared_are_in_the_headline():
    new, old = (patients(k).assign(country="UK") for k in (0, 1))
    found = inputs_of(new.drop(columns="dose"), old)
    assert found.left_out == {"country": "constant", "dose": "absent"}
    assert all(name in found.headline for name in ("country", "dose", "age"))


@pytest.mark.parametrize(
    ("change", "differs"),
    [
        (lambda rate: rate + 0.1 + 0.2 - 0.3, False),
        (lambda rate: rate.astype("float32"), False),
        (lambda rate: rate.round(2), False),
        (lambda rate: rate.round(), True),
        (lambda rate: rate + 0.05, True),
    ],
)
def test_values_that_differ_by_rounding_are_equal(change, differs):
    X = pd.DataFrame({"rate": np.arange(400) % 4 / 3})
    new, old = patients(0, 400).assign(rate=change(X["rate"])), patients(1, 400).join(X)
    assert inputs_of(new, old).columns.loc["rate", "differs"] == differs
