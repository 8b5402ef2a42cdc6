"""Remembering is not learning: the same people, rows in order of time, and false alarms."""

from __future__ import annotations

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import tasksim
from benchmarks._common import real_data, report, time_pair
from tasksim._tasks import Holdout, Outcome, prepare

NEW_ROWS = 1000


@dataclass(frozen=True)
class Case:
    """Tables with a ``label``, and a ``key`` that is hidden from tasksim. ``new`` is the truth."""

    target: pd.DataFrame
    source: pd.DataFrame
    new: pd.DataFrame


def _table(X: np.ndarray, y: np.ndarray, key: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(key=key, label=y)


def same_people(rng: np.random.Generator) -> Case:
    """Eighty people in both files, with six measurements in common and another mark in each."""
    X, y = rng.normal(50, 12, (80 + NEW_ROWS, 6)).round(1), rng.integers(2, size=80 + NEW_ROWS)
    one, other = (
        _table(np.c_[X, rng.integers(21, size=len(X))], y, np.arange(len(X))) for _ in range(2)
    )
    return Case(one[:80], other[:80], one[80:])


def pupils(rng: np.random.Generator) -> Case:
    """Two subjects' files share 180 of 200 pupils, and differ in 5 of 30 coarse columns."""
    size, levels = 320 + NEW_ROWS, rng.choice([2, 2, 3, 4, 5], 30)
    traits = rng.normal(size=(size, 3)) @ rng.normal(0, 0.35, (3, 30))
    answers = [(traits + rng.normal(size=traits.shape)) * levels / 4 + levels / 2 for _ in range(2)]
    first, second = (np.clip(each.astype(int), 0, levels - 1) for each in answers)
    second[:, 5:] = first[:, 5:]
    y = rng.integers(2, size=size)
    one, other = (_table(X, y, np.arange(size)) for X in (first, second))
    return Case(one[:200], other[20:320], one[320:])


def visits(rng: np.random.Generator, noise: float) -> Case:
    """Thirty patients with eight visits each; the source has further visits of theirs."""
    X, y = rng.normal(size=(30 + NEW_ROWS, 8)), rng.integers(2, size=30 + NEW_ROWS)
    y[:30] = rng.permutation(30) % 2

    def seen(who: np.ndarray) -> pd.DataFrame:
        return _table(X[who] + rng.normal(0, noise, (len(who), 8)), y[who], who)

    patients = np.arange(30)
    return Case(seen(patients.repeat(8)), seen(patients.repeat(4)), seen(np.arange(30, len(X))))


def parkinsons(rng: np.random.Generator) -> Case:
    """Recordings of 14 patients in each of the target, the source and the new rows."""
    rows = pd.read_csv(real_data() / "parkinsons" / "parkinsons.csv").sample(900, random_state=rng)
    severity = rows.pop("total_UPDRS")
    rows = rows.assign(label=severity > severity.median()).rename(columns={"subject": "key"})
    part = rng.permutation(42)[rows["key"] - 1] % 3
    return Case(rows[part == 0], rows[part == 1], rows[part == 2])


def time_ordered(rng: np.random.Generator, *, dated: bool = False) -> Case:
    """Columns wander, and the label changes in spells that have nothing to do with them."""
    X, days = rng.normal(size=(1200, 5)).cumsum(axis=0), np.arange(1200)
    rows = _table(X, rng.integers(2, size=80).repeat(15), days)
    if not dated:
        return Case(rows[:600:2], rows[1:600:2], rows[600:])
    rows["date"] = pd.date_range("2022", periods=len(rows))
    return Case(rows[:600:2].sample(frac=1, random_state=rng), rows[1:600:2], rows[600:])


def weather(rng: np.random.Generator) -> Case:
    """Rain in two cities, with the dates of their daily rows. The last third is the future."""
    rows = pd.read_csv(real_data() / "sites" / "rain.csv")
    cities = [rows[rows["site"] == name] for name in rng.permutation(rows["site"].unique())[:2]]
    days = pd.date_range("2016", periods=len(cities[0]))
    target, source = (city.drop(columns="site").assign(date=days, key=days) for city in cities)
    return Case(target[:480], source[:480], target[480:])


def jobs(rng: np.random.Generator) -> Case:
    """Computing jobs in the order of the published file. The last third is the future."""
    rows = pd.read_csv(real_data() / "sites" / "jobs.csv").assign(key=lambda rows: rows.index)
    own = rows.pop("site") == rng.choice(["J", "M", "N", "O"])
    past = rows["key"] < rows["key"][own].quantile(2 / 3)
    return Case(rows[own & past], rows[~own & past][::3], rows[own & ~past])


#: Each case, and whether its labels are random.
CASES: dict[str, tuple[Callable[[np.random.Generator], Case], bool]] = {
    "Same people": (same_people, True),
    "Shared pupils": (pupils, True),
    "Visits": (partial(visits, noise=0.1), True),
    "Noisy visits": (partial(visits, noise=0.3), True),
    "Noisier visits": (partial(visits, noise=0.5), True),
    "Parkinson's": (parkinsons, False),
    "Time order": (time_ordered, True),
    "Shuffled dates": (partial(time_ordered, dated=True), True),
    "Weather": (weather, False),
    "Jobs": (jobs, False),
}


def _run(case: Case, seed: int, **options: Any) -> tuple[float, float, bool]:
    """Return the stated error, the true one, and whether the source is said to help."""
    warnings.simplefilter("ignore", tasksim.NewRowsWarning)  # later rows do lie elsewhere
    files = {"target": case.target, "source": case.source}
    target, source = tasksim.read_tasks(files, "label", **options)
    result = tasksim.compare(target, [source], seed=seed)
    score = balanced_accuracy_score if result.balanced else accuracy_score
    true = 1 - score(case.new["label"], result.model().predict(case.new))
    return result.recommendation.error, true, result.recommendation.verdict == "helps"


def leaks(seeds: range) -> None:
    helped = []
    for name, (make, random) in CASES.items():
        cases = {seed: make(np.random.default_rng(seed)) for seed in seeds}
        runs = [_run(case, seed, drop="key") for seed, case in cases.items()]
        stated, true, helps = np.array(runs).T
        off = _run(cases[seeds[0]], seeds[0], drop="key", group="none", time="none")[0]
        print(
            f"{name}: stated {stated.mean():.0%}, true {true.mean():.0%}; "
            f"the first run states {off:.0%} with detection off"
        )
        report(f"{name}: mean miss", abs(np.mean(true - stated)), at_most=0.1)
        helped += helps.tolist() * random
    report('Random labels: share of runs that say "helps"', float(np.mean(helped)), at_most=0.1)


def _sites() -> Iterator[tuple[pd.DataFrame, Outcome]]:
    """Yield the rows of each site of each table, in the published order, and the kind of label."""
    for path in sorted((real_data() / "sites").glob("*.csv")):
        for _, rows in pd.read_csv(path).groupby("site"):
            if rows["label"].nunique() > 1:
                yield rows.drop(columns="site"), "number" if "numeric" in path.stem else "class"


def _folds(task: tasksim.Task) -> Holdout:
    return prepare([task], seed=0).holdout(0)


def _is_changed(task: tasksim.Task) -> bool:
    """Return whether a task's folds are other than with detection off."""
    ordinary = tasksim.Task(task.X, task.y, groups="none", times="none", outcome=task.outcome)
    found, usual = _folds(task), _folds(ordinary)
    return found.times is not None or not np.array_equal(found.groups, usual.groups)


def false_alarms(seeds: range) -> None:
    rng, changed = np.random.default_rng(seeds[0]), defaultdict(list)
    for rows, outcome in _sites():
        drawn = rows.sample(min(len(rows), 400), random_state=rng)
        days = pd.to_datetime(rng.integers(19_000, 20_000, len(drawn)), unit="D")
        forms = {
            "as published": rows,
            "60 random rows": drawn[:60],
            "400 random rows with a random date": drawn.assign(date=days),
            "sorted by the label": drawn.sort_values("label"),
            "sorted by a column": drawn.sort_values(rng.choice(rows.columns[1:])),
        }
        for form, table in forms.items():
            task = tasksim.Task(table.drop(columns="label"), table["label"], outcome=outcome)
            changed[form].append(_is_changed(task))
    for form, shares in changed.items():
        report(f"{len(shares)} sites, {form}: folds changed", float(np.mean(shares)), at_most=0.05)


def speed(seeds: range) -> None:
    for rows in (2500, 20_000):
        X = np.random.default_rng(seeds[0]).normal(size=(rows, 12)).round(2)
        task = tasksim.Task(X, X[:, 0] > X[:, 1] * X[:, 2])
        forest = RandomForestClassifier(min_samples_leaf=5, random_state=0)
        search = partial(_folds, task)
        ours, theirs = time_pair(search, partial(forest.fit, X, task.y), repeats=1)
        report(
            f"Encoding and looking for groups in {rows:,} rows, over one forest's fit",
            ours / theirs,
        )


def main() -> None:
    parts = {"leaks": leaks, "false-alarms": false_alarms, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=10, help="problems of each kind")
    args = parser.parse_args()
    for name, part in parts.items():
        if args.only in (None, name):
            part(range(args.seed, args.seed + args.seeds))


if __name__ == "__main__":
    main()
