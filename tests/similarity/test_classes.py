import json

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster

from tasksim import InputError, Task, class_similarity, read_tasks
from tests.experiments import corpora


def twins(seed=0, names="abcxyz"):
    """Six classes in three places: the first and fourth coincide, and so on."""
    codes = np.arange(360) % 6
    X = np.random.default_rng(seed).normal(size=(360, 3)) + 5 * np.eye(3)[codes % 3]
    return Task(X, np.array(list(names))[codes])


def test_classes_on_a_line_have_known_values():
    x = np.tile([0, 1, 3], 50)
    result = class_similarity(Task(x[:, None], x), "tree:1")
    # A source is cut halfway to the pool, which either splits the target from it or does not.
    assert result.ets.to_numpy().tolist() == [[1, 1, 0.5], [1, 1, 0.5], [0.5, 1, 1]]


def test_a_tie_for_the_nearest_is_noted():
    x = np.tile([0, 1, 2, 3, 9], 50)
    result = class_similarity(Task(x[:, None], x), "tree:1", repeats=1)
    assert result.ets.iloc[1, [0, 2]].tolist() == [1, 1]
    assert any(note.startswith("Several sources tie") for note in result.notes)
    assert len(result.plot().layout.shapes) > len(result.ets)


def test_the_named_pairs_are_the_darkest_in_the_picture():
    result = class_similarity(twins(), repeats=1)
    pairs = result.closeness.stack().drop([(name, name) for name in result.ets.index])
    assert {"".join(sorted(pair)) for pair in pairs.nlargest(6).index} == {"ax", "by", "cz"}
    assert pairs.median() == pytest.approx(0.5)


def test_twins_are_alike_beyond_chance():
    closest = class_similarity(twins()).closest
    assert set(closest["first"] + closest["second"]) == {"ax", "by", "cz"}
    assert closest["alike"].all()


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_mean_nothing_make_no_pair_alike(seed):
    rng = np.random.default_rng(seed)
    result = class_similarity(Task(rng.normal(size=(200, 3)), rng.choice(4, 200)), seed=seed)
    assert not result.closest["alike"].any()


@pytest.mark.parametrize("apart", [1, 3, 30])
def test_equally_distant_classes_are_not_alike_however_easy(apart):
    codes = np.arange(450) % 3
    angles = 0.3 + 2 * np.pi * codes / 3
    X = np.random.default_rng(apart).normal(size=(450, 4))
    X[:, :2] += apart * np.column_stack([np.cos(angles), np.sin(angles)])
    closest = class_similarity(Task(X, codes), repeats=1).closest
    assert closest["distance"].tolist() == pytest.approx([1, 1, 1], abs=0.5 / apart + 0.05)
    assert not closest["alike"].any()


@pytest.mark.parametrize("seed", range(3))
def test_twins_are_nearest_and_join_first(seed):
    result = class_similarity(twins(seed), repeats=1, seed=seed)
    assert "".join(result.nearest) == "xyzabc"
    groups = fcluster(result.linkage, 3, "maxclust")
    assert groups[:3].tolist() == groups[3:].tolist()


def test_the_two_small_penguins_join_first(real_data):
    (task,) = read_tasks(real_data / "penguins" / "penguins.csv", "species")
    result = class_similarity(task)
    assert set(result.ets.index[result.linkage[0, :2].astype(int)]) == {"Adelie", "Chinstrap"}
    named = result.closest.query("alike")
    assert named[["first", "second"]].to_numpy().tolist() == [["Adelie", "Chinstrap"]]


def test_chosen_classes_and_workers_change_no_value():
    whole = class_similarity(twins(), repeats=1).ets
    part = class_similarity(twins(), classes=["z", "a", "b"], repeats=1, n_jobs=2).ets
    pd.testing.assert_frame_equal(part, whole.loc[list("zab"), list("zab")])


def test_max_rows_caps_only_classes_that_have_more():
    def ets(**options):
        return class_similarity(twins(), classes=["a", "x"], repeats=1, **options).ets

    assert ets(max_rows=300).equals(ets())
    assert not ets(max_rows=15).equals(ets())


def test_rare_classes_only_join_the_pool():
    task = twins()
    result = class_similarity(
        task.take(np.flatnonzero((task.y != "z") | (np.arange(360) < 30))), repeats=1
    )
    assert list(result.ets) == list("abcxy")
    assert any("rare" in note and note.endswith(": z.") for note in result.notes)


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(InputError, match="three or more"):
        class_similarity(twins(names="ababab"))
    with pytest.raises(InputError, match="no class 'q'"):
        class_similarity(twins(), classes=["a", "q"])


def test_the_figures_mark_the_nearest_in_the_dendrograms_order():
    result = class_similarity(twins(), repeats=1)
    heatmap, tree = result.plot(), result.plot(kind="dendrogram")
    names = heatmap.layout.yaxis.ticktext
    assert names == tree.layout.yaxis.ticktext
    marked = {names[round(box.y0)]: names[round(box.x0)] for box in heatmap.layout.shapes}
    assert marked == result.nearest.to_dict()
    assert min(x for x in tree.data[0].x if x is not None) == 1 - result.linkage[-1, 2]


def test_the_command_embeds_text_and_writes_an_inert_page(command, tmp_path):
    frame = pd.DataFrame(corpora.sentences(), columns=["kind", "words"]).replace(
        "cc3", "<img src=x>"
    )
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    options = "--label", "kind", "--text", "words", "--repeats", 1
    code, out, _ = command("classes", table, *options, "--json", "--html", tmp_path / "page.html")
    nearest = json.loads(out)["nearest"]
    assert (code, nearest["aa1"], nearest["bb2"]) == (0, "aa2", "bb1")
    assert "<img src=x>" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert command("classes", table)[0] == 2


def test_the_command_takes_a_folder_of_images(command, tmp_path, monkeypatch):
    from PIL import Image

    from tasksim.data import _images

    for name, colour in {"coal": 0, "slate": 40, "snow": 240}.items():
        (tmp_path / name).mkdir()
        for number in range(10):
            Image.new("L", (2, 2), colour + number).save(tmp_path / name / f"{number}.png")
    asked = []
    monkeypatch.setattr(_images, "vision_model", lambda name: asked.append(name) or (None, None))
    monkeypatch.setattr(_images, "_embed", lambda images, *_, name: np.mean(images, axis=(1, 2)))
    code, out, _ = command("classes", tmp_path, "--image-model", "mine", "--json")
    assert (code, asked, json.loads(out)["nearest"]["coal"]) == (0, ["mine"], "slate")
