import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

import tasksim
from tasksim import distributions as d
from tasksim.dashboard.explore import _meaning as meaning
from tasksim.dashboard.explore._pair import Sample, SamplePair
from tasksim.dashboard.toys._spec import FAMILIES
from tasksim.rules import RULES, rule_text
from tests.dashboard.helpers import query, run_python, specs, text


def numbers(app):
    return [metric.value for metric in app.metric]


def test_it_opens_on_an_example_with_its_whole_state_in_the_address(open_app):
    app = open_app("explore")
    assert numbers(app)[:2] == ["0.750", "0.500"]
    assert "8 tied cells" in text(app)
    assert len(app.get("plotly_chart")) == 2
    assert query(app).items() >= {"v": "1", "target": "rxor", "source": "fxor", "seed": "0"}.items()


@pytest.mark.parametrize(
    ("target", "source", "verdict"),
    [
        (d.xor(), d.rotated_xor(), "Orthogonal"),
        (d.finer_xor(), d.xor(), "Adversarial"),
        (d.xor(), d.quads(), "A perfect match"),
        (d.xor(), d.finer_xor(), "A perfect source"),
        (d.rotated_xor(), d.finer_xor(), "Partly similar"),
        (d.painted(["001"]), d.painted(["0", "1"]), "No help"),
        (d.painted(["1"]), d.xor(), "Trivial"),
    ],
)
def test_the_relation_is_named(target, source, verdict):
    assert meaning.verdict(tasksim.exact_similarity(target, source)).startswith(f"**{verdict}:")


def test_orthogonal_cells_that_rule_classes_out_are_credited():
    verdict = meaning.verdict(tasksim.exact_similarity(d.quads(), d.rotated_xor()))
    assert re.findall(r"\d+%", verdict) == ["50%", "25%"]
    assert "%" not in meaning.verdict(tasksim.exact_similarity(d.xor(), d.rotated_xor()))


def test_the_overlay_is_put_in_words():
    words = meaning.overlay_in_words(tasksim.exact_similarity(d.rotated_xor(), d.finer_xor()))
    # 16 cells, of which classes 0 and 1 win 4 each and 8 are tied.
    assert re.findall(r"\d+", words) == ["16", "0", "4", "1", "4", "8"]


@pytest.mark.parametrize(
    ("settings", "waits"),
    [
        ({"rule": "network:64"}, True),
        ({"rule": "knn:200"}, True),
        ({"recovered": "1"}, True),
        ({}, False),
    ],
)
def test_costly_learning_waits_for_its_button_and_exact_values_do_not(open_app, settings, waits):
    app = open_app("explore", target_rows="10000", source_rows="10000", **settings)
    assert numbers(app)[:2] == ["0.750", "0.500"]
    assert ("explore_start" in [button.key for button in app.button]) == waits
    assert len(app.get("plotly_chart")) == 2 - waits


def test_swap_exchanges_distributions_and_sample_sizes(open_app):
    app = open_app("explore", target_rows="40").button("swap").click().run()
    assert numbers(app)[:2] == ["0.500", "0.000"]
    assert (query(app)["target"], query(app)["source_rows"]) == ("fxor", "40")
    assert app.pills("target").value == "fxor"


def test_a_chosen_cell_shows_its_masses_and_its_part(open_app):
    app = open_app("explore").selectbox("cell").select(6).run()
    assert text(app).count(":&nbsp;0.03125") == 2
    assert "**0.03125 to TS** and **0 to ATS**" in text(app)
    assert "**0.0625 to TS and ATS**" in text(app.selectbox("cell").select(2).run())


def test_a_cell_that_is_gone_is_dropped_with_a_notice_only_for_a_link(open_app):
    app = open_app("explore", cell="16").pills("source").set_value("xor").run()
    assert (query(app)["cell"], len(app.warning)) == ("0", 0)
    app = open_app("explore", cell="17")
    assert "from 0 to 16" in app.warning[0].value
    assert not app.number_input("seed").set_value(1).run().warning


def test_controls_reach_the_link_and_the_link_reopens_the_same_picture(open_app):
    app = open_app("explore").pills("target").set_value("quads").run()
    app.session_state["target.modify"] = True
    app.run()
    for control, key, value in [
        ("slider", "target.rotate", 20.0),
        ("multiselect", "target.merge", [0, 1]),
        ("toggle", "target.priors", True),
        ("slider", "target.prior2", 9),
        ("selectbox", "rule", "tree"),
    ]:
        app.session_state["target.modify"] = True
        getattr(app, control)(key).set_value(value).run()
    assert query(app)["target"] == "quads~rotate_20~merge_0x1~priors_5x9x5"
    again = open_app("explore", **query(app))
    assert numbers(again) == numbers(app)
    first, second = ([c.proto.spec for c in one.get("plotly_chart")] for one in (app, again))
    assert first == second


def test_the_python_gives_the_numbers_on_the_page(open_app):
    app = open_app(
        "explore",
        target="mixture~noise_0.1",
        source="painted~rotate_10",
        rule="forest:2",
        target_rows="200",
        source_rows="400",
        seed="5",
        recovered="1",
    )
    made = run_python(app)
    values = made["exact"].ts, made["exact"].ats, made["empirical"].ets
    assert numbers(app) == [f"{value:.3f}" for value in values]
    assert f"**TS {made['recovered'].ts:.3f}**" in text(app)


