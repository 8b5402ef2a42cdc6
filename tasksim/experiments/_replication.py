"""One replication of Figure 2's design, for any images and any kind of network."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from tasksim._base import Array, InputError, Integers, check_integer, child_seeds
from tasksim.similarity import agreement

CLASSES = 5
SOURCES = ("similar", "dissimilar")
METHODS = ("frozen", "fine-tuned")


class Networks(Protocol):
    """Trains bodies (images to features: the transformer) and heads (features to classes)."""

    def prepare(self, images: Array) -> Any:
        """Return images in the form that the other methods take."""

    def fit(self, X: Any, codes: Integers, seed: int, start: Any = None) -> tuple[Any, Any]:
        """Train a new head on a new body, or on a copy of the body ``start``."""

    def fit_head(self, Z: Any, codes: Integers, seed: int) -> Any:
        """Train a new head on frozen features."""

    def features(self, body: Any, X: Any) -> Any:
        """Return each image's features."""

    def decide(self, head: Any, Z: Any) -> Integers:
        """Return the class of each row of features."""


def check_sizes(sizes: Iterable[int], most: int | None = None) -> list[int]:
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
