import pickle
import warnings

import numpy as np
import pytest
from scipy.special import expit
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from tasksim._base import clear_tree_padding, logistic, solver_warnings_hidden


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("penalty", [0.1, 4.0])
def test_the_penalty_balances_the_gradient_of_the_loss(penalty):
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X[:, 0] > 0
    model = logistic(penalty, tol=1e-10).fit(X, y)
    pull = X.T @ (y - expit(model.decision_function(X)))
    assert pull == pytest.approx(penalty * model.coef_[0], abs=1e-4)


def test_only_expected_warnings_are_hidden_even_if_the_filters_are_lost():
    def fit_and_warn():
        with solver_warnings_hidden():
            warnings.resetwarnings()
            MLPClassifier(solver="lbfgs", max_iter=1, random_state=0).fit([[0], [1]], [0, 1])
            warnings.warn("something else", UserWarning, stacklevel=1)

    with pytest.warns(UserWarning, match="something else") as shown:
        fit_and_warn()
    assert len(shown) == 1


def test_what_lies_between_a_trees_fields_is_saved_until_it_is_cleared():
    X = np.random.default_rng(0).normal(size=(40, 2))
    model = DecisionTreeClassifier().fit(X, X[:, 0] * X[:, 1] > 0)
    state, before = model.tree_.__getstate__(), model.predict_proba(X)
    fields = state["nodes"].dtype
    nodes = np.frombuffer(bytearray(b"Z" * state["nodes"].nbytes), fields)
    for name in fields.names:
        nodes[name] = state["nodes"][name]
    model.tree_.__setstate__(state | {"nodes": nodes})
    # If this fails, trees have no padding left, and clear_tree_padding can go.
    assert b"ZZZZ" in pickle.dumps(model)
    clear_tree_padding(model)
    assert b"ZZZZ" not in pickle.dumps(model)
    assert np.array_equal(model.predict_proba(X), before)
