import warnings

import pytest
from sklearn.neural_network import MLPClassifier

from tasksim._base._solver_warnings import solver_warnings_hidden


def test_only_expected_warnings_are_hidden_even_if_the_filters_are_lost():
    def fit_and_warn():
        with solver_warnings_hidden():
            warnings.resetwarnings()
            MLPClassifier(solver="lbfgs", max_iter=1, random_state=0).fit([[0], [1]], [0, 1])
            warnings.warn("something else", UserWarning, stacklevel=1)

    with pytest.warns(UserWarning, match="something else") as shown:
        fit_and_warn()
    assert len(shown) == 1
