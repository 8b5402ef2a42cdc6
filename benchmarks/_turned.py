"""Pairs of tasks whose similarity is known, made from the real tables of several sites."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks._common import real_data
from tasksim import Task


@dataclass(frozen=True, eq=False)
class Table:
    """A table with its sites mixed and its repeated rows removed."""

    name: str
    X: pd.DataFrame
    y: np.ndarray

    @classmethod
    def read(cls, name: str) -> Table:
        frame = pd.read_csv(real_data() / "sites" / f"{name}.csv").drop(columns="site")
        # Keeping one row of each input, whatever its label, leaves the rule as it was.
        frame = frame.sample(frac=1, random_state=0)
        frame = frame[~frame.drop(columns="label").duplicated()]
        return cls(name, frame.drop(columns="label"), frame["label"].to_numpy())

    @property
    def numeric(self) -> bool:
        return self.name.startswith("numeric")

    @property
    def can_turn(self) -> bool:
        return self.numeric or len(set(self.y)) == 2

    def task(self, rows: np.ndarray, y: np.ndarray, name: str) -> Task:
        return Task(self.X.iloc[rows], y, name, outcome="number" if self.numeric else "class")

    def parts(self, sizes: list[int], rng: np.random.Generator) -> list[np.ndarray]:
        """Return disjoint random rows, in these proportions if the table is too small."""
        ends = np.cumsum(sizes)
        ends = ends * min(len(self.y), ends[-1]) // ends[-1]
        return np.split(rng.permutation(len(self.y)), ends)[:-1]

    def shifted_parts(self, sizes: list[int], rng: np.random.Generator) -> list[np.ndarray]:
        """Return two parts, the first of which favours high or low values of a random column."""
        numbers = self.X.select_dtypes("number")
        column = numbers[rng.choice(numbers.columns[numbers.nunique() > 5])]
        tilt = rng.choice([-3, 3]) * column.rank(pct=True).fillna(0.5).to_numpy()
        first, second = self.parts(sizes, rng)
        rest = np.setdiff1d(np.arange(len(self.y)), second)
        chances = np.exp(tilt[rest]) / np.exp(tilt[rest]).sum()
        return [rng.choice(rest, len(first), replace=False, p=chances), second]

    @cached_property
    def _rules(self) -> tuple[np.ndarray, np.ndarray, float, float]:
        """Boosting's centred score a, an uncorrelated b of the same size, the mean, the noise."""
        X = pd.get_dummies(self.X).astype(float)
        X = X.fillna(X.median())
        X = ((X - X.mean()) / X.std()).fillna(0).to_numpy()
        kind = HistGradientBoostingRegressor if self.numeric else HistGradientBoostingClassifier
        model = kind(max_iter=60, max_depth=3, random_state=0).fit(X, self.y)
        score = model.predict if self.numeric else model.decision_function
        a, b = score(X), score(X[:, np.random.default_rng(0).permutation(X.shape[1])])
        mean, noise = a.mean(), np.std(self.y - a) if self.numeric else 0.0
        a, b = a - mean, b - b.mean()
        b -= a * (a @ b) / (a @ a)
        return a, b * a.std() / b.std(), mean, noise

    def rule(self, degrees: float) -> np.ndarray:
        """Return each row's probability or mean under the rule turned by this angle."""
        a, b, mean, _ = self._rules
        score = mean + a * np.cos(np.radians(degrees)) + b * np.sin(np.radians(degrees))
        return score if self.numeric else expit(score)

    def turned(self, rows: np.ndarray, degrees: float, name: str, rng: np.random.Generator) -> Task:
        rule = self.rule(degrees)[rows]
        y = rng.normal(rule, self._rules[3]) if self.numeric else rng.random(len(rows)) < rule
        return self.task(rows, y, name)
