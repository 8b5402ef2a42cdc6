import json
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tasksim import InputError
from tasksim._base._output import to_json
from tasksim.experiments import _figure2, figure2, figure2_miniature
from tasksim.experiments._figure2 import draw_classes, replicate
from tasksim.experiments._figure2_networks import ConvNets
from tasksim.experiments._pretraining import parse_result, recorded_run
from tests.experiments import corpora

QUICK = {"sizes": [10], "epochs": 1}


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason='install the extra: pip install -e ".[torch]"')


@pytest.fixture
def shard(tmp_path):
    np.savez(tmp_path / "shard.npz", **corpora.pictures())
    return tmp_path / "shard.npz"


@pytest.fixture(scope="module")
def miniature():
    return figure2_miniature(replications=6, sizes=[5, 10])


@pytest.mark.parametrize("seed", range(20))
def test_sources_are_drawn_as_in_the_paper(seed):
    fine = np.arange(100)
    target, similar, dissimilar = draw_classes(fine, fine % 20, np.random.default_rng(seed))
    assert len({*target, *similar, *dissimilar}) == 15
    assert len(set(target % 20)) == 5
    assert set(similar % 20) == set(target % 20)
    assert not set(dissimilar % 20) & set(target % 20)


def test_held_out_rows_are_never_trained_on():
    class Memoriser:
        """Right on the images that it has seen; on any other it says class 0."""

        prepare = staticmethod(np.asarray)

        def fit(self, X, codes, seed, start=None):
            return "body", self.fit_head(X, codes, seed)

        def fit_head(self, Z, codes, seed):
            return dict(zip(Z, codes, strict=True))

        def features(self, body, X):
            return X

        def decide(self, head, Z):
            return np.array([head.get(image, 0) for image in Z])

    fine = np.arange(400) % 20
    settings = {"seed": 0, "sizes": [10, 50], "images_per_class": 20}
    records = pd.DataFrame(replicate(0, np.arange(400), fine, fine // 2, Memoriser(), settings))
    assert len(records) == 8
    assert (records[["accuracy", "accuracy_alone"]] == 0.2).all(axis=None)


def test_intervals_are_students(miniature):
    table = miniature.records.query("method == 'frozen' and rows == 5")
    similar, dissimilar = (table[table["source"] == name] for name in ("similar", "dissimilar"))
    row = miniature.summary.loc["frozen", 5, "similar"]
    expected = stats.ttest_1samp(similar["ets"], 0).confidence_interval(0.9)
    assert (row["ets_low"], row["ets_high"]) == pytest.approx(tuple(expected))
    errors = 1 - similar[["accuracy", "accuracy_alone"]].mean()
    assert row["transfer_efficiency"] == pytest.approx(errors.iloc[0] / errors.iloc[1])
    lead = miniature.lead.loc["frozen", 5]
    expected = stats.ttest_rel(similar["ets"], dissimilar["ets"]).confidence_interval(0.9)
    assert (lead["ets_low"], lead["ets_high"]) == pytest.approx(tuple(expected))
    picked = table.loc[table.groupby("replication")["ets"].idxmax(), "accuracy"]
    gain = picked.mean() - table["accuracy"].mean()
    assert miniature.choice.loc[("frozen", 5), "gain"] == pytest.approx(gain)


def test_the_miniature_learns_and_favours_the_similar_source(miniature):
    assert miniature.summary["accuracy_alone"].min() > 0.7
    assert (miniature.lead.loc["frozen", ["ets", "accuracy"]] > 0).all(axis=None)
    again = figure2_miniature(replications=2, sizes=[10, 5], n_jobs=2)
    pd.testing.assert_frame_equal(again.records, miniature.records.query("replication < 2"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: stored.update(format_version=2),
        lambda stored: stored.update(figure="figure3"),
        lambda stored: stored.update(records=[]),
        lambda stored: stored.update(records=[3]),
        lambda stored: stored["records"].pop(),
        lambda stored: stored["records"].append(stored["records"][0]),
        lambda stored: stored["records"][0].update(ets=float("nan")),
        lambda stored: stored["records"][0].update(ets="0.5"),
        lambda stored: stored["records"][0].update(source=["similar"]),
        lambda stored: stored["records"][0].pop("rows"),
    ],
)
def test_a_damaged_result_is_refused(miniature, damage):
    stored = json.loads(to_json(miniature.to_dict()))
    assert parse_result(json.dumps(stored).encode(), "run.json").summary.equals(miniature.summary)
    damage(stored)
    with pytest.raises(InputError, match=r"run\.json is not a result"):
        parse_result(json.dumps(stored).encode(), "run.json")


def test_the_recorded_run_has_the_papers_settings():
    result = recorded_run()
    assert result.replications >= 20
    assert (result.settings["sizes"], result.settings["epochs"]) == ([125, 250, 375, 500], 20)


def test_the_network_is_appendix_cs(torch):
    arrays, trainer, nn = corpora.pictures(4), ConvNets("cpu", epochs=4), torch.nn
    X, y = trainer.prepare(arrays["images"][:33]), arrays["coarse"][:33]
    before = torch.get_rng_state()
    body, head = trainer.fit(X, y, seed=0)
    assert torch.equal(torch.get_rng_state(), before)
    assert (trainer.decide(head, trainer.features(body, X)) == y).mean() > 0.9

    convolutions = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.Conv2d(8, 32, 3, 2))
    rest = nn.Sequential(nn.Flatten(), nn.BatchNorm1d(1568, 1e-3), nn.Linear(1568, 1024), nn.ReLU())
    layers = {"conv1": convolutions[0], "conv2": convolutions[1], "dense": rest[2]}
    for name, layer in layers.items():
        layer.load_state_dict({"weight": body[name], "bias": body[f"{name}_bias"]})
    statistics = {name: body[name] for name in ("running_mean", "running_var")}
    rest[1].load_state_dict(statistics | {"weight": body["scale"], "bias": body["shift"]})
    expected = rest.eval()(convolutions(X).permute(0, 2, 3, 1))
    torch.testing.assert_close(trainer.features(body, X), expected, atol=1e-4, rtol=1e-4)

    tuned, _ = trainer.fit(X[:8], y[:8], seed=1, start=body)
    assert not torch.equal(tuned["conv1"], body["conv1"])
    torch.testing.assert_close(trainer.features(body, X), expected, atol=1e-4, rtol=1e-4)


def test_an_interrupted_run_resumes_to_the_same_result(
    torch, shard, tmp_path, command, monkeypatch
):
    def interrupt(done, total):
        if done == 1:
            raise KeyboardInterrupt

    whole = figure2(shard, replications=2, **QUICK)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        figure2(shard, replications=2, output="figure2.json", progress=interrupt, **QUICK)
    ran, original = [], _figure2._replicate_on_cifar
    monkeypatch.setattr(
        _figure2, "_replicate_on_cifar", lambda *job: ran.append(job[0]) or original(*job)
    )
    arguments = "reproduce", "figure2", "--data", shard, "--sizes", 10, "--epochs", 1
    code, out, err = command(*arguments, "--replications", 2, "--json")
    assert (code, ran) == (0, [1])
    assert "1 of 2 replications done" in err
    assert json.loads(out) == json.loads(to_json(whole.to_dict()))

    saved = (tmp_path / "figure2.json").read_bytes()
    code, out, _ = command(*arguments, "--replications", 1)
    assert code == 0
    assert "nan" not in out.lower()
    code, _, err = command(*arguments, "--seed", 1)
    assert code == 2
    assert "seed = 0, not 1" in err
    assert (tmp_path / "figure2.json").read_bytes() == saved


def test_impossible_runs_are_refused_before_training(torch, shard, tmp_path):
    with pytest.raises(InputError, match="14 images of its smallest class"):
        figure2(shard)
    with pytest.raises(InputError, match="device 'abacus'"):
        figure2(shard, device="abacus")
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(InputError, match="not a result"):
        figure2(shard, output=tmp_path / "thesis.txt", **QUICK)
    assert (tmp_path / "thesis.txt").read_text() == "precious"


def test_without_pytorch_only_the_miniature_runs(shard, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    code, _, err = command("reproduce", "figure2", "--data", shard)
    assert code == 2
    assert 'pip install ".[torch]"' in err
    # SciPy takes any entry under this name for the real module.
    monkeypatch.delitem(sys.modules, "torch")
    code, out, _ = command("reproduce", "figure2", "--miniature", "--replications", 2, "--sizes", 5)
    assert code == 0
    assert "dissimilar" in out
    assert "torch" not in sys.modules
