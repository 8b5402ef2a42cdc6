"""What every result offers. A new kind of result adds a row to BUILDERS."""

import json
import pickle
import pkgutil
from functools import cache
from importlib import import_module

import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.tree import DecisionTreeClassifier

import tasksim
from tasksim import distributions as d
from tasksim import experiments, multitask
from tasksim._base._results import Result

#: Users' text that must stay text. Builders put it in a name wherever their result shows one.
MARKUP = "<i>x</i>"

PUBLIC = ("data", "experiments", "multitask", "similarity", "transfer")


@cache
def pair(rows=60):
    target, source = d.xor().named(f"xor {MARKUP}"), d.quads().named(f"quads {MARKUP}")
    return target.sample(rows, seed=0), source.sample(rows, seed=1)


def classes():
    task = d.quads().sample(120)
    return task.relabel([f"{label} {MARKUP}" for label in task.y])


def numeric():
    X = pair()[0].X
    return tasksim.Task(X, X.sum(axis=1), f"sum {MARKUP}", outcome="number")


def models():
    source = pair()[1]
    return {MARKUP: DecisionTreeClassifier().fit(source.X, source.y), "raw": lambda X: X}


def tuning():
    tasks, prior = pair(), multitask.similarity_prior(pair())
    return multitask.tune_machine(
        tasks, tasks, prior, target=tasks[0].name, mode="warm_start", budget=2
    )


def evolution():
    objectives = [multitask.Objective(sum, [(0, 1)], name) for name in (MARKUP, "b")]
    return multitask.evolve(objectives, evaluations=40, population=5)


def optimiser():
    return multitask.BayesianOptimiser({"x": (0, 1)}, [MARKUP]).run(lambda _, p: p["x"], 2)


BUILDERS = {
    "exact": lambda: tasksim.exact_similarity(d.xor().named(MARKUP), d.rotated_xor()),
    "cells": lambda: tasksim.CellTable([[0.5, 0.1], [0.2, 0.2]], [MARKUP, "b"]),
    "cell means": lambda: built("empirical, numeric").cells,
    "empirical, numeric": lambda: tasksim.empirical_similarity(numeric(), pair()[1]),
    "empirical": lambda: tasksim.empirical_similarity(*pair()),
    "recovered": lambda: tasksim.recovered_similarity(*pair(600)),
    "recovered, not reliable": lambda: tasksim.recovered_similarity(*pair(20)),
    "matrix": lambda: tasksim.similarity_matrix(pair()),
    "differences": lambda: tasksim.differences(pair(200)[0], d.rotated_xor().sample(200)),
    "plane": lambda: tasksim.similarity.cell_plane(classes(), pair()[1]),
    "classes": lambda: tasksim.class_similarity(classes(), repeats=1),
    "ranking": lambda: tasksim.rank_models(pair()[0], models()),
    "comparison": lambda: tasksim.compare(pair()[0], pair()[1]),
    "explanation": lambda: built("comparison").explain(),
    "prior": lambda: multitask.similarity_prior(pair()),
    "kernel gains": lambda: multitask.kernel_gains(pair(), gamma=1, regularisation=0.1, cv=2),
    "network gains": lambda: multitask.network_gains(pair(), max_iter=3),
    "selection": lambda: multitask.select_features(pair(), evaluations=20, population=5),
    "evolution": evolution,
    "optimiser": optimiser,
    "tuning": tuning,
    "aggregation": lambda: multitask.aggregate([[-4, 1, 1], [6, 1, 1]]),
    "aggregation, opposed": lambda: multitask.aggregate([[1, 0], [-1, 0]]),
    "figure 1": lambda: experiments.figure1([d.xor().named(MARKUP), d.quads()], rows=30),
    "figure 1, recovered": lambda: built("figure 1").recover(),
    "figure 2": lambda: experiments.figure2_miniature(replications=1, sizes=[5], width=4),
    "figure 3": lambda: experiments.figure3(languages=["por", "spa", "rus"], max_rows=20),
}


@cache
def built(name):
    return BUILDERS[name]()


@pytest.fixture(params=BUILDERS)
def result(request):
    return built(request.param)


def descendants(base):
    return {kind for child in base.__subclasses__() for kind in (child, *descendants(child))}


def test_every_kind_of_result_has_a_builder():
    for package in PUBLIC:
        path = import_module(f"tasksim.{package}").__path__
        for module in pkgutil.walk_packages(path, f"tasksim.{package}."):
            import_module(module.name)
    kinds = {kind for kind in descendants(Result) if not kind.__abstractmethods__}
    kinds.remove(multitask.Gains)  # only a base
    assert kinds == {type(built(name)) for name in BUILDERS}


def test_its_class_is_public(result):
    kind = type(result)
    home = kind.__module__.split(".")[1]
    package = import_module(f"tasksim.{'similarity' if home == '_differences' else home}")
    assert kind.__name__ in package.__all__
    assert getattr(package, kind.__name__) is kind


def test_the_figure_draws_something_and_escapes_names(result):
    figure = result.plot()
    assert isinstance(figure, go.Figure)
    assert figure.data or figure.layout.shapes
    assert MARKUP not in json.dumps(json.loads(figure.to_json()))


def test_the_frame_is_the_callers_to_change(result):
    frame = result.to_frame()
    assert isinstance(frame, pd.DataFrame)
    assert not frame.empty
    before = frame.copy()
    frame[frame.columns[0]] = None
    pd.testing.assert_frame_equal(result.to_frame(), before)


def test_the_dictionary_is_strict_json(result):
    fields = result.to_dict()
    assert json.loads(json.dumps(fields, allow_nan=False)) == fields
    assert fields["format_version"] == 1
    assert fields["notes"] == list(result.notes)
    assert len(fields) > 2


def test_notes_are_distinct_strings_worded_for_python(result):
    assert isinstance(result.notes, tuple)
    assert len(set(result.notes)) == len(result.notes)
    assert all(isinstance(note, str) and note and " --" not in note for note in result.notes)


def test_the_notebook_view_holds_the_table_and_notes_as_text(result):
    view = result._repr_html_()
    assert "<table" in view
    assert view.count("<li>") == len(result.notes)
    assert MARKUP not in view


def test_it_survives_pickling(result):
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
