import numpy as np
import pandas as pd
import pytest
from plotly.colors import sample_colorscale, unlabel_rgb

from tasksim.plots import heatmap


def luminance(colour):
    """Relative luminance, as WCAG 2 defines it."""
    channels = np.array(unlabel_rgb(colour)) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("least", [-1.5, 0])
def test_every_value_can_be_read_on_its_colour(least):
    values = np.linspace(least, 1, 100).reshape(10, 10)
    colours, black, _ = heatmap(pd.DataFrame(values)).data
    places = ((values - colours.zmin) / (colours.zmax - colours.zmin)).clip(0, 1).ravel()
    scale = [list(stop) for stop in colours.colorscale]
    light = np.array([luminance(each) for each in sample_colorscale(scale, places.tolist())]) + 0.05
    contrast = np.where(np.char.strip(np.ravel(black.text)) != "", light / 0.05, 1.05 / light)
    assert contrast.min() > 4


def test_both_inks_are_fitted_to_the_same_length_of_text():
    _, black, white = heatmap(pd.DataFrame([[1, -0.3], [-0.3, 1]]), signed=True).data
    assert max(map(len, np.ravel(black.text))) == max(map(len, np.ravel(white.text))) == 5
