"""Which numeric labels are numbers to predict."""

import numpy as np
import pandas as pd
import pytest

from tasksim import read_table
from tasksim.data import outcome_choices


@pytest.mark.parametrize(
    ("draw", "outcome"),
    [
        (lambda rng: rng.poisson(3, 900), "number"),
        (lambda rng: rng.negative_binomial(1, 0.15, 900), "number"),
        (lambda rng: rng.binomial(6, 0.4, 900), "class"),
        (lambda rng: rng.integers(26, size=900), "class"),
    ],
)
def test_counts_are_numbers_and_grades_and_codes_are_classes(draw, outcome):
    table = read_table(pd.DataFrame({"x": range(900), "y": draw(np.random.default_rng(0))}))
    assert outcome_choices([table], "y")[0] == outcome
