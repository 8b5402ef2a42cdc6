"""Values that follow from a definition, through public calls only. Fitted numbers are not held."""

import numpy as np

import tasksim
from tasksim import distributions as d
from tasksim import transfer
from tests.release._records import plain


def _exact():
    shapes = [d.xor(), d.quads(), d.rotated_xor(), d.finer_xor(), d.wedges(5).with_priors([3, 1])]
    names = "ts", "ats", "adversarial", "orthogonal"
    found = {}
    for target in shapes:
        for source in shapes:
            result = tasksim.exact_similarity(target, source)
            found[f"{target.name} by {source.name}"] = {n: getattr(result, n) for n in names}
    return found


def _scores():
    rng = np.random.RandomState(4)
    labels = rng.randint(3, size=90)
    features = rng.normal(size=(90, 4)) + np.eye(4)[labels]
    shares = np.exp(features) / np.exp(features).sum(axis=1, keepdims=True)
    inputs = {"leep": shares, "nce": shares}
    names = "leep", "nce", "logme", "h_score", "regularised_h_score", "transrate"
    return {name: getattr(transfer, name)(inputs.get(name, features), labels) for name in names}


CASES = {"exact": _exact, "scores": _scores}


def snapshot(case):
    return plain(CASES[case]())
