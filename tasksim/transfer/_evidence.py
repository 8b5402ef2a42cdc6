"""What all the models say of some rows, arranged for weighing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tasksim._base import Array, Floats
from tasksim.transfer._links import SourceLink, find_link
from tasksim.transfer._outcomes import Outcome, Summary, columns_by_name, take_columns
from tasksim.transfer._pools import Pool

#: The strategies that a model reports.
OWN_CELLS = "the target's own cells"
AS_IT_IS = "the source's model as it is"
POOLED = "pooled rows"
SOURCE_CELLS = "the source's cells, re-voted"
SOURCE_MODEL = "the source's model, relabelled"
BOTH_CELLS = "the target's cells cut along the source's predictions"

#: Within a pool, the share of the models of its single sources, beside those of all its rows.
_SINGLES_SHARE = 0.27


@dataclass(frozen=True, eq=False)
class Block:
    """What one pool says of some rows.

    Attributes
    ----------
    direct : ndarray of shape (rows, pool's width, members)
        Each of its sources' evidence, then that of each model of the pooled rows.
    starts : ndarray of shape (members,)
        Those members' shares of the starting weight.
    revoted : ndarray of shape (rows, target's width, 2)
        Its sources' mean evidence after re-voting.
    """

    pool: Pool
    direct: Floats
    starts: Floats
    revoted: Floats

    @classmethod
    def of(
        cls,
        pool: Pool,
        singles: Sequence[tuple[Summary, Floats, Floats]],
        pooled: tuple[Mapping[str, float], Floats] | None,
    ) -> Block:
        """Join each member's (outcome, direct, re-voted) with the pool's (weights, evidence)."""
        shares = np.sqrt(pool.sizes) / np.sqrt(pool.sizes).sum()
        direct = np.stack(
            [take_columns(found, columns_by_name(pool.outcome, own)) for own, found, _ in singles],
            axis=-1,
        )
        revoted = np.average([found for *_, found in singles], axis=0, weights=shares)
        if pooled is not None and pooled[0]:
            direct = np.concatenate([direct, pooled[1]], axis=-1)
            shares = np.r_[
                _SINGLES_SHARE * shares, (1 - _SINGLES_SHARE) * np.array([*pooled[0].values()])
            ]
        return cls(pool, direct, shares, revoted.astype(np.float32))

    def __getitem__(self, rows: Array) -> Block:
        return Block(self.pool, self.direct[rows], self.starts, self.revoted[rows])

    def link(self, outcome: Outcome, draws: int) -> SourceLink:
        return find_link(self.pool, self.direct @ self.starts, self.revoted, outcome, draws)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the target's own models, the pools and any joint model say of some rows.

    ``joint_shares`` has the strategy of each member of the joint model, and the share of the
    sources' starting weight that it takes.
    """

    own: Floats
    own_starts: Floats
    blocks: Sequence[Block] = ()
    joint: Floats | None = None
    joint_shares: Sequence[tuple[str, float]] = ()

    def __getitem__(self, rows: Array) -> Evidence:
        joint = None if self.joint is None else self.joint[rows]
        return replace(self, own=self.own[rows], blocks=[b[rows] for b in self.blocks], joint=joint)
