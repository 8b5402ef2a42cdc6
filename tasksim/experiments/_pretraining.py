"""The result of Figure 2 or its miniature: records, their summary, and their file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tasksim._base import EXPORT_VERSION, InputError, Result, count
from tasksim.experiments._wording import ONE_REPLICATION

SOURCES = ("similar", "dissimilar")
METHODS = ("frozen", "fine-tuned")
#: As in the paper's figure.
_CONFIDENCE = 0.9
_KEYS = ["replication", "method", "rows", "source"]
_SHARES = ["ets", "ets_in_sample", "accuracy", "accuracy_alone"]


@dataclass(frozen=True, eq=False, repr=False)
class Pretraining(Result):
    """The result of :func:`figure2` and of :func:`figure2_miniature`.

    Attributes
    ----------
    records : DataFrame
        One row for each ``replication``, ``method`` (frozen or fine-tuned), number of target
        ``rows`` and ``source`` (similar or dissimilar). ``ets``, ``accuracy`` and
        ``accuracy_alone`` are measured on held-out rows, ``ets_in_sample`` on the training rows.
    settings : dict
        What the run was made with.

    Notes
    -----
    ``plot()`` draws ETS beside transfer efficiency for frozen networks. It takes
    ``method="fine-tuned"``, and one ``measure``: ets, ets_in_sample, accuracy or
    transfer_efficiency. ``to_dict()`` is what ``tasksim reproduce figure2 --json`` prints.

    Examples
    --------
    >>> from tasksim.experiments import figure2_miniature
    >>> figure2_miniature(replications=2, sizes=[10]).summary.index.names
    FrozenList(['method', 'rows', 'source'])
    """

    records: pd.DataFrame
    settings: Mapping[str, Any]

    _figure = "pretraining_figure"

    def __repr__(self) -> str:
        sizes = sorted(set(self.records["rows"].tolist()))
        return f"Pretraining(replications={self.replications}, rows={sizes})"

    @property
    def replications(self) -> int:
        """How many replications the records hold."""
        return int(self.records["replication"].nunique())

    @property
    def summary(self) -> pd.DataFrame:
        """Each measure's mean and 90% interval, by method, rows and source.

        ``transfer_efficiency`` is the mean error with the source over the mean error alone, so
        lower is better. One replication gives no interval.
        """
        table = _intervals(self._measures()).clip(lower=0)
        ratios = table.filter(like="transfer_efficiency")
        return table.drop(columns=ratios.columns).clip(upper=1).join(ratios)

    @property
    def lead(self) -> pd.DataFrame:
        """The similar source minus the dissimilar one, paired within replications."""
        return _intervals(self._differences())

    @property
    def choice(self) -> pd.DataFrame:
        """What choosing the source of greater held-out ETS achieves, by method and rows.

        ``right`` is the share of replications in which it is the more accurate source, with
        ties counting a half; ``gain`` is its accuracy over that of a source chosen by a coin.
        """
        return _intervals(self._choices()).drop(columns=["right_low", "right_high"])

    @property
    def overall(self) -> pd.DataFrame:
        """``choice`` and the ``lead`` in ETS and accuracy, over all numbers of rows, by method.

        ``benefit`` is the accuracy with the similar source minus that with no pre-training. Each
        replication is averaged first, since its sizes share their tasks.
        """
        table = self._differences()[["ets", "accuracy"]].join(self._choices())
        similar = self._measures().xs("similar", level="source")
        table["benefit"] = similar["accuracy"] - similar["accuracy_alone"]
        means = table.groupby(_KEYS[:2], sort=False).mean()
        return _intervals(means).drop(columns=["right_low", "right_high"])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the numbers."""
        return (ONE_REPLICATION,) if self.replications == 1 else ()

    def to_frame(self) -> pd.DataFrame:
        """Return ``summary``."""
        return self.summary

    def _summary(self) -> str:
        return f"Figure 2: means and 90% intervals over {count(self.replications, 'replication')}"

    def _fields(self) -> dict[str, Any]:
        return {
            "figure": "figure2",
            "settings": dict(self.settings),
            "replications": self.replications,
            "summary": self.summary.reset_index().to_dict("records"),
            "lead": self.lead.reset_index().to_dict("records"),
            "choice": self.choice.reset_index().to_dict("records"),
            "records": self.records.to_dict("records"),
        }

    def _measures(self) -> pd.DataFrame:
        table = self.records.set_index(_KEYS)[_SHARES]
        errors = pd.DataFrame({"with": 1 - table["accuracy"], "alone": 1 - table["accuracy_alone"]})
        means = errors.groupby(_KEYS[1:]).transform("mean")
        alone = means["alone"].where(means["alone"] > 0)
        ratio = means["with"] / alone
        # The delta method: these values have the ratio as their mean, and its standard error.
        spread = (errors["with"] - ratio * errors["alone"]) / alone
        return table.assign(transfer_efficiency=ratio + spread)

    def _choices(self) -> pd.DataFrame:
        lead = self._differences()
        margin = np.sign(lead["ets"]) * lead["accuracy"]
        return pd.DataFrame({"right": (1 + np.sign(margin)) / 2, "gain": margin / 2})

    def _differences(self) -> pd.DataFrame:
        table = self._measures().drop(columns="accuracy_alone")
        similar, dissimilar = (pd.DataFrame(table.xs(name, level="source")) for name in SOURCES)
        return similar - dissimilar


