"""Hide the warnings that scikit-learn gives for what we do on purpose."""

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


@dataclass(frozen=True)
class _ShowUnexpected:
    show: Any

    def __call__(self, message: Warning | str, *details: Any, **options: Any) -> None:
        if not _EXPECTED.match(str(message)):
            self.show(message, *details, **options)


@contextmanager
def solver_warnings_hidden() -> Iterator[None]:
    """Hide them while the block runs, in its worker threads too.

    A filter is not enough: scikit-learn rebuilds the process's filters for every tree, so a
    thread can find them empty.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _EXPECTED.pattern)
        if not isinstance(warnings.showwarning, _ShowUnexpected):
            warnings.showwarning = _ShowUnexpected(warnings.showwarning)
        yield
