"""Connected regions of one label, found from labelled points.

A point's *depth* is how many of its nearest points share its label before the first that
does not. Being a count, it means the same in dense and sparse places and in any dimension.
Regions grow from their deepest points, and two are joined where they meet unless the neck
between them is shallow. That keeps XOR's quadrants apart at the origin.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tasksim._base import Booleans, Floats, Integers
from tasksim.similarity._recovered._votes import blocks, query_neighbours

#: Depth is counted no further, so a real neck of any width is crossed once rows are plenty.
_DEEPEST = 48
#: A neck joins two regions if its depth is this share of the shallower one's peak.
_NECK = 0.4
#: A neck of this share may be real, or may be the blurred point where two corners meet.
_NARROW_NECK = 0.2
#: A region whose peak is below this joins whatever it touches.
_LEAST_PEAK = 8
_LEAST_POINTS = 5
#: Each point is linked to at most this many neighbours.
_LINKS = 12
#: A bridge may start from a point whose depth is this share of its region's peak.
_DEEP = 0.8
#: How many such points are tried.
_BRIDGE_ENDS = 120
#: Points thin out where a neighbourhood is over this many times as wide as usual. Evenly spread
#: points reach it only in the corner of a box.
_THIN = 2
#: A narrower neighbourhood holds equal points, which only jitter has parted.
_LEAST_RADIUS = 1e-6


@dataclass(frozen=True, eq=False)
class Regions:
    """Points with their region numbers, largest region first.

    ``labels`` holds each region's label. Regions that would be one if narrow necks were real
    have the same number in ``necked``.
    """

    tree: KDTree
    numbers: Integers
    labels: Integers
    necked: Integers

    @cached_property
    def clusters(self) -> Integers:
        """One number for all regions that may be one cell, for all that the points show.

        Two regions of one label may be joined by a passage too thin to see if they come within
        one neighbourhood, or by one beyond the points if both thin out. But where two pairs of
        regions cross, as XOR's quadrants do, they are taken to touch at a point.
        """
        distances, rows = query_neighbours(self.tree, self.tree.data, _DEEPEST)
        own = np.eye(len(self.labels), dtype=np.float32)[self.numbers]  # (points, regions)
        near = np.zeros_like(own)
        np.put_along_axis(near, self.numbers[rows], 1, axis=1)
        regions_of_label = near @ np.eye(self.labels.max() + 1)[self.labels]
        crossing = (regions_of_label > 1).sum(axis=1) > 1
        plain, crossed = (own[where].T @ near[where] for where in (~crossing, crossing))
        plain, crossed = plain + plain.T, crossed + crossed.T

        radius = distances[:, -1]
        thin = own[radius > _THIN * max(float(np.median(radius)), _LEAST_RADIUS)].any(axis=0)
        passable = (plain > crossed) | (np.outer(thin, thin) & (crossed == 0))
        links = passable & np.equal.outer(self.labels, self.labels)
        links |= np.equal.outer(self.necked, self.necked)
        return connected_components(sparse.csr_array(links), directed=False)[1]

    def locate(self, points: Floats) -> Integers:
        """Return, for each point, the regions of a few points near it, nearest first."""
        near = [self.numbers[query_neighbours(self.tree, block, 6)[1]] for block in blocks(points)]
        return np.concatenate(near)

    def pick(self, near: Integers, labels: Integers) -> Integers:
        """Choose from :meth:`locate` the first region with the point's label, else the first."""
        first = (self.labels[near] == labels[:, None]).argmax(axis=1)
        return np.asarray(near[np.arange(len(near)), first])


def find_regions(points: Floats, labels: Integers) -> Regions:
    """Group distinct, shuffled points into regions."""
    tree = KDTree(points)
    neighbours = query_neighbours(tree, points, _DEEPEST)[1]
    depth = _leading(labels[neighbours] == labels[:, None])
    # A link never leaves the ball around its start in which all points share one label.
    starts, places = np.nonzero(np.arange(_LINKS) < depth[:, None])
    ends = neighbours[starts, places]
    groups = _join(depth, starts, ends, np.minimum(depth[starts], depth[ends]), _NECK)

    across = groups[starts] != groups[ends]
    starts, ends = starts[across], ends[across]
    peaks = _peaks(groups, depth)
    near, far = _bridges(points, labels, groups, depth, peaks)
    links = (
        groups[np.append(starts, near)],
        groups[np.append(ends, far)],
        np.append(np.minimum(depth[starts], depth[ends]), _necks(tree, labels, near, far, depth)),
    )
    groups, necked = (_join(peaks, *links, neck)[groups] for neck in (_NECK, _NARROW_NECK))

    sizes = np.bincount(groups)
    kept = sizes[groups] >= min(_LEAST_POINTS, sizes.max())
    _, first, numbers = np.unique(groups[kept], return_index=True, return_inverse=True)
    order = np.lexsort((first, -np.bincount(numbers)))
    examples = np.flatnonzero(kept)[first[order]]
    return Regions(
        KDTree(points[kept]), np.argsort(order)[numbers], labels[examples], necked[examples]
    )