def test_presenting_keeps_only_the_choice_of_tasks_and_loses_no_value(open_app):
    app = open_app("explore", seed="3", target="painted")
    before = numbers(app)
    app.button("present").click().run()
    assert not [*app.sidebar.children, *app.toggle]
    assert numbers(app) == before
    assert query(app.selectbox("source.brief").select("rxor").run())["source"] == "rxor"
    app.slider("source.brief.rxor.angle").set_value(30).run()
    assert query(app)["source"] == "rxor~angle_30"
    assert app.button("present").click().run().number_input("seed").value == 3


def test_a_drawing_is_cleared_resized_undone_and_kept(open_app):
    drawing = "painted~rows_01x10~noise_0.1"
    app = open_app("explore", target=drawing, target_rows="10")
    assert app.button("target.undo").disabled
    app.select_slider("target.side").set_value(4).run()
    assert query(app)["target"] == "painted~rows_0011x0011x1100x1100~noise_0.1"
    assert "Trivial" in text(app.button("target.clear").click().run())
    app.button("target.undo").click().run().button("target.undo").click().run()
    assert query(app)["target"] == drawing
    app.pills("target").set_value("xor").run().pills("target").set_value("painted").run()
    assert query(app)["target"] == drawing


def test_coarser_squares_and_back_lose_no_detail_and_undo_follows_a_swap(open_app):
    drawing = "painted~rows_0100x0010x1000x0001"
    app = open_app("explore", target=drawing, target_rows="10", source_rows="10")
    for side in (2, 3, 4):
        app.select_slider("target.side").set_value(side).run()
    assert query(app)["target"] == drawing
    app.button("target.clear").click().run().button("swap").click().run()
    assert query(app.button("source.undo").click().run())["source"] == drawing


def test_a_bad_file_leaves_the_drawing_and_a_good_one_replaces_it(open_app):
    def load(content):
        app.session_state["target.files"] = True
        app.run()
        app.session_state["target.files"] = True
        app.file_uploader[0].upload("mine.json", content).run()

    app = open_app("explore", target="painted~rows_01~noise_0.1")
    load(b"{")
    assert "not loaded" in app.error[0].value
    assert query(app)["target"] == "painted~rows_01~noise_0.1"
    load(d.blobs([(0, 0.5, 0.2, 1)]).rotate(30).to_json().encode())
    assert query(app)["target"] == "blobs~blobs_0x0.5x0.2x1~rotate_30"
    assert not app.error
    load(d.blobs([(0, 0.5, 0.2, 1)]).to_json().encode())  # only the modifiers differ
    for before in ("blobs~blobs_0x0.5x0.2x1~rotate_30", "painted~rows_01~noise_0.1"):
        assert query(app.button("target.undo").click().run())["target"] == before


def test_the_cell_table_adds_up(open_app):
    app = open_app("explore")
    app.session_state["cells"] = True
    table = app.run().dataframe[0].value
    assert table[["Adds to TS", "Adds to ATS"]].sum().tolist() == pytest.approx([0.75, 0.5])


def test_a_downloaded_sample_is_read_back_whole(tmp_path):
    samples = [Sample(d.quads(), 100, 0), Sample(d.moons(), 40, 1)]
    paths = [tmp_path / "target.csv", tmp_path / "source.csv"]
    for sample, path in zip(samples, paths, strict=True):
        path.write_text(sample.to_csv())
    for sample, task in zip(samples, tasksim.read_tasks(paths, label="label"), strict=True):
        np.testing.assert_allclose(np.asarray(task.X, dtype=float), sample.task.X)
        np.testing.assert_array_equal(task.codes, sample.task.codes)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_thumbnail_works_at_the_smallest_sample(open_app, family):
    app = open_app("explore", target=family, source=family, target_rows="10", source_rows="10")
    assert "perfect match" in text(app)
    assert not app.warning


def show_everything(pair):
    learned = pair.learn(recovered=True)
    figures = pair.overlay(pair.source.distribution.n_cells - 1, 14), learned.figure(14)
    assert all(figure["layout"]["shapes"] for figure in figures)
    words = [meaning.verdict(pair.exact), meaning.recovered_sentence(learned.recovered)]
    words += [meaning.cell_sentence(pair.exact.cells, 0), meaning.precision(pair.exact)]
    assert "nan" not in " ".join([*words, meaning.overlay_in_words(pair.exact)]).split()
    measures = meaning.measures(pair.exact, learned.empirical)
    assert all(0 <= value <= 1 for _, value, _ in measures)
    return measures


@pytest.mark.parametrize("kind", RULES)
@pytest.mark.parametrize("end", [0, -1])
def test_every_rule_copes_with_one_class_and_ten_rows(kind, end):
    one, many = Sample(d.painted(["3"]), 10, 0), Sample(d.quads(), 10, 1)
    pair = SamplePair(one, many, rule_text(kind, RULES[kind].sizes[end]))
    assert "predicts one class" in show_everything(pair)[2][2]


@pytest.mark.slow
@settings(max_examples=15)
@given(specs(), specs(), some.sampled_from(list(RULES)), some.sampled_from([10, 100]))
def test_no_combination_of_controls_raises(target, source, kind, rows):
    samples = Sample(target.build(), rows, 0), Sample(source.build(), rows, 1)
    show_everything(SamplePair(*samples, rule_text(kind)))
