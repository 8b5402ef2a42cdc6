import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import tasksim
from tasksim import InputError, rules
from tasksim.experiments import figure3
from tasksim.experiments._corpora import NAMES, shipped_vectors
from tasksim.experiments._figure3 import _measure_target
from tasksim.similarity._classes import against_pool
from tests.experiments import corpora

PAIRS = ["spa", "por", "cmn", "jpn", "dan", "swe", "ukr", "rus"]


def test_the_shipped_vectors_pair_all_eight_at_every_share():
    shares = figure3().to_dict()["shares"]
    assert [entry["share"] for entry in shares] == [0.1, 0.5, 1]
    assert [list(entry["nearest"].values()) for entry in shares] == [PAIRS] * 3


def test_a_tie_is_no_pair():
    result = figure3(max_rows=50)
    assert (
        result.ets.loc["rus"].drop("rus").max()
        == result.ets.loc["rus"].drop("rus").nlargest(2).min()
    )
    assert "rus" not in {*result.closest["first"], *result.closest["second"]}


def test_nearly_all_languages_are_set_against_each_other_and_not_against_the_last():
    result = figure3(languages=[code for code in NAMES if code != "yue"], max_rows=300, shares=[1])
    assert result.ets.loc["fin", "por"] < 0.9  # against Cantonese alone it is 1
    alike = result.closest.query("alike")
    assert {("rus", "ukr"), ("bos", "hrv")} <= set(
        zip(alike["first"], alike["second"], strict=True)
    )


def test_only_small_vectors_are_shipped():
    assert (
        Path(tasksim.experiments.__file__).parent / "vectors" / "languages.npz"
    ).stat().st_size < 2e6
    assert list(shipped_vectors()) == list(NAMES)
    assert {(v.dtype.name, v.shape[1]) for v in shipped_vectors().values()} == {("float16", 16)}


@pytest.mark.slow
def test_the_documented_command_rebuilds_the_shipped_vectors(real_data, command, tmp_path):
    data, saved = real_data / "tatoeba" / "sentences.tsv.gz", tmp_path / "languages.npz"
    code, out, _ = command(
        "reproduce", "figure3", "--data", data, "--save-vectors", saved, "--json"
    )
    assert (code, list(json.loads(out)["nearest"].values())) == (0, PAIRS)
    with np.load(saved) as rebuilt:
        for language, vectors in shipped_vectors().items():
            np.testing.assert_allclose(rebuilt[language], vectors, atol=0.005)


def test_a_share_is_equation_3_averaged_over_slices():
    vectors = {code: rows[:100].astype(float) for code, rows in shipped_vectors().items()}
    (X, y), source = (against_pool(vectors[code], vectors["cat"]) for code in ("por", "spa"))
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    leaves, agreed = tree.fit(*source).apply(X), []
    for part in np.split(np.arange(200), 4):
        borrowed = [np.bincount(y[part][leaves[part] == leaf]).argmax() for leaf in leaves[part]]
        agreed.append(np.mean(tree.fit(X[part], y[part]).predict(X[part]) == borrowed))
    rule = rules.Tree(2)
    ets, _ = _measure_target(((X, y), rule.fit(X, y)), [rule.fit(*source)], [0.25], rule, 0)
    assert ets[0, 0] == pytest.approx(np.mean(agreed))


@pytest.mark.parametrize("layout", [corpora.export, corpora.headed])
def test_the_command_runs_from_sentences(command, tmp_path, layout):
    (tmp_path / "file.tsv").write_bytes(layout(corpora.sentences()))
    options = "--data", tmp_path / "file.tsv", "--languages", "aa1,aa2,bb1,bb2"
    code, out, err = command("reproduce", "figure3", *options, "--json")
    printed = json.loads(out)
    assert (code, printed["tasks"]) == (0, ["aa1", "aa2", "bb1", "bb2"])
    assert list(printed["nearest"].values()) == ["aa2", "aa1", "bb2", "bb1"]
    assert printed["ets"] == figure3(options[1], languages=printed["tasks"]).ets.to_numpy().tolist()
    assert "aa1 (40)" in err
    assert command("reproduce", "figure3", *options)[1].count("nearest") == 3


@pytest.mark.parametrize("rule", ["pruned", "forest:2", "knn", "histogram", "network:2"])
def test_any_rule_gives_one_result_whatever_the_workers(rule):
    options = {"languages": "por,spa", "rule": rule, "max_rows": 20, "shares": [0.5, 1]}
    result = figure3(**options)
    assert np.diag(result.ets).tolist() == [1, 1]
    assert result.to_dict() == figure3(**options, n_jobs=2).to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": ["por", "por"]}, "at least two"),
        ({"languages": ["por", "xyz"]}, "'xyz'.*Choose from: ara"),
        ({"languages": NAMES}, "Leave at least one out"),
        ({"shares": [1.5]}, "shares"),
        ({"shares": []}, "shares"),
        ({"max_rows": 3}, "max_rows"),
        ({"model": "fasttext"}, "needs sentences"),
        ({"data": "absent.tsv"}, "no file absent.tsv.*tatoeba.org"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        figure3(**options)