def _peaks(groups: Integers, depth: Integers) -> Integers:
    peaks = np.zeros(groups.max() + 1, dtype=int)
    np.maximum.at(peaks, groups, depth)
    return peaks


def _leading(same: Booleans) -> Integers:
    return np.asarray(np.logical_and.accumulate(same, axis=1).sum(axis=1))


def _join(
    depth: Integers, starts: Integers, ends: Integers, necks: Integers, share: float
) -> Integers:
    """Merge items along links, deepest neck first, and return each item's group."""

    def graph(a: Integers, b: Integers, values: Integers, size: int) -> sparse.csr_array:
        return sparse.csr_array((values, (a.astype(np.int32), b.astype(np.int32))), (size, size))

    sure = necks >= share * _DEEPEST
    links = graph(starts[sure], ends[sure], necks[sure], len(depth))
    count, groups = connected_components(links, directed=False)

    # Of all other links, only those of a maximum spanning forest can decide anything.
    order = np.argsort(-necks, kind="stable")
    order = order[(necks[order] > 0) & (groups[starts[order]] != groups[ends[order]])]
    a, b = groups[starts[order]], groups[ends[order]]
    once = np.unique(a.astype(np.int64) * count + b, return_index=True)[1]
    forest = minimum_spanning_tree(graph(a[once], b[once], once + 1, count))
    chosen = np.sort(forest.data).astype(int) - 1
    parent, peak = list(range(count)), _peaks(groups, depth).tolist()

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for start, end, neck in np.column_stack([a, b, necks[order]])[chosen].tolist():
        low, high = root(start), root(end)
        if peak[low] > peak[high]:
            low, high = high, low
        if peak[low] < _LEAST_PEAK or neck >= share * peak[low]:
            parent[low] = high
    return np.unique([root(item) for item in range(count)], return_inverse=True)[1][groups]


def _bridges(
    points: Floats, labels: Integers, groups: Integers, depth: Integers, peaks: Integers
) -> tuple[Integers, Integers]:
    """Propose links from deep points to the nearest deep points of like-labelled groups.

    Neighbours do not reach across empty space, which lies between clusters and between the
    values of a discrete column, but cells do.
    """
    deep = np.flatnonzero((depth >= _DEEP * peaks[groups]) & (depth >= _LEAST_POINTS))
    one_each = deep[np.unique(groups[deep], return_index=True)[1]]
    candidates = np.union1d(one_each[: 4 * _BRIDGE_ENDS], deep[:_BRIDGE_ENDS])
    distances = cdist(points[candidates], points[candidates])
    distances[
        (labels[candidates] != labels[candidates, None])
        | (groups[candidates] == groups[candidates, None])
    ] = np.inf
    starts, ends = np.nonzero(np.triu(np.isfinite(distances)))
    order = np.argsort(distances[starts, ends], kind="stable")
    starts, ends = candidates[starts[order]], candidates[ends[order]]
    pairs = np.sort([groups[starts], groups[ends]], axis=0)
    shortest = np.sort(np.unique(pairs[0] * len(peaks) + pairs[1], return_index=True)[1])
    shortest = shortest[: 8 * len(one_each)]
    return starts[shortest], ends[shortest]


def _necks(
    tree: KDTree, labels: Integers, starts: Integers, ends: Integers, depth: Integers
) -> Integers:
    """Return the least depth on each straight line, halving it until one-label balls cover it."""
    necks = np.minimum(depth[starts], depth[ends])
    lines, a, b = np.arange(len(starts)), tree.data[starts], tree.data[ends]
    for _ in range(7):
        if not len(lines):
            break
        middle = (a + b) / 2
        distances, rows = query_neighbours(tree, middle, _DEEPEST)
        found = _leading(labels[rows] == labels[starts[lines], None])
        np.minimum.at(necks, lines, found)
        radius = distances[np.arange(len(lines)), found - 1]
        again = (radius < 0.45 * np.linalg.norm(a - b, axis=1)) & (necks[lines] > 1)
        lines = np.tile(lines[again], 2)
        a, b = np.vstack([a[again], middle[again]]), np.vstack([middle[again], b[again]])
    return np.where(necks >= _LEAST_POINTS, necks, 0)
