"""Public names: their arguments, and the fields of what they return.

A snapshot maps a path, such as ``compare().table``, to a description. Result classes are reached
by calling public functions, so private modules are free to move.
"""

import inspect
import re
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd

import tasksim
from tasksim import distributions as d
from tasksim import experiments, multitask
from tests.release import _inputs
from tests.release._records import CHECKOUT, changed_fields, json_fields, plain

PACKAGES = ("data", "distributions", "experiments", "multitask", "rules", "similarity", "transfer")
#: Members without an underscore that serve the package itself, and that the manual leaves out.
_INTERNAL = {"Rule": {"fit", "fit_like", "dtype", "uses_labels"}, "CellTable": {"tally"}}
_PROTOCOLS = ("__len__", "__iter__", "__getitem__", "__call__")
#: Inherited from scikit-learn, which decides their arguments.
_INHERITED = ("get_params", "set_params", "score")
_KINDS = {
    "bool": bool | np.bool_,
    "number": int | float | np.number,
    "str": str,
    "array": np.ndarray,
    "Series": pd.Series,
    "dict": dict,
    "tuple": tuple,
    "list": list,
}


@cache
def results():
    """Return an example of everything that the public functions and methods return."""
    tasks = target, source, _ = _inputs.toy_tasks()
    comparison, xor = tasksim.compare(target, tasks[1:], seed=1), d.xor()
    train, test = multitask.split_tasks(multitask.toy_family(240, seed=1)[:3], 40, seed=2)
    north, _, west = _inputs.mixed_tasks()
    exact = tasksim.exact_similarity(xor, d.quads())
    content = _inputs.clinics().to_csv(index=False).encode()
    table = tasksim.read_table(content, name="clinics.csv")
    figure1 = experiments.figure1([xor, d.quads()], rows=40)
    prior, pair = multitask.similarity_prior(tasks), multitask.toy_family(30)[:2]
    X, y = np.vstack([task.X for task in pair]), np.concatenate([task.y for task in pair])
    site, kernel = np.repeat(["a", "b"], 30), {"gamma": 1.0, "regularisation": 0.01}
    bowls = [multitask.Objective(lambda x: (x**2).sum(), [(-1, 1)] * 2, name) for name in "ab"]
    optimiser = multitask.BayesianOptimiser({"x": multitask.Real(0, 1)}, ["new", "old"])
    for x in (0.1, 0.5, 0.9):
        optimiser.tell({"x": x}, x**2, task="old")
        optimiser.tell({"x": x}, x**2 + 1, task="new")
    return {
        "Task()": target,
        "read_table()": table,
        "read_table().describe()": table.describe(),
        "read_tasks()": tasksim.read_tasks({"clinics": content}, "outcome", by="site"),
        "exact_similarity()": exact,
        "CellTable()": exact.cells,
        "CellTable().to_frame()": exact.cells.to_frame(),
        "empirical_similarity()": tasksim.empirical_similarity(target, source),
        "similarity_matrix()": tasksim.similarity_matrix(tasks),
        "recovered_similarity()": tasksim.recovered_similarity(tasks[2], target),
        "differences()": tasksim.differences(north, west),
        "cell_plane()": tasksim.similarity.cell_plane(target, source),
        "class_similarity()": tasksim.class_similarity(_inputs.species_task(), repeats=1),
        "rank_models()": tasksim.rank_models(target, {"all": np.asarray, "size": np.abs}),
        "compare()": comparison,
        "compare().to_frame()": comparison.to_frame(),
        "compare().explain()": comparison.explain(source.name),
        "compare().learning_curve()": comparison.learning_curve(source.name),
        "compare().model()": comparison.model(source.name),
        "TextEmbedder().fit()": tasksim.data.TextEmbedder(dimensions=2).fit(["ab", "bc", "cd e"]),
        "xor()": xor,
        "xor().cells()[0]": xor.cells()[0],
        "figure1()": figure1,
        "figure1().recover()": figure1.recover(),
        "figure2_miniature()": experiments.figure2_miniature(replications=2, sizes=[5], width=4),
        "figure3()": experiments.figure3(languages=["por", "spa", "rus"], max_rows=40, shares=[1]),
        "sweep_rules()": experiments.sweep_rules(xor, xor, ["tree:2"], target_rows=40, draws=2),
        "similarity_prior()": prior,
        "kernel_gains()": multitask.kernel_gains(train, test, structure="learned", **kernel),
        "network_gains()": multitask.network_gains(train, test, max_iter=30),
        "KernelClassifier().fit()": multitask.KernelClassifier(**kernel).fit(X, y, task=site),
        "KernelRegressor().fit()": multitask.KernelRegressor(**kernel).fit(X, X[:, 0], task=site),
        "NetworkClassifier().fit()": multitask.NetworkClassifier(max_iter=3).fit(X, y, task=site),
        "aggregate()": multitask.aggregate([[-4, 1, 1], [6, 1, 1]]),
        "Objective()": bowls[0],
        "evolve()": multitask.evolve(bowls, evaluations=200, population=10),
        "select_features()": multitask.select_features(pair, evaluations=80, population=10),
        "BayesianOptimiser()": optimiser,
        "BayesianOptimiser().ask()": optimiser.ask(),
        "BayesianOptimiser().predict()": optimiser.predict({"x": 0.3}),
        "Real()": multitask.Real(0, 1),
        **{f"rules.{name}()": getattr(tasksim.rules, name)() for name in _PLAIN_RULES},
    }


