"""Toy distributions in a link."""

import pytest

from tasksim import distributions as d
from tasksim.dashboard.toys._spec import DistributionField


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("xor", d.xor()),
        ("rxor", d.rotated_xor(45)),
        ("checkerboard~k_5", d.checkerboard(5)),
        ("stripes", d.stripes(4, classes=2)),
        ("wedges~classes_3", d.wedges(6, classes=3)),
        ("rings", d.rings(3)),
        ("spirals~turns_1.5", d.spirals(1.5)),
        ("moons", d.moons(0.2)),
        ("voronoi~seed_4", d.voronoi(12, classes=3, seed=4)),
        ("gaussian_xor", d.gaussian_xor(0.25)),
        ("painted~rows_01x2.", d.painted(["01", "2."])),
        ("blobs~blobs_-0.5x0x0.2x3", d.blobs([(-0.5, 0, 0.2, 3)])),
        ("fxor~noise_0.1~up_0.5", d.finer_xor().shift(0, 0.5).with_label_noise(0.1)),
        (
            "quads~rotate_-30~merge_0x3~order_2~priors_1x2x3",
            d.quads()
            .rotate(-30)
            .merge_classes([0, 3])
            .permute_classes([2, 0, 1])
            .with_priors([1, 2, 3]),
        ),
    ],
)
def test_version_1_links_keep_their_meaning(text, expected):
    assert DistributionField("xor").parse("target", text).build() == expected
