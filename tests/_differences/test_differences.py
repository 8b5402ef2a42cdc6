"""The three questions, on tables whose differences are known by construction."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import tasksim
from tasksim import InputError, Task, differences
from tasksim import distributions as d
from tasksim._base._notes import as_flag, worded


def applicants(seed, rows=500, age=40):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.normal(age, 10, rows).round(),
            "debt": rng.uniform(0, 100, rows).round(1),
            "income": rng.lognormal(10, 0.5, rows).round(),
            "home": rng.choice(["own", "rent", "other"], rows),
        }
    )


def risk(X):
    return (X["debt"] - 60) / 12 + (X["age"] - 40) / 10


def defaults(X, seed, logit=None):
    chance = special.expit(risk(X) if logit is None else logit)
    return np.where(np.random.default_rng([1, seed]).random(len(X)) < chance, "default", "paid")


def credit(seed, name, rows=500, **options):
    X = applicants(seed, rows, **options)
    return Task(X, defaults(X, seed), name)


def inverted(task, where=True):
    return task.relabel(np.where((task.y == "paid") == where, "default", "paid"))


SOURCE, SAME = credit(0, "2024", 700), credit(1, "2025")


def more_defaults():
    many = credit(2, "2025", 900)
    return many.take((many.y == "default") | (np.arange(900) % 3 == 0))


TARGETS = {
    "same": lambda: SAME,
    "older": lambda: credit(3, "2025", age=52),
    "more defaults": more_defaults,
    "rule": lambda: inverted(SAME, SAME.X["income"].to_numpy() > 30_000),
    "inverted": lambda: inverted(SAME),
}


@cache
def case(name):
    return differences(TARGETS[name](), SOURCE)


def answers(found):
    return [finding.differs for finding in found.findings.values()]


@pytest.mark.parametrize(
    ("name", "opening", "brief"),
    [
        ("same", "No difference was found in the inputs (4 columns), the class shares or", ""),
        (
            "older",
            "Different inputs, and no sign of a different rule: age is",
            "inputs differ in age",
        ),
        ("more defaults", "Different class shares, and no sign of a", "class shares differ"),
        ("rule", "Same inputs, different rule. Where income > ", "rule differs where income"),
        ("inverted", "Labels seem swapped", "labels seem swapped"),
    ],
)
def test_five_cases_get_five_headlines(name, opening, brief):
    found = case(name)
    assert found.headline.startswith(opening)
    assert brief in found.brief
    assert bool(found.brief) == bool(brief)
    assert found.rule.differs == (name in ("rule", "inverted"))
    assert found.rule.differs or not found.effects["differs"].any()
    assert ("columns" in found.figures) == found.inputs.differs
    assert found.headline not in found.rule.sentence


def test_no_difference_says_what_could_have_been_missed():
    small = differences(SAME.take(range(120)), SOURCE)
    for name, finding in case("same").findings.items():
        assert "could have been missed" in finding.sentence
        assert finding.detectable < small.findings[name].detectable
    # The textbook formula for two proportions, at 80% power.
    share = np.mean(np.concatenate([SAME.y, SOURCE.y]) == "paid")
    error = np.sqrt(share * (1 - share) * (1 / 500 + 1 / 700))
    assert case("same").shares.detectable == pytest.approx((2.326 + 0.842) * error, rel=0.02)


def test_columns_and_shares_agree_with_scipy():
    found, target = case("older"), TARGETS["older"]()
    assert found.columns.index[0] == "age"
    assert found.columns["differs"].tolist() == [True, False, False, False]
    assert found.columns.loc["age", "direction"] == "higher"
    for name in ("age", "debt", "income"):
        expected = stats.ks_2samp(target.X[name], SOURCE.X[name]).statistic
        assert found.columns.loc[name, "shift"] == pytest.approx(expected)
        share = target.X.eval(found.columns.loc[name, "condition"]).mean()
        assert found.columns.loc[name, "target_share"] == pytest.approx(share)
    counts = [np.bincount(task.codes) for task in (SAME, SOURCE)]
    expected = stats.chi2_contingency(counts, correction=False).pvalue
    assert case("same").shares.p_value == pytest.approx(expected, rel=0.05)


def test_inputs_explain_the_shares_only_where_they_caused_them():
    assert case("older").shares.differs
    assert case("older").explained > 0.6
    assert case("older").shares.sentence.endswith(("may be chance.", "nearly all of that."))
    raised = differences(SAME.relabel(defaults(SAME.X, 1, risk(SAME.X) + 1.5)), SOURCE)
    assert answers(raised) == [False, True, False]
    assert raised.explained < 0.25


def test_a_region_is_where_the_change_is_and_pandas_counts_the_same():
    found, target = case("rule"), TARGETS["rule"]()
    ours, truth = found.in_regions(target.X), target.X["income"] > 30_000
    assert (ours & truth).sum() / (ours | truth).sum() > 0.85
    region = found.regions.loc[1]
    for side, task in (("target", target), ("source", SOURCE)):
        rows = task.X.eval(region["conditions"].replace("≤", "<=")).to_numpy()
        assert region[f"{side}_rows"] == rows.sum()
        assert region[f"{side}_mix"]["paid"] == pytest.approx(np.mean(task.y[rows] == "paid"))
    assert not case("same").in_regions(target.X).any()


def test_regions_speak_of_categories_and_dates_and_leave_gaps_out():
    def dated(seed):
        X = applicants(seed, 800)
        day = np.random.default_rng(seed).integers(0, 200, len(X))
        return X.assign(
            day=(pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).where(day % 9 > 0)
        )

    X, other = dated(4), dated(5)
    changed = (X["day"] > "2024-03-01") & (X["home"] == "rent")
    target = inverted(Task(X, defaults(X, 4)), changed.to_numpy())
    found = differences(target, Task(other, defaults(other, 5)))
    day, home = found.regions.loc[1, "conditions"].split(" and ")
    assert (day[:12], home) == ("day > 2024-0", "home is rent")
    assert not found.in_regions(X)[X["day"].isna()].any()


def test_xor_against_rotated_xor_is_a_different_rule_on_the_same_inputs():
    found = differences(d.xor().sample(300, seed=1), d.rotated_xor().sample(300, seed=2))
    assert found.headline.startswith("Same inputs, different rule")
    assert found.rule.size == pytest.approx(0.5, abs=0.15)
    assert not found.labels


def test_columns_that_differ_only_together():
    X = np.random.default_rng(0).normal(size=(600, 2))
    joined = np.column_stack([X[:300, 0], 0.9 * X[:300, 0] + 0.19**0.5 * X[:300, 1]])
    found = differences(Task(joined, None), Task(X[300:], None))
    assert found.inputs.differs
    assert "go together" in found.headline


def test_the_share_outside_the_source():
    X = SAME.X.assign(debt=SAME.X["debt"] + np.where(np.arange(500) < 150, 200, 0))
    assert differences(Task(X, None), SOURCE).outside == pytest.approx(0.3, abs=0.02)
    assert case("same").outside < 0.03


def test_an_unlabelled_table_gets_the_same_first_answer():
    found = differences(Task(TARGETS["older"]().X, None, "2025"), SOURCE)
    assert found.inputs == case("older").inputs
    assert found.rule.verdict == found.shares.verdict == "not tested"
    assert "2025 has no labels" in found.rule.sentence
    assert found.figures == ["columns"]


def test_units_change_nothing():
    def scaled(task):
        X = task.X.assign(income=task.X["income"] * 1e-12, age=task.X["age"] * 12 + 1e9)
        return Task(X, task.y, task.name)

    target = TARGETS["rule"]()
    found, before = differences(scaled(target), scaled(SOURCE)), case("rule")
    pd.testing.assert_frame_equal(found.to_frame().iloc[:, :4], before.to_frame().iloc[:, :4])
    assert found.outside == before.outside
    assert (found.in_regions(scaled(target).X) == before.in_regions(target.X)).all()


def quadrants(seed, names="abcd"):
    task = d.quads().sample(240, seed=seed)
    return task.relabel(np.array(list(names))[task.codes])


@pytest.mark.parametrize(
    ("target", "source", "change"),
    [
        ("bacd", "abcd", ("swapped", ("a", "b"), ("b", "a"))),
        ("bcad", "abcd", ("swapped", ("a", "b", "c"), ("c", "a", "b"))),
        ("zyxw", "abcd", ("renamed", ("w", "x", "y", "z"), ("d", "c", "b", "a"))),
        ("abcx", "abcd", ("renamed", ("x",), ("d",))),
        ("aacd", "abcd", ("merged", ("a",), ("a", "b"))),
        ("xxcd", "abcd", ("merged", ("x",), ("a", "b"))),
        ("abcd", "abdd", ("split", ("c", "d"), ("d",))),
        ("ABCD", "abcd", None),
    ],
)
def test_changed_labels_are_called_out(target, source, change):
    found = differences(quadrants(1, target), quadrants(2, source))
    assert [(c.kind, c.target, c.source) for c in found.labels] == [change] * bool(change)
    assert found.rule.differs == (change is not None and change[0] == "swapped")
    assert set(found.warnings) == {c.sentence for c in found.labels}


def test_labels_with_no_name_in_common_are_matched_only_if_they_divide_the_rows_alike():
    rng = np.random.default_rng(0)
    sixths = rng.integers(6, size=500)
    X = np.eye(6)[sixths] + rng.normal(0, 0.2, (500, 6))
    target = Task(X[:200], np.where(sixths[:200] % 2, "odd", "even"))
    assert [
        (c.kind, c.source) for c in differences(target, Task(X[200:], sixths[200:])).labels
    ] == [
        ("merged", (0, 2, 4)),
        ("merged", (1, 3, 5)),
    ]
    tosses = Task(X[200:], rng.choice(["heads", "tails"], 300))
    assert [c.kind for c in differences(target, tosses).labels] == ["unmatched"]


def test_an_absent_class_is_not_a_merged_or_renamed_one():
    target, source = quadrants(1), quadrants(2)
    found = differences(target.take(target.y != "a"), source.take(source.y != "b"))
    assert [(c.kind, c.target, c.source) for c in found.labels] == [("unmatched", ("b",), ("a",))]
    assert not found.rule.differs


def amounts(seed, change=lambda y, X: y, **options):
    X = applicants(seed, **options)
    y = risk(X) + np.random.default_rng([2, seed]).normal(size=len(X))
    return Task(X, change(y, X), f"t{seed}", outcome="number")


@pytest.mark.parametrize(
    ("change", "expected", "opening"),
    [
        (lambda y, X: y, [False, False, False], "No difference"),
        (lambda y, X: y + 100, [False, True, False], "A different level, and"),
        (lambda y, X: 1000 * y + 1e5, [False, True, False], "A different level and spread"),
        (
            lambda y, X: y + 4 * np.sin(X["income"] * 1e3),
            [False, True, False],
            "A different spread",
        ),
        (lambda y, X: -y - 1.7, [False, False, True], "The effect of debt is reversed"),
    ],
)
def test_a_numeric_outcome_has_a_level_a_spread_and_a_rule(change, expected, opening):
    found = differences(amounts(1, change), amounts(2))
    assert answers(found) == expected
    assert found.headline.startswith(opening)


def test_a_numeric_region_gives_means_in_the_outcomes_units():
    target = amounts(1, lambda y, X: y + 3 * (X["home"] == "own"))
    region = differences(target, amounts(2)).regions.loc[1]
    assert region["conditions"] == "home is own"
    assert region["target_mean"] == pytest.approx(target.y[target.X["home"] == "own"].mean())


def test_a_group_counts_once():
    def patients(seed, grouped):
        rng = np.random.default_rng(seed)
        X = np.repeat(rng.normal(size=(25, 3)), 10, axis=0) + rng.normal(0, 0.1, (250, 3))
        ids = np.repeat([f"{seed}-{k}" for k in range(25)], 10)
        return Task(X, np.repeat(rng.integers(2, size=25), 10), groups=ids if grouped else None)

    for seed in (0, 2, 4):
        found = differences(patients(seed, True), patients(seed + 1, True))
        assert answers(found) == [False, False, False]
        assert found.shares.detectable > 0.35


def test_rows_close_in_time_are_not_independent_evidence():
    def series(seed):
        noise = np.random.default_rng(seed).normal(size=(4, 420))
        slow = np.array([np.convolve(row, np.ones(21), "valid") for row in noise])
        return Task(slow[:3].T, slow[3] > 0, times=np.arange(400) + 1000 * seed)

    assert answers(differences(series(0), series(1))) == [False, False, False]


def test_a_date_that_parts_the_tables_is_set_aside():
    def stamped(task):
        days = pd.Timestamp(task.name) + pd.to_timedelta(np.arange(len(task)) % 300, "D")
        return Task(task.X.assign(day=days), task.y, task.name)

    found = differences(stamped(TARGETS["rule"]()), stamped(SOURCE))
    assert found.columns.loc["day", "direction"] == "later"
    assert found.regions.loc[1, "conditions"].startswith("income > ")
    assert any("without 'day'" in note for note in found.notes)


def test_a_column_that_one_table_leaves_empty_is_set_aside():
    X = SAME.X.assign(age=SAME.X["age"].where(SAME.X.index < 10))
    found = differences(Task(X, SAME.y), SOURCE)
    assert found.columns.loc["age", "direction"] == "more often missing"
    assert found.rule.verdict == "no difference found"
    assert "This covers" not in found.rule.sentence


def test_tables_that_do_not_overlap_get_no_verdict_on_the_rule():
    found = differences(Task(SAME.X.assign(debt=SAME.X["debt"] + 500), SAME.y), SOURCE)
    assert not found.rule.tested
    assert found.explained is None
    assert "--drop debt" in worded(found.rule.sentence, as_flag)


def noise(rows, columns=3, classes=2, seed=0, **options):
    rng = np.random.default_rng([rows, seed])
    return Task(rng.normal(size=(rows, columns)), np.arange(rows) % classes, **options)


AWKWARD = {
    "one row": lambda: (noise(1), noise(30)),
    "two rows each": lambda: (noise(2), noise(2, seed=1)),
    "twelve rows": lambda: (noise(12), noise(13)),
    "one column": lambda: (noise(40, 1), noise(41, 1)),
    "wide": lambda: (noise(30, 300), noise(31, 300)),
    "many classes": lambda: (noise(200, classes=90), noise(201, classes=60)),
    "one class": lambda: (noise(40, classes=1), noise(41)),
    "no class in common": lambda: (noise(40).relabel(["a", "b"] * 20), noise(41)),
    "itself": lambda: (noise(40), noise(40)),
    "a constant number": lambda: (
        noise(40, classes=1, outcome="number"),
        noise(41, outcome="number"),
    ),
    "constant numbers": lambda: [noise(n, classes=1, outcome="number") for n in (40, 41)],
    "a number and a class": lambda: (noise(40, outcome="number"), noise(41)),
    "one group each": lambda: (noise(40, groups=["a"] * 40), noise(41, groups=["b"] * 41)),
    "one group in all": lambda: (noise(40, groups=["a"] * 40), noise(41, groups=["a"] * 41)),
    "one time each": lambda: (noise(40, times=[2] * 40), noise(41, times=[1] * 41)),
    "times in one": lambda: (noise(40, times=range(40)), noise(41)),
    "constant in each": lambda: [Task(np.full((30, 1), k), [0, 1] * 15) for k in (0, 1)],
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_get_numbers_or_reasons(name):
    found = differences(*AWKWARD[name]())
    assert not found.rule.differs
    for finding in found.findings.values():
        numbers = [finding.p_value, finding.size, finding.detectable]
        assert np.isfinite(numbers).all() if finding.tested else "because" in finding.sentence
    assert not found.columns.isna().any(axis=None)
    assert not found.outcomes.isna().any(axis=None)
    assert "nan" not in json.dumps(found.to_dict())
    assert found.plot().data


def test_large_tables_are_sampled_with_a_note():
    found = differences(SAME, SOURCE, max_rows=100)
    assert (found.target_rows, found.source_rows) == (100, 100)
    assert [note.subject for note in found.notes if note.kind == "sampled"] == ["2025", "2024"]


def test_refusals():
    with pytest.raises(InputError, match="Expected a Task"):
        tasksim.differences(SAME.X, SOURCE)
    with pytest.raises(InputError, match="nothing to compare"):
        differences(*[Task(np.ones((9, 2)), None)] * 2)
    with pytest.raises(InputError, match="no regions to draw"):
        case("same").plot(kind="regions")


def test_figures_show_the_results_numbers_and_keep_text_as_text():
    def marked(task):
        X = task.X.rename(columns={"income": "<b>x"})
        return Task(X, np.char.add(task.y.astype(str), "<b>x"), task.name + "<b>x")

    found = differences(marked(TARGETS["rule"]()), marked(SOURCE))
    assert "<b>x" not in json.dumps(json.loads(found.plot().to_json()))
    assert list(found.plot(kind="shares").data[0].x) == found.outcomes.iloc[0, :2].tolist()
    first = found.regions.loc[1]
    shown = found.plot(kind="regions").data[0].x[:2]
    assert list(shown) == [first[side]["default<b>x"] for side in ("target_mix", "source_mix")]


def test_a_sliver_of_similar_rows_gives_no_verdict_on_the_rule():
    X = SAME.X.assign(debt=SAME.X["debt"] + 94)
    found = differences(Task(X, defaults(X, 1, risk(X) - 4)), SOURCE)
    assert not found.rule.tested
