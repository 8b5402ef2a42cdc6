"""Does ``compare`` beat one forest on all the rows, and is what it says true on unseen rows?

A problem takes some rows of one site as the target, and up to 500 rows of each other site as a
source. Ratios are averaged within a table, and then geometrically over tables. To judge on tables
that chose no constant, give ``--tables`` a folder of files with the columns ``site`` and ``label``;
those with a numeric outcome have names that begin with "numeric".
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import tasksim
from benchmarks import _sites as sites
from benchmarks._common import real_data, report
from benchmarks._transfer_problems import Problem, shuffled
from tasksim._base import logistic

_FIFTHS = [f"fifth {number}" for number in range(1, 6)]


def measure(problem: Problem, seed: int, controls: bool) -> dict[str, float]:
    """Return one problem's figures. Times are CPU seconds, as problems run side by side."""
    warnings.simplefilter("ignore")  # sixty rows miss some rare values and classes
    target, unseen, start = problem.target, problem.unseen, time.process_time()
    result = tasksim.compare(target, problem.sources, seed=seed)
    ours, found = time.process_time() - start, result.recommendation
    forest, start = sites.PooledForest(problem, result.balanced, seed), time.process_time()
    forest.fit()
    figures = {"time": ours / (time.process_time() - start)}

    def true_error(model) -> float:
        return sites.error(unseen, model.predict(unseen.X), result.balanced)

    model = result.model()
    error = true_error(model)
    alone = true_error(result.model([])) if found.sources else error
    figures |= {
        "ours": error,
        "alone": alone,
        "forest": sites.error(unseen, forest.predictions(), result.balanced),
        "error miss": abs(found.error - error),
        "error held": found.error_low <= error <= found.error_high,
        "width": found.error_high - found.error_low,
        "gain": alone - error,
        "gain miss": abs(found.gain - (alone - error)),
        "gain held": found.gain_low <= alone - error <= found.gain_high if found.sources else None,
        "probability": found.probability,
        "helps": found.verdict == "helps",
    }
    if target.outcome == "number":
        low, high = model.predict_interval(unseen.X).to_numpy().T
        held, order = (low <= unseen.y) & (unseen.y <= high), np.argsort(model.predict(unseen.X))
        figures |= dict(zip(_FIFTHS, map(np.mean, np.array_split(held[order], 5)), strict=True))
    elif len(np.unique(forest.y)) == len(unseen.classes) == 2:
        auc = roc_auc_score(unseen.y, model.predict_proba(unseen.X)[:, 1])
        figures["auc below"] = roc_auc_score(unseen.y, forest.logistic_scores()) - auc
    if controls:
        rng = np.random.default_rng(seed)
        noise = [shuffled(source, rng) for source in problem.sources]
        control = tasksim.compare(target, noise, seed=seed)
        figures["noise helps"] = control.recommendation.verdict == "helps"
        figures["noise"] = true_error(control.model()) if control.recommendation.sources else alone
        if target.outcome == "class":
            last = problem.sources[-1]
            swapped = last.relabel(np.roll(last.classes, 1)[last.codes], "swapped")
            spoilt = tasksim.compare(target, [*problem.sources, noise[0], swapped], seed=seed)
            figures["spoilt"] = true_error(spoilt.model())
    return figures


def ratios(figures: pd.DataFrame, top: str, bottom: str) -> pd.Series:
    means = figures.dropna(subset=top).groupby("file")[[top, bottom]].mean()
    return means[top] / means[bottom]


def overall(figures: pd.DataFrame, top: str, bottom: str) -> float:
    return float(np.exp(np.log(ratios(figures, top, bottom)).mean()))


def tables(numeric: bool, args: argparse.Namespace) -> dict[str, list[tasksim.Task]]:
    files = sites.site_files(numeric, args.tables)
    return {file: sites.site_tasks(file, args.tables) for file in files}


def run(
    problems: dict[str, Iterable[Problem]], args: argparse.Namespace, controls: int = 0
) -> pd.DataFrame:
    jobs = [(file, *each) for file in problems for each in enumerate(problems[file])]
    found = Parallel(args.jobs)(
        delayed(measure)(problem, args.seed + turn, turn < controls) for _, turn, problem in jobs
    )
    figures = pd.DataFrame(found, dtype=float).assign(file=[file for file, *_ in jobs])
    if args.verbose:
        print(figures.round(3).to_string())
    print(f"{len(figures)} problems from {figures['file'].nunique()} tables")
    return figures


def with_rows(
    tasks: dict[str, list[tasksim.Task]], rows: int, args: argparse.Namespace
) -> dict[str, Iterable[Problem]]:
    return {k: sites.site_problems(v, rows, args.problems, args.seed) for k, v in tasks.items()}


