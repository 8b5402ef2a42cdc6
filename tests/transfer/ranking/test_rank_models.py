import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tasksim import InputError, Task, empirical_similarity, rank_models, rules
from tasksim._base import Option, as_note
from tasksim.transfer import leep, logme

X, Y = load_digits(return_X_y=True)
X = X / 16
TARGET = Task(X[:200], Y[:200])
REST = X[200:700], Y[200:700]


def test_in_sample_ets_is_equation_3():
    tree, rule = DecisionTreeClassifier(max_depth=5, random_state=0).fit(*REST), rules.Tree(5)
    row = rank_models(TARGET, tree, rule=rule).table.iloc[0]
    assert row["ets_in_sample"] == empirical_similarity(TARGET, Task(*REST), rule).ets
    assert row["leep"] == leep(tree.predict_proba(TARGET.X), TARGET.y)


def test_a_forest_of_noise_wins_only_in_sample():
    noise = np.random.default_rng(0).normal(size=(2000, 64))
    models = {
        "noise": RandomForestClassifier(20, random_state=0).fit(noise, noise[::-1, 0] > 0),
        "cut": DecisionTreeClassifier().fit(noise, noise[:, 0] > 0),
    }
    rows = np.random.default_rng(1).normal(size=(100, 64))
    table = rank_models(Task(rows, rows[:, 0] > 0), models).table
    assert list(table.index) == ["cut", "noise"]
    assert table.loc["noise", "ets_in_sample"] > 0.95
    assert table.loc["noise", "ets"] < 0.7


def test_a_model_that_only_remembers_people_or_days_earns_nothing():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    rows = np.column_stack([person, rng.normal(size=480)])
    coin = rng.integers(2, size=60)[person]
    memory = DecisionTreeClassifier().fit(rows, person)  # a leaf for each person

    def accuracy(**held_out):
        return rank_models(Task(rows, coin, **held_out), memory).table["accuracy"].iloc[0]

    assert accuracy(groups="none") > 0.95
    assert accuracy(groups=person) < 0.7
    assert accuracy(groups="none", times=person) < 0.7
    with pytest.raises(InputError, match="one group"):
        accuracy(groups=np.zeros(480))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_every_kind_of_scikit_learn_model_and_a_function():
    network = MLPClassifier((20,), max_iter=30, learning_rate_init=0.02, random_state=0).fit(*REST)
    models = {
        "corner": lambda rows: rows[:, :3],
        "network": network,
        "pca": PCA(15).fit(REST[0]),
        "linear": make_pipeline(StandardScaler(), LogisticRegression()).fit(*REST),
    }
    result = rank_models(TARGET, models, by="logme")
    table = result.table
    assert table["logme"].is_monotonic_decreasing
    assert result.ranks.loc["corner", ["ets", "accuracy", "logme", "h_score"]].tolist() == [4] * 4
    hidden = np.maximum(TARGET.X @ network.coefs_[0] + network.intercepts_[0], 0)
    assert table.loc["network", "logme"] == pytest.approx(logme(hidden, TARGET.y))
    assert table.loc["pca", "leep"] is pd.NA
    assert "no probabilities" in [as_note(note).kind for note in result.notes]


def test_workers_change_no_score_and_progress_counts_models():
    models, steps = {"left": lambda rows: rows[:, :20], "right": lambda rows: rows[:, 20:]}, []
    result = rank_models(TARGET, models, n_jobs=2, progress=lambda *step: steps.append(step))
    pd.testing.assert_frame_equal(result.table, rank_models(TARGET, models).table)
    assert steps == [(1, 2), (2, 2)]


def test_a_coarse_own_rule_gets_a_note_that_names_the_option():
    (note,) = rank_models(TARGET, [lambda rows: rows], rule="tree:1").notes
    assert note.options == (Option("by", "accuracy"),)


def test_frames_reach_a_model_by_column_name():
    frame = pd.DataFrame(X[:300]).add_prefix("p")
    model = LogisticRegression().fit(frame.iloc[200:, 10:50], Y[200:300])
    forwards, backwards = (
        rank_models(Task(rows, Y[:200]), [model]).table["logme"]
        for rows in (frame[:200], frame.iloc[:200, ::-1])
    )
    assert forwards["LogisticRegression"] == backwards["LogisticRegression"]


