"""A logistic regression whose penalty is spelt alike in every supported scikit-learn."""

from __future__ import annotations

from typing import Any

from sklearn.linear_model import LogisticRegression


def logistic(penalty: float, **options: Any) -> LogisticRegression:
    """Return an unfitted logistic regression with an L2 penalty of this strength."""
    model = LogisticRegression(**options)
    # scikit-learn 1.10 replaced C by its inverse, alpha.
    strength = {"alpha": penalty} if "alpha" in model.get_params() else {"C": 1 / penalty}
    model.set_params(**strength)
    return model
