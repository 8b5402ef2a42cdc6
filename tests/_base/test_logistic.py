import numpy as np
import pytest
from scipy.special import expit

from tasksim._base._logistic import logistic


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("penalty", [0.1, 4.0])
def test_the_penalty_balances_the_gradient_of_the_loss(penalty):
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X[:, 0] > 0
    model = logistic(penalty, tol=1e-10).fit(X, y)
    pull = X.T @ (y - expit(model.decision_function(X)))
    assert pull == pytest.approx(penalty * model.coef_[0], abs=1e-4)