def test_a_pytorch_layer_is_read_and_the_module_left_alone():
    torch = pytest.importorskip("torch", reason='install the extra: pip install -e ".[torch]"')
    nn = torch.nn
    torch.manual_seed(0)
    trained, fresh = (
        nn.Sequential(
            nn.Flatten(), nn.Dropout(0.1), nn.Linear(64, 8), nn.ReLU(True), nn.Linear(8, 10)
        )
        for _ in range(2)
    )
    optimiser = torch.optim.Adam(trained.parameters(), 0.05)
    for _ in range(60):
        optimiser.zero_grad()
        nn.functional.cross_entropy(
            trained(torch.tensor(REST[0]).float()), torch.tensor(REST[1])
        ).backward()
        optimiser.step()

    images = TARGET.X.reshape(-1, 1, 8, 8)
    result = rank_models(
        (images, TARGET.y), {"fresh": (fresh, fresh[2]), "trained": (trained, "2")}
    )
    assert result.ranks.loc["trained", ["ets", "accuracy", "logme", "leep"]].tolist() == [1] * 4
    assert all(part.training and not part._forward_hooks for part in trained.modules())
    with torch.no_grad():
        rows = torch.tensor(TARGET.X).float()
        features, logits = trained.eval()[:3](rows).numpy(), trained(rows).numpy()
    expected = [logme(features, TARGET.y), leep(softmax(logits, axis=1), TARGET.y)]
    assert result.table.loc["trained", ["logme", "leep"]].tolist() == pytest.approx(
        expected, rel=1e-4
    )
    with pytest.raises(InputError, match=r"no layer 'fc'.*'3', '4'"):
        rank_models(TARGET, [(trained, "fc")])


@pytest.mark.slow
def test_a_real_sentence_model_beats_counting_letters():
    pytest.importorskip(
        "sentence_transformers", reason='install the extra: pip install -e ".[embed]"'
    )
    from tasksim.data._hub import sentence_model

    animals = ["horse", "dog", "wolf", "sheep", "tiger", "rabbit", "goat", "mouse", "lion", "fox"]
    cities = [
        "paris",
        "rome",
        "oslo",
        "london",
        "tokyo",
        "madrid",
        "lima",
        "cairo",
        "berlin",
        "vienna",
    ]
    models = {
        "letters": lambda words: [[word.count(letter) for letter in "aeiou"] for word in words],
        "minilm": sentence_model("sentence-transformers/all-MiniLM-L6-v2").encode,
    }
    result = rank_models((animals + cities, ["animal"] * 10 + ["city"] * 10), models)
    assert result.best == "minilm"
    assert result.table.loc["minilm", "ets"] == result.table.loc["minilm", "accuracy"] > 0.9


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({}, "no models"),
        ({"m": LogisticRegression()}, "'m'.*not fitted"),
        ({"m": PCA(2).fit(X[:, :9])}, "'m'.*64 features"),
        ({"m": "resnet50"}, "'m'.*got str"),
        ({"m": lambda rows: rows[:5]}, "one row of features for each"),
        ({"m": lambda rows: np.full(len(rows), np.nan)}, "missing or infinite"),
    ],
)
def test_a_bad_model_is_named(models, message):
    with pytest.raises(InputError, match=message):
        rank_models(TARGET, models)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_scripted_exported_and_short_float_modules_score_as_the_eager_one():
    torch = pytest.importorskip("torch", reason='install the extra: pip install -e ".[torch]"')
    torch.manual_seed(0)
    nn, rows = torch.nn, torch.tensor(X[:50]).float()
    net = nn.Sequential(nn.Linear(64, 12), nn.ReLU(), nn.Dropout(), nn.Linear(12, 10)).eval()
    program = torch.export.export(net, (rows[:8],))
    models = {
        "eager": net,
        "script": torch.jit.script(net),
        "frozen": torch.jit.freeze(torch.jit.trace(net, rows)),
        "program": program,
        "exported": program.module(),
        "eager layer": (net, "1"),
        "program layer": (program, "1"),
    }
    scores = rank_models((rows, Y[:50]), models).table["logme"]
    np.testing.assert_allclose(scores[list(models)[:5]], scores["eager"], rtol=1e-4)
    assert scores["program layer"] == pytest.approx(scores["eager layer"], rel=1e-4)
    with pytest.raises(InputError, match="TorchScript shows no inner layer"):
        rank_models((rows, Y[:50]), [(models["script"], "1")])
    short = rank_models((rows.bfloat16(), Y[:50]), [net.bfloat16()]).table["logme"]
    assert short.iloc[0] == pytest.approx(scores["eager"], abs=0.02)
