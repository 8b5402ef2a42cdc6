"""Does ``differences`` find planted changes, and keep quiet where there are none?

Beside it stand a drift test of each column and of the label, and a regression with an interaction
of each column with the table. Both are corrected for the number of columns.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge

import tasksim
from benchmarks._common import report
from benchmarks._planted import Planter, Problem, letters, site_tables
from tasksim._base import logistic

CASES = {
    "no change": Planter.unchanged,
    "shifted inputs": Planter.shifted_inputs,
    "shifted shares": Planter.shifted_shares,
    "changed rule": Planter.changed_rule,
    "changed rule, two columns": lambda planter: planter.changed_rule(2),
    "swapped labels": Planter.inverted,
    "parted inputs": Planter.parted_inputs,
    "reversed effect": lambda planter: planter.changed_effect(-1),
    "halved effect": lambda planter: planter.changed_effect(0.5),
    "removed effect": lambda planter: planter.changed_effect(0),
}
#: The tables, the rows of the target and the source, the outcome, and the problems for each table.
FAMILIES = {
    "sites": (lambda: site_tables(numeric=False), (600, 600), "class", 4),
    "larger source": (lambda: site_tables(numeric=False), (600, 1500), "class", 4),
    "100 rows": (lambda: site_tables(numeric=False), (100, 100), "class", 2),
    "26 classes": (letters, (600, 600), "class", 4),
    "numbers": (lambda: site_tables(numeric=True), (600, 600), "number", 4),
}
#: For each case, the figures to print, and the targets that hold for the sites family.
RARE, NEARLY_ALWAYS = {"at_most": 0.05}, {"at_least": 0.95}
NAMED = {"first": {"at_least": 0.75}, "named": {}, "blamed": {}, "interaction": {}}
SHOWN = {
    "no change": {"any": {"at_most": 0.07}, "rule": RARE, "effect": RARE, "drift": {}},
    "shifted inputs": {
        "inputs": NEARLY_ALWAYS,
        "top two": {"at_least": 0.9},
        "rule": RARE,
        "effect": RARE,
        "interaction alarm": {},
    },
    "shifted shares": {"shares": NEARLY_ALWAYS, "rule": RARE, "effect": RARE, "drift": {}},
    "changed rule": {"rule": NEARLY_ALWAYS, "IoU": {"at_least": 0.9}, "labels": {}, "drift": {}},
    "changed rule, two columns": {"rule": {}, "IoU": {}, "drift": {}},
    "swapped labels": {"labels": {}, "rule": {}, "drift": {}},
    "parted inputs": {"inputs": {}, "rule": RARE, "effect": RARE, "interaction alarm": {}},
    "reversed effect": NAMED | {"named": {"at_least": 0.9}, "labels": RARE},
    "halved effect": NAMED,
    "removed effect": NAMED,
}
WORDS = {
    "any": "anything reported",
    "effect": "some effect reported",
    "first": "the column is first",
    "named": "the column is first, and in the headline",
    "blamed": "another column is blamed with confidence",
    "interaction": "interaction terms put the column first",
    "interaction alarm": "interaction terms report some effect",
    "inputs": "inputs reported",
    "shares": "shares or level reported",
    "rule": "rule reported",
    "labels": "a change of labels reported",
    "top two": "the column is in the top two",
    "IoU": "IoU of our regions, 0 for a miss",
    "drift": "the drift test reports anything",
}


def drift_test(target: tasksim.Task, source: tasksim.Task) -> bool:
    """Test each column and the label, by Kolmogorov and Smirnov or by chi-squared, at 5% in all."""
    first, second = (task.X.assign(label=task.y) for task in (target, source))
    p_values = []
    for name in first:
        ours, theirs = first[name].dropna(), second[name].dropna()
        if pd.api.types.is_numeric_dtype(ours):
            p_values.append(stats.ks_2samp(ours, theirs, method="asymp").pvalue)
        else:
            counts = pd.concat([ours.value_counts(), theirs.value_counts()], axis=1).fillna(0)
            p_values.append(stats.chi2_contingency(counts).pvalue)
    return bool(min(p_values) * len(p_values) < 0.05)


def interaction_test(problem: Problem) -> pd.Series:
    """Return each column's p-value in a linear or logistic regression with all interactions.

    Of several classes, the commonest is set against the rest.
    """
    tasks = (problem.target, problem.source)
    frame = pd.concat([task.X for task in tasks], ignore_index=True)
    parts = {name: pd.get_dummies(frame[[name]], drop_first=True, dtype=float) for name in frame}
    X = pd.concat(parts, axis=1)
    X = ((X - X.mean()) / X.std()).fillna(0)
    side = np.repeat([0.5, -0.5], [len(task) for task in tasks])[:, None]
    design = np.column_stack([np.ones(len(X)), side, X, side * X])
    y = pd.Series(np.concatenate([task.y for task in tasks]))
    if problem.target.outcome == "number":
        model = Ridge(1e-3, fit_intercept=False).fit(design, y)
        weights = 1 / np.var(y - model.predict(design))
    else:
        model = logistic(1e-3, fit_intercept=False, solver="newton-cholesky")
        weights = model.fit(design, y == y.mode()[0]).predict_proba(design).prod(axis=1)
    covariance = np.linalg.inv(design.T * weights @ design + 1e-3 * np.eye(design.shape[1]))
    owners, p_values = X.columns.get_level_values(0), {}
    for name in owners.unique():
        terms = 2 + len(owners) + np.flatnonzero(owners == name)
        change = model.coef_.ravel()[terms]
        wald = change @ np.linalg.solve(covariance[np.ix_(terms, terms)], change)
        p_values[name] = stats.chi2.sf(wald, len(terms)) * len(parts)
    return pd.Series(p_values)


def forest_seconds(problem: Problem) -> float:
    """Return the processor time of one forest of 100 trees on both tables' rows."""
    tasks = (problem.target, problem.source)
    X = pd.get_dummies(pd.concat([task.X for task in tasks])).to_numpy(float)
    numeric = problem.target.outcome == "number"
    forest = RandomForestRegressor() if numeric else RandomForestClassifier()
    start = time.process_time()
    forest.fit(X, np.concatenate([task.y for task in tasks]))
    return time.process_time() - start


