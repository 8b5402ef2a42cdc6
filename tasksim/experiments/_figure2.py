"""Figure 2: choosing a pretrained network for a CIFAR-100 task."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Progress,
    check_integer,
    check_seed,
    check_writable,
    iterate_jobs,
    to_json,
    write_file,
)
from tasksim.experiments._cifar import Cifar, read_cifar
from tasksim.experiments._convnet import Trainer, choose_device, steady_arithmetic
from tasksim.experiments._pretraining import Pretraining, parse_result
from tasksim.experiments._replication import CLASSES, check_sizes, replicate

_FEWEST_HELD_OUT = 10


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
    progress: Progress | None = None,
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
    progress : callable or None
        Called with (replications done, replications in all).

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
    listed = check_sizes(sizes)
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
    if progress is not None:
        progress(first, replications)
    jobs = iterate_jobs(
        _replicate, missing, corpus, settings, device, n_jobs=n_jobs, prefer="processes"
    )
    for done, new in enumerate(jobs, first + 1):
        records = sorted(records + new, key=lambda record: record["replication"])
        if path is not None:
            write_file(path, to_json(Pretraining(pd.DataFrame(records), settings).to_dict()) + "\n")
        if progress is not None:
            progress(done, replications)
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
    needed = -(-largest // CLASSES) + _FEWEST_HELD_OUT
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


def _replicate(
    replication: int, corpus: Cifar, settings: dict[str, Any], device: str | None
) -> list[dict[str, Any]]:
    trainer = Trainer(choose_device(device), settings["epochs"])
    with steady_arithmetic():
        return replicate(replication, corpus.images, corpus.fine, corpus.coarse, trainer, settings)
