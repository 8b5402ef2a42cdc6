"""All that depends on scikit-learn's version, wording or internals.

tests/_base/test_sklearn.py fails when the library changes under any of it. The libraries are
imported inside the functions, because the command loads this module before it parses ``--help``.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

#: Solvers are stopped early, our notes already say when classes are many, and the last of these
#: is a side effect of fitting forests in several threads.
_EXPECTED = re.compile(
    "lbfgs failed to converge|The number of unique classes|Some inputs do not have OOB"
    r"|`sklearn\.utils\.parallel\.delayed` should be used"
)


def logistic(penalty: float, **options: Any) -> Any:
    """Return an unfitted logistic regression with an L2 penalty of this strength."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(**options)
    # scikit-learn 1.10 replaced C by its inverse, alpha.
    strength = {"alpha": penalty} if "alpha" in model.get_params() else {"C": 1 / penalty}
    model.set_params(**strength)
    return model


def clear_tree_padding(model: object) -> None:
    """If ``model`` is a fitted tree, zero the unused bytes of its nodes.

    A tree does not initialise them, so they can hold cells of the training rows, and a pickle
    would save those. Only the tree's pickled state reaches them.
    """
    import numpy as np
    from sklearn.tree import BaseDecisionTree

    if not isinstance(model, BaseDecisionTree) or not hasattr(model, "tree_"):
        return
    state = model.tree_.__getstate__()
    nodes = np.zeros(state["nodes"].shape, state["nodes"].dtype)
    for field in state["nodes"].dtype.names:
        nodes[field] = state["nodes"][field]
    model.tree_.__setstate__(state | {"nodes": nodes})


@dataclass(frozen=True)
class _ShowUnexpected:
    show: Any

    def __call__(self, message: Warning | str, *details: Any, **options: Any) -> None:
        if not _EXPECTED.match(str(message)):
            self.show(message, *details, **options)


@contextmanager
def solver_warnings_hidden() -> Iterator[None]:
    """Hide the warnings about what we do on purpose, in the block's worker threads too.

    A filter is not enough: scikit-learn rebuilds the process's filters for every tree, so a
    thread can find them empty.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _EXPECTED.pattern)
        if not isinstance(warnings.showwarning, _ShowUnexpected):
            warnings.showwarning = _ShowUnexpected(warnings.showwarning)
        yield
