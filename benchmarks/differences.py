"""Does ``differences`` find planted changes, and keep quiet where there are none?

Beside it stands a drift test of each column and of the label, corrected for their number.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import tasksim
from benchmarks._common import report
from benchmarks._planted import Planter, Problem, letters, site_tables

CASES = {
    "no change": Planter.unchanged,
    "shifted inputs": Planter.shifted_inputs,
    "shifted shares": Planter.shifted_shares,
    "changed rule": Planter.changed_rule,
    "changed rule, two columns": lambda planter: planter.changed_rule(2),
    "swapped labels": Planter.inverted,
    "parted inputs": Planter.parted_inputs,
}
#: The tables, the rows of the target and the source, the outcome, and the problems for each table.
FAMILIES = {
    "sites": (lambda: site_tables(numeric=False), (600, 1500), "class", 4),
    "100 rows": (lambda: site_tables(numeric=False), (100, 100), "class", 2),
    "26 classes": (letters, (600, 1500), "class", 4),
    "numbers": (lambda: site_tables(numeric=True), (600, 1500), "number", 4),
}
#: For each case, the figures to print, and the targets that hold for the sites family.
RARE, NEARLY_ALWAYS = {"at_most": 0.05}, {"at_least": 0.95}
SHOWN = {
    "no change": {"inputs": RARE, "shares": RARE, "rule": RARE, "labels": {}, "drift": {}},
    "shifted inputs": {
        "inputs": NEARLY_ALWAYS,
        "top two": {"at_least": 0.9},
        "rule": RARE,
        "drift": {},
    },
    "shifted shares": {"shares": NEARLY_ALWAYS, "rule": RARE, "drift": {}},
    "changed rule": {
        "rule": {"at_least": 0.9},
        "IoU": {"at_least": 0.7},
        "labels": {},
        "drift": {},
    },
    "changed rule, two columns": {"rule": {}, "IoU": {}, "drift": {}},
    "swapped labels": {"labels": {}, "rule": {}, "drift": {}},
    "parted inputs": {"inputs": {}, "rule": RARE, "labels": {}},
}
WORDS = {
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
    figures = {name: finding.differs for name, finding in found.findings.items()} | {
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
                timed = number == 1 and case in ("no change", "changed rule")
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
