import numpy as np
import pytest

from tasksim._columns import Feature
from tasksim.similarity import describe_box

FEATURES = [
    Feature("dose", "dose", "number"),
    Feature("site is York", "site", "level", "York"),
    Feature("site is Leeds", "site", "level", "Leeds"),
]
YES, NO = (0.5, np.inf), (-np.inf, 0.5)
SITES = {1: dict(enumerate("ABCD"))}


@pytest.mark.parametrize(
    ("box", "options", "words"),
    [
        ({0: (-np.inf, np.inf)}, {}, "all rows"),
        ({0: (1.00001, 1.00002)}, {}, "1.00001 < dose ≤ 1.00002"),
        ({0: (1.23456, np.inf)}, {}, "dose > 1.235"),
        ({0: (1.23456, np.inf)}, {"digits": 15}, "dose > 1.23456"),
        ({1: NO, 2: YES}, {}, "site is Leeds"),
        ({1: NO, 2: NO}, {}, "site is not York or Leeds"),
        ({1: (0.5, 2.5)}, {"value_names": SITES}, "site is B or C"),
        ({1: YES}, {"value_names": SITES}, "site is not A"),
        ({1: (-1, 9)}, {"value_names": SITES}, "all rows"),
        ({3: NO, 4: YES, 5: NO}, {"words": "xyz"}, "the text has y but not x or z"),
        ({3: NO, 0: NO}, {"words": "x"}, "dose ≤ 0.5 and the text has no x"),
    ],
)
def test_a_box_is_written_as_its_needed_conditions(box, options, words):
    assert describe_box(box, FEATURES, **options) == words
