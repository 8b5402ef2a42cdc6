"""The numbers that a release gave, through public calls only.

Of ``compare``, only the similarities are held: its errors, verdicts and order may improve.
"""

from copy import deepcopy
from functools import cache, partial, reduce

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import tasksim
from tasksim import distributions as d
from tasksim import multitask, transfer
from tests.release import _inputs
from tests.release._records import EXACT, FITTED, ITERATIVE, SOLVED, plain

SIMILARITIES = ["ets", "ets_chance", "similarity", "similarity_low", "similarity_high"]
_TASKS = {"toy": _inputs.toy_tasks, "mixed": _inputs.mixed_tasks}
_RULES = {
    "default": None,
    **{text: text for text in ("pruned:0.03", "tree:3", "forest:3", "knn:5", "histogram:3")},
    "network:6": "network:6",
    "estimator": DecisionTreeClassifier(max_depth=4, random_state=0),
}


@cache
def comparison(kind):
    target, *sources = _TASKS[kind]()
    return tasksim.compare(target, sources, seed=1)


@cache
def recovered(kind):
    first, second, third = _TASKS[kind]()
    return tasksim.recovered_similarity(*((third, first) if kind == "toy" else (second, third)))


@cache
def gains(method):
    train, test = multitask.split_tasks(multitask.toy_family(240, seed=1)[:3], 40, seed=2)
    if method == "network":
        return multitask.network_gains(train, test, max_iter=30)
    return multitask.kernel_gains(train, test, structure=method, gamma=1.0, regularisation=0.01)


def _fields(result, *names):
    return {name: getattr(result, name) for name in names}


def _exact():
    shapes = [d.xor(), d.quads(), d.rotated_xor(), d.finer_xor(), d.wedges(5).with_priors([3, 1])]
    names = "ts", "ats", "adversarial", "orthogonal"
    return {
        f"{target.name} by {source.name}": _fields(tasksim.exact_similarity(target, source), *names)
        for target in shapes
        for source in shapes
    }


def _empirical(kind, rule):
    target, *sources = _TASKS[kind]()
    results = [tasksim.empirical_similarity(target, task, rule, seed=1) for task in sources]
    return [_fields(result, "ets", "trivial") for result in results]


def _matrix(kind):
    return tasksim.similarity_matrix(_TASKS[kind](), seed=1).ets


def _recovered(kind):
    return _fields(recovered(kind), "ts", "ats", "ts_interval", "ats_interval", "reliable")


def _corrected(kind):
    return {"table": comparison(kind).table[SIMILARITIES], "matrix": comparison(kind).matrix()}


def _prior(kind):
    return _fields(multitask.similarity_prior(_TASKS[kind](), seed=1), "matrix", "unsigned")


def _classes():
    result = tasksim.class_similarity(_inputs.species_task(), sample=30, repeats=2, seed=1)
    return _fields(result, "ets", "nearest")


def _scores():
    rng = np.random.RandomState(4)
    labels = rng.randint(3, size=90)
    features = rng.normal(size=(90, 4)) + np.eye(4)[labels]
    shares = np.exp(features) / np.exp(features).sum(axis=1, keepdims=True)
    inputs = {"leep": shares, "nce": shares}
    names = "leep", "nce", "logme", "h_score", "regularised_h_score", "transrate"
    return {name: getattr(transfer, name)(inputs.get(name, features), labels) for name in names}


def _gains(method):
    result = gains(method)
    columns = ["train_rows", "test_rows", "alone", "together", "gain", "gain_low", "gain_high"]
    return {"table": result.table[columns]} | _fields(result, "gain", "gain_low", "gain_high")


#: Each case's name, how to compute it, and its tolerance.
CASES = {
    "exact": (_exact, EXACT),
    "classes": (_classes, FITTED),
    "scores": (_scores, 1e-5),
    "kernel gains, learned": (partial(_gains, "learned"), SOLVED),
    "kernel gains, pooled": (partial(_gains, "pooled"), SOLVED),
    "network gains": (partial(_gains, "network"), ITERATIVE),
    **{
        f"{compute.__name__[1:]}, {kind}": (partial(compute, kind), FITTED)
        for compute in (_matrix, _recovered, _corrected, _prior)
        for kind in _TASKS
    },
    **{
        f"empirical, {kind}, {name}": (
            partial(_empirical, kind, rule),
            ITERATIVE if name.startswith("network") else FITTED,
        )
        for name, rule in _RULES.items()
        for kind in _TASKS
    },
}


#: In 0.1.0, rounding to 32 bits decided the side of a dose that lay exactly on a cut, so these
#: values changed with the units. The right ones are what 0.1.0 gives for doses in hundredths.
_CORRECTIONS = {
    "matrix, mixed": {("west", "north"): 0.64},
    "corrected, mixed": {
        ("matrix", "south", "north"): 0.655573765,
        ("matrix", "south", "west"): -0.1601721249,
        ("matrix", "west", "north"): -0.3308099484,
        ("matrix", "west", "south"): -0.6390270225,
    },
}


def corrected(case, recorded):
    """Return a record with the values that were wrong in it put right."""
    record = deepcopy(recorded)
    for (*path, key), value in _CORRECTIONS.get(case, {}).items():
        reduce(dict.get, path, record)[key] = value
    return record


def snapshot(case):
    return plain(CASES[case][0]())
