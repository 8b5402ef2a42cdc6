"""The pictures are read back as geometry and compared with what they should show."""

import base64
import io
from functools import reduce

import numpy as np
import plotly.graph_objects as go
import pytest
import shapely
from PIL import Image

import tasksim
from tasksim import distributions as d
from tasksim import rules
from tasksim.plots import _partitions as plots
from tasksim.plots._panels import Dots, Paths, grid_points, trace_borders
from tasksim.plots._partitions import thumbnail
from tasksim.plots._theme import CLASS_COLOURS, class_colour, translucent

SQUARE = (-1, -1, 1, 1)


def filled(panel, slot):
    """Return the region that a panel fills with a class's colour."""
    colour = translucent(class_colour(slot), 1).rpartition(",")[0]
    [layer] = [
        x for x in panel.layers if isinstance(x, Paths) and (x.fill or "").startswith(colour)
    ]
    return reduce(shapely.symmetric_difference, map(shapely.Polygon, layer.parts))


def overlay(target, source):
    return plots.overlay_panel("", target, source, tasksim.exact_similarity(target, source))


def test_won_cells_are_coloured_and_only_tied_cells_are_hatched():
    target, source = d.rotated_xor(), d.finer_xor()
    panel = overlay(target, source)
    for label in (0, 1):
        region = shapely.MultiPolygon(shapely.get_parts(filled(panel, label)))
        assert region.area == pytest.approx(0.25)
        inside = shapely.get_coordinates(region.representative_point()) * 2 - 1
        assert target.bayes_label(inside) == label
    middles = np.array([stroke.mean(axis=0) for stroke in panel.layers[3].parts])
    across, up = np.floor(middles * 4).T
    on_a_diagonal = (across == up) | (across + up == 3)
    assert on_a_diagonal.all()
    assert len({*zip(across, up, strict=True)}) == 8


def test_every_cell_can_be_clicked_however_small():
    source = d.wedges(3).shift(0.99, 0.99)
    panel = overlay(d.xor(), source)
    assert set(panel.numbers) == {cell.number for cell in source.cells() if cell.centre}


@pytest.mark.parametrize("rule", [rules.Tree(2), rules.Forest(None, 5)], ids=["boxes", "traced"])
def test_learned_cells_are_drawn_where_the_rule_put_them(rule):
    task = d.painted(["07", "00"]).sample(2000)
    panel = plots.learned_panel("", rule.fit(task.X, task.codes), task, SQUARE)
    assert filled(panel, 7).symmetric_difference(shapely.box(0.5, 0.5, 1, 1)).area < 0.01


def test_a_slanting_border_is_straightened():
    x, y = grid_points(100).T
    [border] = trace_borders((y > x / 2 + 0.2).reshape(100, 100).astype(int))
    assert len(border) == 2
    np.testing.assert_allclose(border[:, 1], border[:, 0] / 2 + 0.2, atol=0.011)


def test_a_large_sample_is_thinned_to_a_few_valid_shapes():
    panel = plots.true_panel("", d.quads(), d.quads().sample(10_000))
    assert sum(len(x.points) for x in panel.layers if isinstance(x, Dots)) == plots.MOST_DOTS
    figure = plots.partition_figure([panel, overlay(d.xor(), d.quads())])
    assert len(go.Figure(figure).layout.shapes) < 20


def test_a_thumbnail_is_the_right_way_up():
    address = thumbnail(d.painted(["2.", "01"]))
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGBA")
    assert bytes(image.getpixel((5, 5))[:3]).hex().upper() == CLASS_COLOURS[2][1:]
    assert image.getpixel((60, 5))[3] == 0
