"""Pairs of tables from one population, with a known change planted in the target."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.linear_model import Ridge

import tasksim
from benchmarks._common import real_data
from tasksim._base import logistic

#: A planted region holds about this share of the rows.
REGION = 0.2
#: A strong effect has this standard deviation, in log odds or over that of a number's noise.
STRONG = 1.0


@dataclass(frozen=True)
class Problem:
    """Two tasks. ``column`` is the one that was changed, and ``region`` marks changed rows."""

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


def linear_effects(table: pd.DataFrame, outcome: str) -> tuple[pd.DataFrame, float, float]:
    """Fit a linear rule. Return each column's term in each row, the intercept and the noise.

    For classes, the rule gives the log odds of the commonest.
    """
    parts = {
        name: pd.get_dummies(values.to_frame(), dtype=float)
        for name, values in table.drop(columns="label").items()
    }
    X = pd.concat(parts, axis=1)
    X = ((X - X.mean()) / X.std()).fillna(0).clip(-4, 4)
    if outcome == "number":
        model = Ridge(len(X) / 100).fit(X.to_numpy(), table["label"])
        noise = float(np.std(table["label"] - model.predict(X.to_numpy())))
    else:
        commonest = table["label"] == table["label"].mode()[0]
        model, noise = logistic(len(X) / 500).fit(X.to_numpy(), commonest), 1.0
    terms = X * model.coef_.ravel()
    effects = pd.DataFrame({name: terms[name].sum(axis=1) for name in parts})
    return effects, float(np.ravel(model.intercept_)[0]), noise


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

    def changed_effect(self, factor: float) -> Problem:
        """Draw outcomes from a linear rule, and multiply one strong effect in the target.

        The rule is fitted to the whole table. The column is one of the two that matter most, and
        its effect is raised, if need be, to a standard deviation of ``STRONG``.
        """
        effects, intercept, noise = linear_effects(self.table, self.outcome)
        column = str(self.rng.choice(effects.std().nlargest(2).index))
        effects[column] *= max(1, STRONG * noise / effects[column].std())
        target, source = self._draw()
        for frame, own in ((target, factor), (source, 1)):
            rule = (intercept + effects.sum(axis=1) + (own - 1) * effects[column])[frame.index]
            if self.outcome == "number":
                frame["label"] = rule + self.rng.normal(0, noise, len(frame))
            else:
                frame["label"] = rule + self.rng.logistic(0, noise, len(frame)) > 0
        return self._problem(target, source, column)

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
