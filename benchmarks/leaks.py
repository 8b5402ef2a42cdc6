"""Remembering is not learning: the same people, rows in order of time, and false alarms."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import tasksim
from benchmarks._common import real_data, report, time_pair
from tasksim._tasks import prepare

NEW_ROWS = 1000


@dataclass(frozen=True)
class Case:
    """Tables with a ``label``, and a ``key`` that ``option`` would name. ``new`` is the truth."""

    target: pd.DataFrame
    source: pd.DataFrame
    new: pd.DataFrame
    option: str = "group"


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


def time_ordered(rng: np.random.Generator) -> Case:
    """Columns wander, and the label changes in spells that have nothing to do with them."""
    X, days = rng.normal(size=(1200, 5)).cumsum(axis=0), np.arange(1200)
    rows = _table(X, rng.integers(2, size=80).repeat(15), days)
    return Case(rows[:600:2], rows[1:600:2], rows[600:], "time")


#: Each case, and whether its labels are random.
CASES: dict[str, tuple[Callable[[np.random.Generator], Case], bool]] = {
    "Same people": (same_people, True),
    "Shared pupils": (pupils, True),
    "Visits": (partial(visits, noise=0.1), True),
    "Noisier visits": (partial(visits, noise=0.3), True),
    "Parkinson's": (parkinsons, False),
    "Time order": (time_ordered, True),
}


def _run(case: Case, named: bool, seed: int) -> tuple[float, float, bool, bool]:
    """Return the stated error, the true one, whether a warning stood, and whether it "helps"."""
    warnings.simplefilter("ignore", tasksim.NewRowsWarning)  # later rows do lie elsewhere
    options = {case.option: "key"} if named else {"drop": "key"}
    files = {"target": case.target, "source": case.source}
    target, source = tasksim.read_tasks(files, "label", **options)  # type: ignore[arg-type]
    result = tasksim.compare(target, [source], seed=seed)
    score = balanced_accuracy_score if result.balanced else accuracy_score
    true = 1 - score(case.new["label"], result.model().predict(case.new))
    found = result.recommendation
    return found.error, true, bool(result.warnings), found.verdict == "helps"


def leaks(seeds: range) -> None:
    helped = []
    for name, (make, random) in CASES.items():
        for named in (False, True):
            runs = [_run(make(np.random.default_rng(seed)), named, seed) for seed in seeds]
            stated, true, warned, helps = np.array(runs).T
            title = f"{name}, {'with' if named else 'without'} the option"
            print(f"{title}: stated {stated.mean():.0%}, true {true.mean():.0%}")
            report(f"{title}: share of runs with a warning", warned.mean())
            if len(misses := (true - stated)[warned == 0]):
                report(f"{title}: mean miss with no warning", abs(misses.mean()), at_most=0.1)
            helped += helps.tolist() * random
    report('Random labels: share of runs that say "helps"', float(np.mean(helped)), at_most=0.1)


def _sites(seeds: range, rows: int) -> Iterator[list[tasksim.Task]]:
    """Draw a target of ``rows`` random rows, and sources of up to 500, from each table."""
    for path in sorted((real_data() / "sites").glob("*.csv")):
        numeric = path.stem.startswith("numeric")
        sites = tasksim.read_tasks(path, "label", by="site", outcome="number" if numeric else None)
        for seed in seeds:
            rng = np.random.default_rng(seed)
            target, *sources = (sites[k] for k in rng.permutation(len(sites)).tolist())
            sized = [(target, rows), *((source, 500) for source in sources)]
            yield [task.take(rng.permutation(len(task))[:most]) for task, most in sized]


def _warned(tasks: list[tasksim.Task]) -> bool:
    """Look for leaks as ``compare`` does: in the target alone, and beside each source."""
    prepared = prepare(tasks, seed=0)
    teams = [[0], *([0, k] for k in range(1, len(tasks)))]
    return any(prepared.select(*team).groups.warnings for team in teams)


def false_alarms(seeds: range) -> None:
    for rows in (60, 400):
        share = float(np.mean([_warned(tasks) for tasks in _sites(seeds, rows)]))
        report(f"Sites, {rows} target rows: share with a leak warning", share, at_most=0.05)


def speed(seeds: range) -> None:
    for rows in (2500, 20_000):
        X = np.random.default_rng(seeds[0]).normal(size=(rows, 12)).round(2)
        task = tasksim.Task(X, X[:, 0] > X[:, 1] * X[:, 2])
        forest = RandomForestClassifier(min_samples_leaf=5, random_state=0)
        search = partial(_warned, [task])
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