def _intervals(values: pd.DataFrame) -> pd.DataFrame:
    """Average over replications, with Student's interval as ``_low`` and ``_high`` columns."""
    keys = [str(name) for name in values.index.names[1:]]
    groups = values.groupby(keys, sort=False)
    mean = groups.mean()
    half = groups.sem() * special.stdtrit(groups.count() - 1, (1 + _CONFIDENCE) / 2)
    columns = {}
    for name in mean:
        columns[name] = mean[name]
        columns[f"{name}_low"] = mean[name] - half[name]
        columns[f"{name}_high"] = mean[name] + half[name]
    # Rows run from few to many; "frozen" and "similar" come first, against the alphabet.
    return pd.DataFrame(columns).sort_values(keys, ascending=[key == "rows" for key in keys])


def recorded_run() -> Pretraining:
    """Return the run on CIFAR-100 that ships with the package."""
    file = resources.files("tasksim.experiments") / "recorded" / "figure2.json"
    return parse_result(file.read_bytes(), file.name)


def parse_result(content: bytes, name: str) -> Pretraining:
    """Read a file that ``tasksim reproduce figure2`` wrote. Only its records are trusted."""

    def refuse(cause: str) -> InputError:
        return InputError(
            f"{name} is not a result of Figure 2: {cause}. Make one with "
            "'tasksim reproduce figure2 --data PATH --output NEW_FILE'."
        )

    try:
        stored = json.loads(content)
    except (ValueError, RecursionError):
        raise refuse("it is not JSON, or is cut short") from None
    if not isinstance(stored, dict) or stored.get("figure") != "figure2":
        raise refuse("it holds something else")
    if stored.get("format_version") != EXPORT_VERSION:
        raise refuse(f"its format_version is not {EXPORT_VERSION}; a newer tasksim may read it")
    rows, settings = stored.get("records"), stored.get("settings")
    if not isinstance(rows, list) or not rows or not isinstance(settings, dict):
        raise refuse("its records or settings are missing")
    for number, row in enumerate(rows, 1):
        if not _is_record(row):
            raise refuse(f"record {number} has a missing or impossible value")
    records = pd.DataFrame(rows, columns=[*_KEYS, *_SHARES])
    expected = len(SOURCES) * np.prod([records[key].nunique() for key in _KEYS[:3]])
    if len(records) != expected or records.duplicated(_KEYS).any():
        raise refuse("some records are missing or repeated")
    return Pretraining(records, settings)


def _is_record(row: object) -> bool:
    return (
        isinstance(row, dict)
        and row.get("source") in SOURCES
        and row.get("method") in METHODS
        and all(
            type(row.get(key)) is int and 0 <= row[key] < 10**9 for key in ("replication", "rows")
        )
        and all(type(row.get(key)) in (int, float) and 0 <= row[key] <= 1 for key in _SHARES)
    )
