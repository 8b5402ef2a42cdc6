"""The lessons apart from their page, and the handout that is made of them."""

import base64
import gzip
import json
import re
from dataclasses import replace
from decimal import Decimal

import plotly.graph_objects as go
import pytest

from tasksim import distributions as d
from tasksim._lessons import LESSONS, render_handout

SIZE = {"height": 300, "type_size": 14}


def results(lesson):
    return [job.run(lambda done, total: None) for job in lesson.jobs()]


@pytest.mark.parametrize("angle", range(0, 90, 7))
@pytest.mark.parametrize("source", [d.quads(), d.wedges(7)], ids=["quads", "wedges"])
def test_a_sum_with_an_equals_sign_adds_up_as_printed(source, angle):
    lesson = replace(LESSONS["cells"], source=source.rotate(angle), step=source.n_cells)
    reading = lesson.slide([], SIZE).reading
    terms, sign, total = re.search(r"TS: (.*) ([=≈]) \*\*(.*)\*\*", reading).groups()
    assert (sum(map(Decimal, terms.split(" + "))) == Decimal(total)) == (sign == "=")


def test_orthogonal_cells_may_still_rule_classes_out():
    reading = replace(LESSONS["ties"], target=d.quads()).slide([], SIZE).reading
    assert "Orthogonal" in reading
    assert "may still rule some out" in reading


def test_ets_drifts_upward_while_the_recovered_estimate_settles():
    first, *_, last = (found.point for found in results(LESSONS["convergence"]))
    assert last["ets"] > max(first["ets"], 0.85)
    assert last["ts"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_each_lesson_is_a_stop_of_its_own_slider(lesson):
    assert lesson in lesson.stops().values()


def test_the_handout_holds_each_stop_and_refers_to_nothing_outside():
    lessons, steps = [LESSONS["ties"], LESSONS["challenges"]], []
    page = render_handout(lessons, progress=lambda done, total: steps.append(done / total))
    assert steps == sorted(steps)
    assert steps[-1] == 1
    assert not re.search(r'(src|href)="[^#]', page)
    assert "<math" in page
    assert "$$" not in page
    assert len(page) < 3e6
    packed = re.search(r'id="figures">([^<]+)', page)[1]
    slides = json.loads(gzip.decompress(base64.b64decode(packed)))["lessons"]["ties"]
    assert [slide["label"] for slide in slides] == list(lessons[0].stops())
    assert "Swapped, ATS is 1.000" in slides[2]["reading"]
    assert all(chart["alt"] for slide in slides for chart in slide["charts"])
    figures = [chart["figure"] for slide in slides for chart in slide["charts"]]
    drawn = {(f["layout"]["datarevision"], json.dumps(f["data"])) for f in figures}
    assert len(dict(drawn)) == len(drawn) > 1  # or Plotly would keep the last slide's labels


def test_the_turning_figure_is_one_that_plotly_accepts():
    lesson = LESSONS["turn"]
    figure = lesson.slide(results(lesson), SIZE).charts[0].figure
    [frame] = go.Figure(figure | {"frames": figure["frames"][45:46]}).frames
    assert frame.data[0].y == pytest.approx((0.5, 0))