def measure(problem: Problem, seed: int, *, timed: bool) -> dict[str, float]:
    """Return one problem's figures."""
    start = time.process_time()
    found = tasksim.differences(problem.target, problem.source, seed=seed)
    seconds = time.process_time() - start
    effects, interactions = found.effects, interaction_test(problem)
    first = problem.column in effects.index[:1]
    figures = {name: finding.differs for name, finding in found.findings.items()} | {
        "any": any(finding.differs for finding in found.findings.values()),
        "effect": (effects["verdict"] != "no difference found").any(),
        "first": first,
        "named": first and found.headline.startswith(f"The effect of {problem.column} "),
        "blamed": effects["differs"].drop([problem.column], errors="ignore").any(),
        "interaction": interactions.idxmin() == problem.column,
        "interaction alarm": interactions.min() < 0.05,
        "labels": any(change.kind != "unmatched" for change in found.labels),
        "top two": problem.column in found.columns.index[:2],
        "drift": drift_test(problem.target, problem.source),
        "time": seconds / forest_seconds(problem) if timed else np.nan,
    }
    if problem.region is not None:
        ours = found.in_regions(problem.target.X)
        figures["IoU"] = (ours & problem.region).sum() / max((ours | problem.region).sum(), 1)
    return figures


def run(family: str, cases: list[str], problems: int | None, seed: int) -> pd.DataFrame:
    """Return the figures of every problem of one family."""
    tables, sizes, outcome, usual = FAMILIES[family]
    records = []
    for place, (name, table) in enumerate(tables().items()):
        for case in cases:
            if case == "swapped labels" and outcome == "number":
                continue
            for number in range(problems or usual):
                rng = np.random.default_rng([seed, place, list(CASES).index(case), number])
                try:
                    problem = CASES[case](Planter(table, sizes, outcome, rng))
                except LookupError:
                    continue
                timed = number == 1 and case in ("no change", "changed rule", "reversed effect")
                figures = measure(problem, int(rng.integers(2**31)), timed=timed)
                records.append({"table": name, "case": case, **figures})
    return pd.DataFrame(records).set_index(["case", "table"]).astype(float)


def summarise(family: str, figures: pd.DataFrame) -> None:
    """Print the means over problems."""
    for case, part in figures.groupby("case", sort=False):
        print(f"\n{family}, {case}: {len(part)} problems")
        for name, target in SHOWN[case].items():
            report(f"  {WORDS[name]}", part[name].mean(), **(target if family == "sites" else {}))
    if len(times := figures["time"].dropna()):
        print(f"\n{family}: processor time over that of one forest")
        report("  median", times.median(), at_most=3)
        report("  greatest", times.max(), at_most=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=FAMILIES, nargs="+", default=list(FAMILIES))
    parser.add_argument("--cases", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--problems", type=int, help="for each table and case")
    parser.add_argument("--verbose", action="store_true", help="print each table's means")
    args = parser.parse_args()
    for family in args.only:
        figures = run(family, args.cases, args.problems, args.seed)
        if args.verbose:
            print(figures.groupby(["case", "table"]).mean().round(2).to_string())
        summarise(family, figures)


if __name__ == "__main__":
    main()
