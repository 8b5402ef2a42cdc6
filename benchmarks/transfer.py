"""Does ``compare`` rank sources rightly, and does its model gain, on rows it never saw?"""

from __future__ import annotations

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import tasksim
from benchmarks import _transfer_problems as problems
from benchmarks._common import report
from tasksim.transfer import TITLES, Comparison

FAMILIES = {
    "letters": (problems.letters, 20),
    "heart": (problems.heart, 12),
    "wine": (problems.wine, 10),
    "landmine": (problems.landmine, 8),
}


def knn_probe(result: Comparison, source: str) -> float:
    """Cross-validated accuracy of nearest neighbours among the source model's probabilities."""
    target, *sources = result.tasks
    shares = result._study.validation.tested([task.name for task in sources].index(source)).outputs
    folds = StratifiedKFold(min(5, np.bincount(target.codes).min()), shuffle=True, random_state=0)
    probe = KNeighborsClassifier(5, weights="distance")
    return cross_val_score(
        probe, shares, target.codes, cv=folds, scoring="balanced_accuracy"
    ).mean()


def measure(problem: problems.Problem, rng: np.random.Generator) -> dict[str, float]:
    """Return one problem's figures. Errors are balanced where the comparison's are."""
    warnings.simplefilter("ignore", tasksim.NewRowsWarning)  # a few rows miss some rare values
    target, unseen, seed = problem.target, problem.unseen, int(rng.integers(2**31))
    result = tasksim.compare(target, problem.sources, seed=seed)
    score = balanced_accuracy_score if result.balanced else accuracy_score

    def error(model) -> float:
        return 1 - score(unseen.y, model.predict(unseen.X))

    table = result.to_frame()
    truth = pd.Series({name: error(result.model(name)) for name in table.index})
    alone = error(result.model(target.name))
    rankings = {
        "our order": -np.arange(len(table)),
        "similarity": table["similarity"],
        "ETS": table["ets"],
        **{title: table[name] for name, title in TITLES.items()},
        "k-NN probe": [knn_probe(result, name) for name in table.index],
    }
    figures = {
        name: stats.spearmanr(values, -truth).statistic if np.ptp(values) and np.ptp(truth) else 0
        for name, values in rankings.items()
    }

    noise = [problems.shuffled(source, rng) for source in problem.sources]
    control = tasksim.compare(target, noise, seed=seed)
    trees = ExtraTreesClassifier(class_weight="balanced", random_state=seed)
    return figures | {
        "trees": error(trees.fit(target.X, target.y)),
        "alone": alone,
        "model": error(result.model()),
        "noise": error(control.model()) if control.recommendation.sources else alone,
        "helps": result.recommendation.verdict == "helps",
        "noise helps": control.recommendation.verdict == "helps",
    }


def summarise(family: str, figures: pd.DataFrame) -> None:
    """Print the means over problems. Only the letters have targets."""
    mean = figures.astype(float).mean()

    def line(text: str, value: float, **target: float) -> None:
        report(f"{family}: {text}", value, **(target if family == "letters" else {}))

    rivals = mean["similarity":"k-NN probe"]
    line("Spearman of our order with the truth", mean["our order"], at_least=0.78)
    for name, value in rivals.items():
        line(f"Spearman of {name}", value)
    line("our Spearman less the best other's", mean["our order"] - rivals.max())
    line("error of extra trees alone", mean["trees"])
    line("error of our model alone, over extra trees", mean["alone"] / mean["trees"])
    line("error of result.model(), over extra trees", mean["model"] / mean["trees"], at_most=0.28)
    line("the same with shuffled sources", mean["noise"] / mean["trees"], at_most=1.05)
    line('comparisons that say "helps"', mean["helps"])
    line("the same with shuffled sources", mean["noise helps"], at_most=0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=FAMILIES, nargs="+", default=list(FAMILIES))
    parser.add_argument("--problems", type=int, help="for each data set")
    parser.add_argument("--verbose", action="store_true", help="print each problem's figures")
    args = parser.parse_args()
    for family in args.only:
        draw, count = FAMILIES[family]
        rows = []
        for number in range(args.problems or count):
            rng = np.random.default_rng([args.seed, number])
            rows.append(measure(draw(rng), rng))
            if args.verbose:
                print(family, *(f"{value:.3f}" for value in rows[-1].values()), flush=True)
        summarise(family, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