_PLAIN_RULES = ("Forest", "Histogram", "Neighbors", "Network", "PrunedTree", "Tree")


def _ours(cls):
    return cls.__module__.partition(".")[0] == "tasksim"


@cache
def _manual_words():
    text = "\n".join(page.read_text("utf-8") for page in (CHECKOUT / "docs").glob("*.md"))
    return set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`|>>> .*", text))))


def documented(path, owner, name):
    """Return whether the manual or a docstring offers this member."""
    cls = owner if inspect.isclass(owner) else type(owner)
    bases = [base for base in cls.__mro__ if _ours(base)]
    if name in _PROTOCOLS or name in _INHERITED:
        return name != "__call__" or any(name in vars(base) for base in bases)
    if name.startswith("_") or any(name in _INTERNAL.get(base.__name__, ()) for base in bases):
        return False
    definitions = [vars(base)[name] for base in bases if name in vars(base)]
    if name.endswith("_request") or (hasattr(cls, name) and not definitions):
        return False
    if any(hasattr(member, "__get__") and member.__doc__ for member in definitions):
        return True
    words = re.findall(r"\w+", " ".join(base.__doc__ or "" for base in bases))
    return name in words or name in _manual_words()


def arguments(function):
    """Return each argument's name, kind and, if it has one, default."""
    return [
        [p.name, p.kind.name.lower(), *([] if p.default is p.empty else [repr(p.default)])]
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]


def snapshot(wanted):
    """Describe the public names, and each member for which ``wanted(path, owner, name)``."""
    found = {}

    def members(path, owner, ancestors):
        for name in dir(owner):
            inner = f"{path}.{name}"
            if not wanted(inner, owner, name) or not hasattr(owner, name):
                continue
            value = getattr(owner, name)
            if not inspect.isroutine(value) or name in _PROTOCOLS:
                describe(inner, None if inspect.isclass(owner) else value, ancestors)
            elif not (callable(value) and _ours(value)):
                found[inner] = {}
            else:
                found[inner] = {"arguments": arguments(value)}
                if name == "to_dict" and not inspect.isclass(owner):
                    found[f"{inner}()"] = {"fields": json_fields(plain(value()))}

    def describe(path, value, ancestors=()):
        kind = next((name for name, cls in _KINDS.items() if isinstance(value, cls)), None)
        found[path] = {"kind": kind} if kind else {}
        if isinstance(value, pd.DataFrame):
            index = [name for name in value.index.names if name]
            found[path] = {"kind": "DataFrame", "columns": [*map(str, value)], "index": index}
        elif _ours(type(value)) and type(value) not in ancestors:
            members(path, value, (*ancestors, type(value)))

    for package in ("tasksim", *(f"tasksim.{name}" for name in PACKAGES)):
        module = import_module(package)
        for name in module.__all__:
            path, value = f"{package}.{name}", getattr(module, name)
            if inspect.isclass(value) and issubclass(value, Exception):
                found[path] = {"bases": [base.__name__ for base in value.__mro__[1:-1]]}
            elif callable(value):
                found[path] = {} if _is_returned(value) else {"arguments": arguments(value)}
                if inspect.isclass(value):
                    members(path, value, ())
            else:
                found[path] = {}
    # A class with an example of its own is described there, and not wherever else it is held.
    classes = {type(value) for value in results().values()}
    for path, value in results().items():
        describe(path, value, tuple(classes - {type(value)}))
    return found


def _is_returned(value):
    """Return whether this is a class that only tasksim constructs, such as a result."""
    return (
        inspect.isclass(value)
        and bool(inspect.signature(value).parameters)
        and ("Parameters\n" not in value.__doc__)
    )


def changed_arguments(old, new):
    """Return a line for each change that could break a call."""
    lines, now = [], {name: (kind, default) for name, kind, *default in new}
    for position, (name, kind, *default) in enumerate(old):
        if kind.startswith("var_"):
            if kind not in [argument[1] for argument in new]:
                lines.append(f"no longer takes *{name}")
        elif name not in now:
            lines.append(f"lost the argument {name}")
        else:
            if now[name][0] not in (kind, "positional_or_keyword"):
                lines.append(f"made {name} {now[name][0]}")
            elif kind.startswith("positional") and list(now).index(name) != position:
                lines.append(f"moved {name} from position {position}")
            if default and now[name][1] != default:
                lines.append(f"changed the default of {name} from {default} to {now[name][1]}")
    known = {name for name, *_ in old}
    return lines + [
        f"requires the new argument {name}"
        for name, (kind, default) in now.items()
        if name not in known and not default and not kind.startswith("var_")
    ]


def changes(old, new):
    """Return a line for each way in which ``new`` offers less than ``old``."""
    lines = []
    for path, was in old.items():
        if (now := new.get(path)) is None:
            lines.append(f"{path} is gone")
            continue
        faults = changed_fields(was.get("fields", {}), now.get("fields", {}))
        if "arguments" in was and "arguments" not in now:
            faults.append("can no longer be called")
        elif "arguments" in was:
            faults += changed_arguments(was["arguments"], now["arguments"])
        if "kind" in was and was["kind"] != now.get("kind"):
            faults.append(f"was a {was['kind']} and is a {now.get('kind')}")
        for part in ("columns", "index", "bases"):
            lost = [name for name in was.get(part, ()) if name not in now.get(part, ())]
            faults += [f"lost {lost} from its {part}"] if lost else []
        lines += [f"{path}: {fault}" for fault in faults]
    return lines
