"""Does ``compare`` beat one forest on all the rows, and is what it says true on unseen rows?

A problem takes 60 or 400 rows of one site as the target, and up to 500 rows of each other site as
a source. Ratios are averaged within a file, and then geometrically over files.
"""

from __future__ import annotations

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import tasksim
from benchmarks._common import real_data, report
from benchmarks._sites import PooledForest, error, site_files, site_problems, site_tasks
from benchmarks._transfer_problems import Problem, shuffled
from tasksim._base import logistic


def measure(problem: Problem, seed: int, controls: bool) -> dict[str, float]:
    """Return one problem's figures. Times are CPU seconds, as problems run side by side."""
    warnings.simplefilter("ignore", tasksim.NewRowsWarning)  # sixty rows miss some rare values
    target, unseen, start = problem.target, problem.unseen, time.process_time()
    result = tasksim.compare(target, problem.sources, seed=seed)
    ours, found = time.process_time() - start, result.recommendation
    forest, start = PooledForest(problem, result.balanced, seed), time.process_time()
    forest.fit()
    figures = {"time": ours / (time.process_time() - start)}

    def true_error(model) -> float:
        return error(unseen, model.predict(unseen.X), result.balanced)

    model = result.model()
    figures["ours"] = true_error(model)
    figures["alone"] = true_error(result.model([])) if found.sources else figures["ours"]
    figures["forest"] = error(unseen, forest.predictions(), result.balanced)
    gain = figures["alone"] - figures["ours"]
    figures |= {"gain": gain, "miss": abs(found.gain - gain), "helps": found.verdict == "helps"}
    figures["covered"] = found.gain_low <= gain <= found.gain_high if found.sources else np.nan
    if target.outcome == "number":
        low, high = model.predict_interval(unseen.X).to_numpy().T
        figures["held"] = np.mean((low <= unseen.y) & (unseen.y <= high))
    else:
        truth, chances = pd.get_dummies(unseen.y).astype(float), model.class_probabilities(unseen.X)
        misses = truth.sub(chances.reset_index(drop=True), fill_value=0)
        figures["brier"] = (misses**2).sum(axis=1).mean() < truth.var(ddof=0).sum()
    if controls:
        rng = np.random.default_rng(seed)
        noise = [shuffled(source, rng) for source in problem.sources]
        control = tasksim.compare(target, noise, seed=seed)
        figures["noise helps"] = control.recommendation.verdict == "helps"
        used = control.recommendation.sources
        figures["noise"] = true_error(control.model()) if used else figures["alone"]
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


def run(numeric: bool, rows: int, args: argparse.Namespace) -> pd.DataFrame:
    number = args.problems if rows == 60 else max(args.problems // 2, 1)
    problems = [
        (file, turn, problem)
        for file in site_files(numeric)
        for turn, problem in enumerate(site_problems(site_tasks(file), rows, number, args.seed))
    ]
    found = Parallel(args.jobs)(
        delayed(measure)(problem, args.seed + turn, rows == 60 and turn < args.controls)
        for _, turn, problem in problems
    )
    figures = pd.DataFrame(found, dtype=float).assign(file=[file for file, *_ in problems])
    if args.verbose:
        print(figures.groupby("file").mean().round(3).to_string())
    print(f"{len(figures)} problems with {rows} target rows")
    return figures


def classes(args: argparse.Namespace) -> None:
    found = run(False, 60, args)
    helps, gains = found["helps"] == 1, found["gain"]
    report("error over the pooled forest's", overall(found, "ours", "forest"), at_most=0.95)
    report("the same in the worst file", ratios(found, "ours", "forest").max(), at_most=1.10)
    report("the target alone, over the pooled forest", overall(found, "alone", "forest"))
    report('"helps" where the true gain is 2 points', helps[gains >= 0.02].mean(), at_least=0.7)
    report('"helps" verdicts with no true gain', (gains[helps] <= 0).mean(), at_most=0.1)
    report("mean miss of the stated gain, in points", 100 * found["miss"].mean(), at_most=4)
    report("90% intervals that hold the true gain", found["covered"].mean(), at_least=0.8)
    report("Brier score beats the base rate", found["brier"].mean(), at_least=0.95)
    report("time over one fit of the pooled forest", found["time"].median(), at_most=8)
    if args.controls:
        spoilt = overall(found, "spoilt", "ours")
        report("with a shuffled and a label-swapped source, over without", spoilt, at_most=1.03)
        report('"helps" with only shuffled sources', found["noise helps"].mean(), at_most=0.05)


def large(args: argparse.Namespace) -> None:
    found = run(False, 400, args)
    report("error over the pooled forest's", overall(found, "ours", "forest"), at_most=0.97)
    report("mean miss of the stated gain, in points", 100 * found["miss"].mean())


def numbers(args: argparse.Namespace) -> None:
    found = run(True, 60, args)
    report("RMSE over the pooled forest's", overall(found, "ours", "forest"), at_most=0.95)
    report("the same in the worst file", ratios(found, "ours", "forest").max())
    report("90% prediction intervals hold", found["held"].mean(), at_least=0.85)
    report("90% prediction intervals hold", found["held"].mean(), at_most=0.95)
    report("90% intervals that hold the true gain", found["covered"].mean())
    if args.controls:
        report("shuffled sources, over alone", overall(found, "noise", "alone"), at_most=1.03)
        report('"helps" with only shuffled sources', found["noise helps"].mean(), at_most=0.05)


def school(args: argparse.Namespace) -> None:
    """Each problem is 30 pupils of one school, with 20 other schools as sources."""
    frame = pd.read_csv(real_data() / "school" / "school.csv")
    tasks = [
        tasksim.Task(
            rows.drop(columns=["school", "score"]), rows["score"], str(n), outcome="number"
        )
        for n, rows in frame.groupby("school")
        if len(rows) >= 90
    ]
    rng, problems = np.random.default_rng(args.seed), []
    for turn in range(2 * args.problems):
        chosen = [tasks[number] for number in rng.permutation(len(tasks))[:21]]
        problems += site_problems(chosen, 30, 1, args.seed + turn)
    found = pd.DataFrame(
        Parallel(args.jobs)(delayed(measure)(p, args.seed, False) for p in problems)
    )
    mean = found.astype(float).mean()
    report("School: RMSE over the pooled forest's", mean["ours"] / mean["forest"])
    report("School: RMSE over the target's alone", mean["ours"] / mean["alone"])
    report("School: 90% prediction intervals hold", mean["held"])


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
    parts = {part.__name__: part for part in (classes, large, numbers, school, text)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=10)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--problems", type=int, default=5, help="for each file")
    parser.add_argument("--controls", type=int, default=2, help="of them, with spoilt sources too")
    parser.add_argument("--jobs", type=int, default=-1, help="problems to run side by side")
    parser.add_argument("--verbose", action="store_true", help="print each file's figures")
    args = parser.parse_args()
    for name in args.only:
        parts[name](args)


if __name__ == "__main__":
    main()