def classes(args: argparse.Namespace) -> None:
    found = run(with_rows(tables(False, args), 60, args), args, args.controls)
    helps, gains = found["helps"] == 1, found["gain"]
    report("mean miss of the stated error, in points", 100 * found["error miss"].mean(), at_most=5)
    report("90% intervals that hold the true error", found["error held"].mean(), at_least=0.82)
    report("their mean width, in points", 100 * found["width"].mean(), at_most=20)
    report("error over the pooled forest's", overall(found, "ours", "forest"), at_most=0.96)
    report("the same in the worst table", ratios(found, "ours", "forest").max(), at_most=1.08)
    report("the target alone, over the pooled forest", overall(found, "alone", "forest"))
    report('"helps" where the true gain is 2 points', helps[gains >= 0.02].mean(), at_least=0.8)
    report('"helps" verdicts with no true gain', (gains[helps] <= 0).mean(), at_most=0.1)
    report("mean miss of the stated gain, in points", 100 * found["gain miss"].mean())
    report("90% intervals that hold the true gain", found["gain held"].mean(), at_least=0.8)
    report("time over one fit of the pooled forest", found["time"].median(), at_most=4.5)
    if args.controls:
        spoilt = overall(found, "spoilt", "ours")
        report("with a shuffled and a label-swapped source, over without", spoilt, at_most=1.03)
        report("shuffled sources, over alone", overall(found, "noise", "alone"), at_most=1.03)
        report('"helps" with only shuffled sources', found["noise helps"].mean(), at_most=0.05)


def large(args: argparse.Namespace) -> None:
    found = run(with_rows(tables(False, args), 400, args), args)
    report("error over the pooled forest's", overall(found, "ours", "forest"), at_most=0.97)
    report("mean miss of the stated error, in points", 100 * found["error miss"].mean())
    report("90% intervals that hold the true error", found["error held"].mean(), at_least=0.82)


def against_logistic(draw, args: argparse.Namespace) -> None:
    problems = {k: draw(v, args.problems, args.seed) for k, v in tables(False, args).items()}
    below = run(problems, args).groupby("file")["auc below"].mean()
    report("AUC below the pooled logistic regression's", below.mean(), at_most=0.01)
    report("the same in the worst table", below.max(), at_most=0.05)


def rare(args: argparse.Namespace) -> None:
    against_logistic(sites.rare_problems, args)


def small(args: argparse.Namespace) -> None:
    against_logistic(sites.small_site_problems, args)


def numbers(args: argparse.Namespace) -> None:
    tasks = tables(True, args) | ({} if args.tables else sites.counts_and_amounts())
    found = run(with_rows(tasks, 60, args), args, args.controls)
    report("RMSE over the pooled forest's", overall(found, "ours", "forest"), at_most=0.95)
    report("the same in the worst table", ratios(found, "ours", "forest").max())
    report("90% intervals that hold the true RMSE", found["error held"].mean(), at_least=0.82)
    report("90% intervals that hold the true gain", found["gain held"].mean())
    held = found[_FIFTHS].mean()
    report("90% prediction intervals hold, in the worst fifth", held.min(), at_least=0.83)
    report("the same over all rows", held.mean(), at_most=0.95)
    if args.controls:
        report("shuffled sources, over alone", overall(found, "noise", "alone"), at_most=1.03)
        report('"helps" with only shuffled sources', found["noise helps"].mean(), at_most=0.05)


def patients(args: argparse.Namespace) -> None:
    """Eight patients are the target and twenty a source; the other fourteen are never seen."""
    frame = pd.read_csv(real_data() / "parkinsons" / "parkinsons.csv").iloc[::5]
    rng, problems = np.random.default_rng(args.seed), []
    for _ in range(2 * args.problems):
        parts = np.split(rng.permutation(frame["subject"].unique()), [8, 28])
        target, source, unseen = (
            tasksim.Task(
                rows.drop(columns=["subject", "total_UPDRS"]),
                rows["total_UPDRS"],
                name,
                groups=rows["subject"],
                outcome="number",
            )
            for name, rows in zip(
                "aba", (frame[frame["subject"].isin(p)] for p in parts), strict=True
            )
        )
        problems.append(Problem(target, [source], unseen))
    held = run({"parkinsons": problems}, args)[_FIFTHS].mean(axis=None)
    report("90% prediction intervals hold, on new patients", held, at_least=0.83)


def text(args: argparse.Namespace) -> None:
    """100 sentences of one site, and all of the two others, beside pooled TF-IDF."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    frame = pd.read_csv(real_data() / "sentiment" / "sentiment.csv")
    for site, rows in frame.groupby("site"):
        seen = rows.sample(100, random_state=args.seed)
        unseen, known = rows.drop(seen.index), pd.concat([seen, frame[frame["site"] != site]])
        tasks = tasksim.read_tasks(known, "positive", by="site", text="text")
        target = tasks.named(site)
        model = tasksim.compare(
            target, [t for t in tasks if t is not target], seed=args.seed
        ).model()
        plain = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), logistic(0.1))
        baseline = plain.fit(known["text"], known["positive"]).score(
            unseen["text"], unseen["positive"]
        )
        report(f"{site}: accuracy of pooled TF-IDF and logistic regression", baseline)
        ours = model.score(unseen[["text"]], unseen["positive"])
        report(f"{site}: our accuracy", ours, at_least=round(baseline - 0.01, 3))


def main() -> None:
    parts = {part.__name__: part for part in (classes, large, rare, small, numbers, patients, text)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=10)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--tables", type=Path, help="a folder of other tables")
    parser.add_argument("--problems", type=int, default=5, help="for each file")
    parser.add_argument("--controls", type=int, default=2, help="of them, with spoilt sources too")
    parser.add_argument("--jobs", type=int, default=-1, help="problems to run side by side")
    parser.add_argument("--verbose", action="store_true", help="print each problem's figures")
    args = parser.parse_args()
    for name in args.only:
        parts[name](args)


if __name__ == "__main__":
    main()
