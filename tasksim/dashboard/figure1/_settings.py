"""Figure 1's link, and the controls that change it."""

from __future__ import annotations

from dataclasses import dataclass

from tasksim._base import Progress
from tasksim.dashboard import shell
from tasksim.dashboard.shell import SEED, Link, RuleField
from tasksim.dashboard.toys import (
    RECOVERY_COST,
    ROWS,
    TOY_ROWS_A_SECOND,
    DistributionsField,
    DistributionSpec,
    pick_distributions,
)
from tasksim.experiments import FINE_RULE, Figure1, figure1
from tasksim.rules import rule_text

MOST = 8

FIELDS = {
    "tasks": DistributionsField(("xor", "quads", "rxor", "fxor"), MOST),
    "coarse": RuleField(rule_text("pruned")),
    "fine": RuleField(FINE_RULE),
    "rows": ROWS,
    "seed": SEED,
}

#: Roughly what each pair of distributions adds to a stage of the work, whatever the rows.
_SECONDS_A_PAIR = 0.03


@dataclass(frozen=True)
class Figure1Settings:
    """The arguments of ``experiments.figure1``, as the page holds them."""

    tasks: tuple[DistributionSpec, ...]
    coarse: str
    fine: str
    rows: int
    seed: int

    @classmethod
    def of(cls, link: Link) -> Figure1Settings:
        return cls(*(link[name] for name in FIELDS))

    @property
    def seconds(self) -> float:
        """A rough cost of :meth:`compute`."""
        return self._seconds(shell.rule_cost(self.coarse) + shell.rule_cost(self.fine))

    @property
    def recovery_seconds(self) -> float:
        """A rough cost of the recovered matrices."""
        return self._seconds(RECOVERY_COST)

    def _seconds(self, cost: int) -> float:
        size = len(self.tasks)
        return cost * self.rows * size / TOY_ROWS_A_SECOND + _SECONDS_A_PAIR * size**2

    def compute(self, progress: Progress) -> Figure1:
        """Return the exact and empirical matrices."""
        return figure1(
            [spec.build() for spec in self.tasks],
            rows=self.rows,
            coarse=self.coarse,
            fine=self.fine,
            seed=self.seed,
            progress=progress,
        )

    def python(self) -> str:
        """Return a script that prints the page's matrices."""
        listed = "".join(f"        {spec.code()},\n" for spec in self.tasks)
        return (
            "from tasksim import distributions as d, experiments, rules\n\n"
            f"result = experiments.figure1(\n    [\n{listed}    ],\n    rows={self.rows},\n"
            f"    coarse={shell.rule_code(self.coarse)},\n    fine={shell.rule_code(self.fine)},\n"
            f"    seed={self.seed},\n)\nrecovered = result.recover()\n"
            "for matrix in result.ts, result.ats, result.ets_coarse, result.ets_fine:\n"
            "    print(matrix.round(2))\n"
            'print(recovered.ts.round(2), recovered.ats.round(2), sep="\\n")'
        )


def open_link() -> Link:
    """Return the page's settings."""
    return Link("figure1", FIELDS)


def pick_rows(link: Link) -> None:
    """Show the sample size, which the estimates follow and the exact values do not."""
    shell.pick_size(link, "rows", "Rows in each sample")


def main_control(link: Link) -> None:
    """Offer the distributions above the matrices on a phone, where the sidebar is out of sight."""
    if shell.on_phone():
        _pick_tasks(link)


def _pick_tasks(link: Link) -> None:
    pick_distributions(link, "tasks", f"**Distributions**: 2 to {MOST}", MOST)


def controls(link: Link) -> None:
    """Show the thumbnails and the settings of ETS."""
    if not shell.on_phone():
        _pick_tasks(link)
    shell.pick_rule(link, "coarse", "Coarse rule")
    shell.pick_rule(link, "fine", "Overpartitioning rule")
    pick_rows(link)
    shell.pick_seed(link)
