"""What :func:`tasksim.differences` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tasksim._base import Booleans, Result
from tasksim._columns import Encoder, with_gaps
from tasksim._differences._conditions import Region, inside
from tasksim._differences._labels import LabelChange
from tasksim._differences._rows import rounded
from tasksim._differences._score_tests import LEVEL
from tasksim._tasks import Outcome


@dataclass(frozen=True)
class Finding:
    """The answer to one of the three questions of :func:`tasksim.differences`.

    Attributes
    ----------
    sentence : str
        The answer in words, or why there is none.
    p_value : float or None
        The chance of evidence this strong if there were no difference, allowing for all the
        columns and regions that were tried. None if the question could not be tested.
    size : float or None
        How large the difference is; :class:`Differences` defines it for each question.
    detectable : float or None
        The smallest difference that would be found four times in five. It is a difference of
        shares, or for a numeric outcome a number of standard deviations.

    Examples
    --------
    >>> Finding("The class shares differ.", p_value=0.001, size=0.2).differs
    True
    """

    sentence: str
    p_value: float | None = None
    size: float | None = None
    detectable: float | None = None

    @property
    def tested(self) -> bool:
        """Whether the tables allowed a test."""
        return self.p_value is not None

    @property
    def differs(self) -> bool:
        """Whether a difference was found, which is when the p-value is below 0.02."""
        return self.p_value is not None and bool(self.p_value < LEVEL)

    @property
    def verdict(self) -> str:
        """One of "different", "no difference found" and "not tested"."""
        if not self.tested:
            return "not tested"
        return "different" if self.differs else "no difference found"


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Result):
    """How a target differs from a source.

    Attributes
    ----------
    target, source : str
        The tasks' names.
    target_rows, source_rows : int
        The rows that were compared.
    outcome : {"class", "number"}
        The kind of outcome.
    headline : str
        What differs most, in a sentence or two.
    brief : str
        The same in a few words about the source, or "" if nothing was found.
    inputs : Finding
        Whether the inputs differ. Its size runs from 0 to 1, where the tables can be told apart
        without fail: 2 AUC − 1 of a held-out classifier, or a column's ``shift`` if greater.
    shares : Finding
        Whether the class shares differ. Its size is the share of rows that would have to change
        class. For a numeric outcome it compares level and spread, in standard deviations.
    rule : Finding
        Whether the rule differs where both have rows, beyond a change of shares or of level and
        scale. Its size is the mean distance between the rules' class probabilities, or between
        their means in standard deviations. It errs on the low side.
    columns : DataFrame
        A row for each column, the most shifted first. ``condition`` is the one on that column
        which most tells the tables apart, ``target_share`` and ``source_share`` are the rows that
        meet it, and ``shift`` is their difference. There are also ``p_value``, ``differs``, the
        target's ``direction`` and a ``sentence``.
    outside : float
        The share of the target that lies where the source has no rows. Like data give about 0.
    outcomes : DataFrame
        Each class's share of the ``target`` and the ``source``, and where the tables overlap
        enough the share ``expected`` from the source's rule on the target's inputs. For a numeric
        outcome, its mean, standard deviation and quantiles. Empty without labels.
    explained : float or None
        The part of a difference in shares or level that the inputs explain, from 0 to 1.
    effects : DataFrame
        A row for each column on which the rules were compared, the most changed effect first.
        ``target`` and ``source`` are the effects of going from the value ``start`` to ``end``, in
        log odds of the ``class`` or in the outcome's units. ``change`` is their difference, with
        a 90% interval from ``change_low`` to ``change_high``. ``p_value`` and ``differs`` allow
        for the number of columns. The ``verdict`` is "different", "no difference found", or
        "uncertain" if another column would explain the change as well. There are also a
        ``direction``, such as "reversed" or "weaker", and a ``sentence``. Text has no row.
    curves : dict of str to DataFrame
        For each of those columns, the mean outcome in the ``target`` and the ``source`` at each
        of its values, with 90% bands such as ``target_low`` and ``target_high``.
    regions : DataFrame
        Where the rule differs: ``conditions``; ``target_rows`` and ``source_rows``;
        ``target_mix`` and ``source_mix``, each a dictionary of class shares, or ``target_mean``
        and ``source_mean``; ``target_fit`` and ``source_fit``, the accuracy or correlation there
        of the larger table's rule; the ``p_value`` on the confirming half; and a ``sentence``.
    labels : tuple of LabelChange
        Labels that seem swapped, renamed, merged or split, or that only one table has.
    left_out : dict of str to str
        The columns that were not compared, and why: "absent" from one table, "empty", "constant",
        "id" or "text".
    warnings : tuple of str
        What looks like a fault in the data, to be shown beside the headline.
    further_warnings : tuple of str
        Those of the warnings that the headline does not give.
    notes : tuple of str
        Everything else that a reader should know.

    Notes
    -----
    ``plot(kind)`` draws ``"effects"``, ``"regions"``, ``"columns"`` or ``"shares"``, and by
    default all of ``figures`` in one. ``plot(column=...)`` draws the effect of any column.

    Examples
    --------
    >>> from tasksim import differences, distributions as d
    >>> found = differences(d.xor().sample(400, seed=1), d.rotated_xor().sample(400, seed=2))
    >>> found.to_frame()["differs"].to_dict()
    {'inputs': False, 'shares': False, 'rule': True}
    """

    _figure = "differences_figure"

    target: str
    source: str
    target_rows: int
    source_rows: int
    outcome: Outcome
    headline: str
    brief: str
    inputs: Finding
    shares: Finding
    rule: Finding
    columns: pd.DataFrame
    outside: float
    outcomes: pd.DataFrame
    explained: float | None
    effects: pd.DataFrame
    curves: dict[str, pd.DataFrame]
    regions: pd.DataFrame
    labels: tuple[LabelChange, ...]
    left_out: dict[str, str]
    warnings: tuple[str, ...]
    further_warnings: tuple[str, ...]
    notes: tuple[str, ...]
    _figures: tuple[str, ...]
    _encoder: Encoder
    _decimals: dict[int, int]
    _regions: tuple[Region, ...]

    def __repr__(self) -> str:
        return f"Differences({self.headline!r})"

    @property
    def findings(self) -> dict[str, Finding]:
        """The three answers, under the names "inputs", "shares" and "rule"."""
        return {"inputs": self.inputs, "shares": self.shares, "rule": self.rule}

    @property
    def figures(self) -> list[str]:
        """The kinds of figure that are worth drawing, the most telling first."""
        return list(self._figures)

    def in_regions(self, X: ArrayLike | pd.DataFrame) -> Booleans:
        """Say which rows lie in a region where the rule differs.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            Rows of either task, or new rows with the same columns.

        Returns
        -------
        ndarray of bool
            One value a row; all False if there are no regions.
        """
        encoded = rounded(self._encoder.transform(X), self._decimals)
        values = with_gaps(encoded, self._encoder.features)
        found = np.zeros(len(values), dtype=bool)
        for region in self._regions:
            found |= inside(region, values)
        return found

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each question: differs, p_value, size, detectable and sentence."""
        frame = pd.DataFrame([_plain(finding) for finding in self.findings.values()])
        frame = frame.astype(dict.fromkeys(["p_value", "size", "detectable"], "Float64"))
        return frame.set_axis(pd.Index(list(self.findings), name="question"))

    def _fields(self) -> dict[str, Any]:
        simple = ("target", "source", "target_rows", "source_rows", "outcome", "headline", "brief")
        tables = ("columns", "outcomes", "effects", "regions")
        return {
            **{name: getattr(self, name) for name in simple},
            **{name: _plain(finding) for name, finding in self.findings.items()},
            "outside": self.outside,
            "explained": self.explained,
            **{name: getattr(self, name).reset_index().to_dict("records") for name in tables},
            "labels": [asdict(change) for change in self.labels],
            "left_out": self.left_out,
            "warnings": self.warnings,
        }

    def _summary(self) -> str:
        return " ".join([self.headline, *self.further_warnings])


def _plain(finding: Finding) -> dict[str, Any]:
    names = ("differs", "p_value", "size", "detectable", "sentence")
    return {name: getattr(finding, name) for name in names}
