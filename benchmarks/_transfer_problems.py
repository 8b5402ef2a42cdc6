"""Targets, sources and unseen target rows for the benchmarks of ``compare``."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks._common import real_data
from tasksim import Task
from tasksim._tasks._sampling import draw_rows


@dataclass(frozen=True)
class Problem:
    target: Task
    sources: list[Task]
    unseen: Task


def letters(rng: np.random.Generator) -> Problem:
    """60 rows of 4 letters; 10 sources that share 0 to 4 of them and add up to 4 others."""
    frame = pd.read_csv(real_data() / "letter_recognition" / "letter-recognition.data", header=None)
    X, y = frame.iloc[:, 1:].to_numpy(float), pd.factorize(frame[0], sort=True)[0]
    alphabet = rng.permutation(26)
    wanted, others = alphabet[:4], alphabet[4:]
    held = rng.permutation(np.flatnonzero(np.isin(y, wanted)))[:1060]
    free = np.setdiff1d(np.arange(len(y)), held)
    numbers = rng.permutation(26)
    target, unseen = (Task(X[rows], numbers[y[rows]], "target") for rows in np.split(held, [60]))
    sources = []
    for number in range(10):
        shared = rng.integers(5)
        added = rng.integers(max(0, 2 - shared), 5)
        chosen = [*rng.choice(wanted, shared, False), *rng.choice(others, added, False)]
        rows = rng.permutation(free[np.isin(y[free], chosen)])[: rng.integers(200, 2001)]
        labels = rng.permutation(len(chosen))[np.unique(y[rows], return_inverse=True)[1]]
        sources.append(Task(X[rows], labels, f"source {number}"))
    return Problem(target, sources, unseen)


def hospitals() -> list[Task]:
    """The four heart disease files: is there any disease?"""
    folder = real_data() / "heart_disease"
    tasks = []
    for name in ("switzerland", "cleveland", "hungarian", "va"):
        frame = pd.read_csv(folder / f"processed.{name}.data", header=None, na_values="?")
        tasks.append(Task(frame.iloc[:, :-1], (frame.iloc[:, -1] > 0).astype(int), name))
    return tasks


def wines() -> list[Task]:
    """Red and white wine: is the quality above 5?"""
    tasks = []
    for name in ("red", "white"):
        frame = pd.read_csv(real_data() / "wine_quality" / f"winequality-{name}.csv", sep=";")
        tasks.append(Task(frame.drop(columns="quality"), (frame["quality"] > 5).astype(int), name))
    return tasks


def minefields() -> list[Task]:
    """The 29 landmine fields."""
    frame = pd.read_csv(real_data() / "landmine" / "landmine.csv")
    return [
        Task(rows.drop(columns=["task", "label"]).to_numpy(), rows["label"], f"field {field}")
        for field, rows in frame.groupby("task")
    ]


def shuffled(task: Task, rng: np.random.Generator) -> Task:
    """The same rows with their labels in random order."""
    return task.relabel(rng.permutation(task.y))


def carve(target: Task, sources: list[Task], rows: int, rng: np.random.Generator) -> Problem:
    """Keep about ``rows`` of the target, in proportion to class; the others are unseen."""
    seen = draw_rows(target.codes, rows, int(rng.integers(2**31)), least=4)
    pattern = pd.util.hash_pandas_object(pd.DataFrame(target.X), index=False).to_numpy()
    unseen = np.flatnonzero(~np.isin(pattern, pattern[seen]))
    return Problem(target.take(seen), sources, target.take(unseen))


def landmine(rng: np.random.Generator) -> Problem:
    """150 rows of one field, and 8 other fields."""
    fields = minefields()
    target, *sources = (fields[number] for number in rng.permutation(len(fields))[:9])
    return carve(target, sources, 150, rng)


def heart(rng: np.random.Generator) -> Problem:
    """60 rows of one hospital, and the other three."""
    tasks = hospitals()
    return carve(tasks.pop(rng.integers(4)), tasks, 60, rng)


def wine(rng: np.random.Generator) -> Problem:
    """100 rows of one colour; the sources are 100, 500 and 1,500 rows of the other."""
    tasks = wines()
    target, other = tasks.pop(rng.integers(2)), tasks[0]
    parts = [other.take(rng.permutation(len(other))[:rows]) for rows in (100, 500, 1500)]
    return carve(target, [part.relabel(part.y, f"{len(part)} rows") for part in parts], 100, rng)


def quadrants(rows: int, classes: int, rng: np.random.Generator, noise: int = 0) -> Task:
    """XOR (2 classes) or Quads (4), with ``noise`` irrelevant columns."""
    X = rng.uniform(-1, 1, (rows, 2 + noise))
    right, top = (X[:, :2] > 0).T
    return Task(X, right ^ top if classes == 2 else 2 * right + top, f"{classes} classes")
