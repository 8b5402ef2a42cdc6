"""Pairs of tables from one population, with a known change planted in the target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

import tasksim
from benchmarks._common import real_data

#: A planted region holds about this share of the rows.
REGION = 0.2


@dataclass(frozen=True)
class Problem:
    """Two tasks. ``column`` is the one that was shifted, and ``region`` marks changed rows."""

    target: tasksim.Task
    source: tasksim.Task
    column: str | None = None
    region: np.ndarray | None = None


def site_tables(*, numeric: bool) -> dict[str, pd.DataFrame]:
    """Return the sites files of one kind of outcome, each with its sites pooled."""
    paths = sorted((real_data() / "sites").glob("*.csv"))
    return {
        path.stem: pd.read_csv(path).drop(columns="site")
        for path in paths
        if path.stem.startswith("numeric_") == numeric
    }


def letters() -> dict[str, pd.DataFrame]:
    """Return a table of 26 classes."""
    path = real_data() / "letter_recognition" / "letter-recognition.data"
    return {"letters": pd.read_csv(path, names=["label", *(f"x{k}" for k in range(16))])}


@dataclass
class Planter:
    """Draws a source and a target with no row in common, and plants one change."""

    table: pd.DataFrame
    sizes: tuple[int, int]
    outcome: str
    rng: np.random.Generator

    def unchanged(self) -> Problem:
        return self._problem(*self._draw())

    def shifted_inputs(self) -> Problem:
        """Make rows above one column's median four times as likely."""
        column = self._column(lambda values: (values > values.median()).mean() > 0.25)
        above = self.table[column] > self.table[column].median()
        return self._problem(*self._draw(np.where(above, 4.0, 1.0)), column)

    def parted_inputs(self) -> Problem:
        """Deal rows to the tables by several columns at once, so that they only partly overlap."""
        ranks = self.table.drop(columns="label").select_dtypes("number").rank().fillna(0)
        chosen = stats.zscore(ranks.sample(min(3, ranks.shape[1]), axis=1, random_state=self.rng))
        score = stats.zscore(np.sum(chosen, axis=1) + np.prod(chosen, axis=1) / 2)
        in_target = self.rng.random(len(score)) < special.expit(2.5 * score - 0.5)
        parts = (
            self.table[rows].sample(frac=1, random_state=self.rng)
            for rows in (in_target, ~in_target)
        )
        return self._problem(*(part[:size] for part, size in zip(parts, self.sizes, strict=True)))

    def shifted_shares(self) -> Problem:
        """Make one class three times as likely; or raise a number and widen its spread."""
        if self.outcome == "number":
            target, source = self._draw()
            target["label"] = 1.3 * target["label"] + 0.5 * self.table["label"].std()
            return self._problem(target, source)
        chosen = self.table["label"] == self.rng.choice(self.table["label"].unique())
        return self._problem(*self._draw(np.where(chosen, 3.0, 1.0)))

    def changed_rule(self, columns: int = 1) -> Problem:
        """Swap the labels, or raise a number by its standard deviation, in a fifth of the rows."""
        share = REGION ** (1 / columns)
        target, source = self._draw()
        region, used = np.ones(len(target), dtype=bool), []
        for _ in range(columns):
            column = self._column(
                lambda v: (
                    v.name not in used and abs((v > v.quantile(1 - share)).mean() - share) < 0.1
                )
            )
            region &= (target[column] > self.table[column].quantile(1 - share)).to_numpy()
            used.append(column)
        if self.outcome == "number":
            changed = target["label"] + self.table["label"].std()
        else:
            classes = self.rng.permutation(self.table["label"].unique())
            changed = target["label"].map(dict(zip(classes, np.roll(classes, 1), strict=True)))
        target["label"] = np.where(region, changed, target["label"])
        return self._problem(target, source, region=region)

    def inverted(self) -> Problem:
        """Swap two classes everywhere."""
        target, source = self._draw()
        first, second = self.table["label"].value_counts().index[:2]
        target["label"] = target["label"].replace({first: second, second: first})
        return self._problem(target, source)

    def _column(self, suits: Callable[[pd.Series], bool]) -> str:
        numbers = self.table.drop(columns="label").select_dtypes("number")
        suitable = [name for name, values in numbers.items() if suits(values)]
        if not suitable:
            raise LookupError("No column of this table suits the case.")
        return str(self.rng.choice(suitable))

    def _draw(self, weights: np.ndarray | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Draw the source evenly, and keep other rows for the target in proportion to weight.

        A table that is too small for both sizes gives the source at most half of its rows.
        """
        order = self.rng.permutation(len(self.table))
        source, rest = np.split(order, [min(self.sizes[1], len(order) // 2)])
        if weights is not None:
            rest = rest[self.rng.random(len(rest)) * weights.max() < weights[rest]]
        return self.table.iloc[rest[: self.sizes[0]]].copy(), self.table.iloc[source]

    def _problem(self, target, source, column=None, region=None) -> Problem:
        tasks = (
            tasksim.Task(frame.drop(columns="label"), frame["label"], name, outcome=self.outcome)
            for name, frame in (("target", target), ("source", source))
        )
        return Problem(*tasks, column, region)
