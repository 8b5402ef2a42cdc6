"""Figure 2: choosing a pretrained network, on CIFAR-100 and in miniature on digits."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Array,
    Floats,
    InputError,
    Integers,
    ProgressOption,
    as_progress,
    check_integer,
    check_seed,
    check_writable,
    child_seeds,
    iterate_jobs,
    run_jobs,
    to_json,
    write_file,
)
from tasksim.experiments._corpora import Cifar, read_cifar
from tasksim.experiments._figure2_networks import (
    CLASSES,
    ConvNets,
    Networks,
    Perceptrons,
    choose_device,
    steady_arithmetic,
)
from tasksim.experiments._pretraining import METHODS, SOURCES, Pretraining, parse_result
from tasksim.similarity import agreement

#: Images of each class that must be left to test on.
_FEWEST_HELD_OUT = 10
#: A style has at least 87 digits, so this leaves a third of a task's rows to hold out.
_MOST_DIGIT_ROWS = 300


def figure2(
    data: str | os.PathLike[str],
    *,
    replications: int = 20,
    sizes: Iterable[int] = (125, 250, 375, 500),
    epochs: int = 20,
    output: str | os.PathLike[str] | None = None,
    device: str | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> Pretraining:
    """Pretrain on a similar and a dissimilar source, and measure ETS and accuracy on a target.

    Needs the ``torch`` extra. A replication takes about a minute on one core.

    Parameters
    ----------
    data : path
        CIFAR-100's binary archive, packed or not, or ``.npz`` shards.
    replications : int
        How many times the three tasks are drawn.
    sizes : iterable of int
        Numbers of target rows to train on. Rows beyond the greatest are held out.
    epochs : int
        Passes over the rows, for every network.
    output : path or None
        A JSON file, rewritten after each replication. Replications that it already holds are
        not run again, so the same call resumes an interrupted run.
    device : str or None
        A PyTorch device. None takes a GPU if there is one.
    seed : int
        Seeds the tasks and the networks.
    n_jobs : int or None
        Replications run at once. The result does not depend on it.
    progress : callable, bool or None
        Called with (replications done, replications in all). True shows a bar.

    Returns
    -------
    Pretraining
        Each replication's measurements, and their means with intervals.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Figure 2 and Appendix C.

    Examples
    --------
    >>> result = figure2("cifar-100-binary.tar.gz", output="figure2.json")  # doctest: +SKIP

    :func:`figure2_miniature` gives a result of the same kind, with no download:

    >>> from tasksim.experiments import figure2_miniature
    >>> result = figure2_miniature(replications=2, sizes=[10])
    >>> result.lead.loc["frozen", ["ets", "accuracy"]].index.tolist()
    [10]
    """
    replications = check_integer("replications", replications, 1)
    listed = _check_sizes(sizes)
    settings: dict[str, Any] = {
        "seed": check_seed(seed),
        "sizes": listed,
        "epochs": check_integer("epochs", epochs, 1),
    }
    path = None if output is None else check_writable(output)
    choose_device(device)
    corpus = read_cifar(data)
    settings |= {"images_per_class": _images_per_class(corpus, listed[-1], data)}
    settings |= {"data": corpus.digest()}

    records = _saved_records(path, settings)
    missing = sorted(set(range(replications)) - {record["replication"] for record in records})
    first = replications - len(missing)
    report = as_progress(progress)
    report(first, replications)
    jobs = iterate_jobs(
        _replicate_on_cifar, missing, corpus, settings, device, n_jobs=n_jobs, prefer="processes"
    )
    for done, new in enumerate(jobs, first + 1):
        records = sorted(records + new, key=lambda record: record["replication"])
        if path is not None:
            write_file(path, to_json(Pretraining(pd.DataFrame(records), settings).to_dict()) + "\n")
        report(done, replications)
    wanted = [record for record in records if record["replication"] < replications]
    return Pretraining(pd.DataFrame(wanted), settings)


def _images_per_class(corpus: Cifar, largest: int, data: object) -> int:
    groups = np.bincount(np.unique([corpus.fine, corpus.coarse], axis=1)[1])
    if np.count_nonzero(groups >= 2) < 2 * CLASSES or 1 in groups:
        raise InputError(
            f"{data} holds too few classes: Figure 2 needs {2 * CLASSES} coarse classes, each with "
            "at least two fine ones. Use the whole of CIFAR-100."
        )
    count = int(np.unique(corpus.fine, return_counts=True)[1].min())
    needed = math.ceil(largest / CLASSES) + _FEWEST_HELD_OUT
    if count < needed:
        raise InputError(
            f"{data} has {count} images of its smallest class, but {largest} target rows and some "
            f"to hold out need {needed}. Give more images, or smaller sizes."
        )
    return count


def _saved_records(path: Path | None, settings: dict[str, Any]) -> list[dict[Any, Any]]:
    if path is None or not path.is_file():
        return []
    try:
        saved = parse_result(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Choose another path.") from error
    for name, value in settings.items():
        if saved.settings.get(name) != value:
            raise InputError(
                f"{path} holds a run with {name} = {saved.settings.get(name)}, not {value}, so it "
                "cannot be resumed. Repeat its settings, or choose another output file."
            )
    return saved.records.to_dict("records")


def _replicate_on_cifar(
    replication: int, corpus: Cifar, settings: dict[str, Any], device: str | None
) -> list[dict[str, Any]]:
    networks = ConvNets(choose_device(device), settings["epochs"])
    with steady_arithmetic():
        return replicate(replication, corpus.images, corpus.fine, corpus.coarse, networks, settings)


def figure2_miniature(
    *,
    replications: int = 10,
    sizes: Iterable[int] = (5, 10, 20, 40),
    width: int = 32,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> Pretraining:
    """Run Figure 2's design on 8 × 8 digits, in seconds and without PyTorch.

    A digit stands for a coarse class, and its two styles of writing for fine classes. The target
    is five digits in one style; the similar source is the same digits in the other style, and the
    dissimilar source is the other five digits.

    Parameters
    ----------
    replications : int
        How many times the three tasks are drawn.
    sizes : iterable of int
        Numbers of target rows to train on, up to 300. Rows beyond the greatest are held out.
    width : int
        ReLU units in the networks' one hidden layer.
    seed : int
        Seeds the tasks and the networks.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (replications done, replications in all). True shows a bar.

    Returns
    -------
    Pretraining
        Each replication's measurements, and their means with intervals.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Section 5.1.1.

    Examples
    --------
    >>> figure2_miniature(replications=2, sizes=[10])
    Pretraining(replications=2, rows=[10])
    """
    images, styles, digits = _styled_digits()
    settings = {
        "seed": check_seed(seed),
        "sizes": _check_sizes(sizes, _MOST_DIGIT_ROWS),
        "width": check_integer("width", width, 1),
        "images_per_class": int(np.bincount(styles).min()),
        "data": "digits",
    }
    numbers = range(check_integer("replications", replications, 1))
    shared = images, styles, digits, Perceptrons(width), settings
    parts = run_jobs(replicate, numbers, *shared, n_jobs=n_jobs, progress=progress)
    return Pretraining(pd.DataFrame([record for part in parts for record in part]), settings)


@cache
def _styled_digits() -> tuple[Floats, Integers, Integers]:
    """Return images, styles and digits. Styles halve a digit along its first principal axis."""
    from sklearn.datasets import load_digits
    from sklearn.decomposition import PCA

    images, digits = load_digits(return_X_y=True)
    styles = 2 * digits
    for digit in np.unique(digits):
        position = PCA(1, svd_solver="full").fit_transform(images[digits == digit])[:, 0]
        styles[digits == digit] += position > np.median(position)
    return (images - images.mean(axis=0)) / 16, styles, digits


def _check_sizes(sizes: Iterable[int], most: int | None = None) -> list[int]:
    """Return numbers of target rows, distinct and ascending."""
    given = sizes if isinstance(sizes, Iterable) else [sizes]
    listed = sorted({check_integer("Each of sizes", size, CLASSES, most) for size in given})
    if not listed:
        raise InputError("sizes is empty. Give numbers of target rows, such as [25, 50].")
    return listed


def draw_classes(fine: Integers, coarse: Integers, rng: np.random.Generator) -> Integers:
    """Return the fine classes of the target, the similar source and the dissimilar source."""
    groups = rng.permutation(np.unique(coarse))[: 2 * CLASSES]
    members = [rng.permutation(np.unique(fine[coarse == group]))[:2] for group in groups]
    shared, other = np.split(np.array(members), 2)
    return np.array([shared[:, 0], shared[:, 1], other[:, 0]])


def replicate(
    replication: int,
    images: Array,
    fine: Integers,
    coarse: Integers,
    networks: Networks,
    settings: Mapping[str, Any],
) -> list[dict[str, Any]]:
    """Draw three tasks, and return a record for each source, size and method."""
    rng = np.random.default_rng([settings["seed"], replication])
    count, held = settings["images_per_class"], slice(max(settings["sizes"]), None)
    # Classes take turns, so that the first rows of a task are balanced however many they are.
    y = np.tile(np.arange(CLASSES), count)
    tasks = []
    for classes in draw_classes(fine, coarse, rng):
        members = [rng.permutation(np.flatnonzero(fine == label))[:count] for label in classes]
        tasks.append(networks.prepare(images[np.column_stack(members).ravel()]))
    X, *sources = tasks
    seed, *source_seeds = child_seeds(rng, 1 + len(SOURCES))

    def train(rows: int, start: Any = None) -> Integers:
        body, head = networks.fit(X[:rows], y[:rows], seed, start)
        return networks.decide(head, networks.features(body, X))

    alone = {rows: train(rows) for rows in settings["sizes"]}
    records = []
    for source, source_images, source_seed in zip(SOURCES, sources, source_seeds, strict=True):
        body, _ = networks.fit(source_images, y, source_seed)
        Z = networks.features(body, X)
        for rows, own in alone.items():
            frozen = networks.decide(networks.fit_head(Z[:rows], y[:rows], seed), Z)
            for method, borrowed in zip(METHODS, (frozen, train(rows, body)), strict=True):
                records.append(
                    {
                        "replication": replication,
                        "method": method,
                        "rows": rows,
                        "source": source,
                        "ets": agreement(own[held], borrowed[held]),
                        "ets_in_sample": agreement(own[:rows], borrowed[:rows]),
                        "accuracy": float(np.mean((borrowed == y)[held])),
                        "accuracy_alone": float(np.mean((own == y)[held])),
                    }
                )
    return records
