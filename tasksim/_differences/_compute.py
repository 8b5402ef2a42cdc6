"""Ask the three questions in turn."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tasksim._base import (
    InputError,
    Note,
    Option,
    Progress,
    as_note,
    distinct_notes,
    stages,
)
from tasksim._differences._conditions import Region
from tasksim._differences._contrast import FEWEST_GROUPS, Contrast
from tasksim._differences._finding import LEVEL, Finding, percent
from tasksim._differences._headline import summarise
from tasksim._differences._inputs import InputShift
from tasksim._differences._outcomes import Outcomes, centred_outcome
from tasksim._differences._overlap import CommonGround, no_overlap
from tasksim._differences._regions import region_table, rule_finding
from tasksim._differences._result import Differences
from tasksim._differences._rows import PooledRows
from tasksim._differences._rule import compare_rules
from tasksim._differences._shares import Shares, compare_levels, compare_shares
from tasksim._tasks import RAISE_MAX_ROWS, Task, check_tasks, prepare
from tasksim.similarity import Predictor

#: The rule's answer says how much of the target it covers, if that is less than this.
_NEARLY_ALL = 0.9


def differences(
    target: Task,
    source: Task,
    *,
    max_rows: int | None = 10_000,
    seed: int = 0,
    progress: Progress | None = None,
) -> Differences:
    """Find how two tables differ: in their inputs, their class shares and their rule.

    Parameters
    ----------
    target, source : Task
        Two tasks with columns in common. If either has no labels, only the inputs are compared.
    max_rows : int or None
        A larger task is sampled down to this many rows, with a note.
    seed : int
        Seeds the folds, the halves and the models.
    progress : callable, optional
        Called with the steps done and their total.

    Returns
    -------
    Differences
        A size, a test and a sentence for each question, the columns that have shifted, and the
        regions where the rule differs.

    References
    ----------
    Lopez-Paz and Oquab (2017), "Revisiting classifier two-sample tests", ICLR.

    Shah and Peters (2020), "The hardness of conditional independence testing and the generalised
    covariance measure", Annals of Statistics 48(3).

    Tan (2019), "On doubly robust estimation for logistic partially linear models", Statistics and
    Probability Letters 155.

    Examples
    --------
    >>> from tasksim import differences, distributions as d
    >>> found = differences(d.xor().sample(400, seed=1), d.rotated_xor().sample(400, seed=2))
    >>> found.headline
    'Same inputs, different rule throughout.'
    """
    given = check_tasks([target, source], one_class=True, numbers=True, unlabelled=True)
    # Class shares and labels are in question, so the sample and the spelling leave them alone.
    pair = prepare(
        given, seed, max_rows=max_rows, stratified=False, remark=RAISE_MAX_ROWS, respell=False
    ).within_memory(copies=4, stratified=False)
    tasks, rows, seed = pair.tasks, PooledRows.pool(pair), pair.seed
    if not np.ptp(rows.X, axis=0).any():
        raise InputError(
            f"{target.name} and {source.name} have the same value in every column and row, so "
            "there is nothing to compare. Add columns that vary."
        )
    advance = stages(progress, 2, 2, 1)
    predictor = Predictor.prepare(rows.X)
    inputs = InputShift.measure(rows, predictor, seed)
    finding = inputs.finding()
    advance[0](1, 1)
    answers = _compare_outcomes(tasks, inputs, finding, predictor, seed, advance[1])
    advance[2](1, 1)

    if answers.follows_shares:
        reason = " No difference was found within a class, so the class shares may explain this."
        finding = replace(finding, sentence=finding.sentence + reason)
    numeric = any(task.outcome == "number" and task.labelled for task in tasks)
    regions = region_table(rows, answers.outcomes, answers.regions, numeric)
    labels = answers.outcomes.labels if answers.outcomes else ()
    headline, brief = summarise(
        finding,
        answers.shares,
        answers.rule,
        inputs.columns,
        labels,
        regions,
        throughout=answers.throughout,
        follows_shares=answers.follows_shares,
        covered=answers.covered,
    )
    warnings = distinct_notes([*(change.sentence for change in labels), *rows.warnings])
    told = [change.sentence for change in labels if change.kind == as_note(headline).kind][:1]
    return Differences(
        *rows.names,
        len(tasks[0]),
        len(tasks[1]),
        "number" if numeric else "class",
        headline,
        brief,
        finding,
        answers.shares.finding,
        answers.rule,
        inputs.columns,
        inputs.outside,
        answers.shares.table,
        answers.shares.explained,
        regions,
        labels,
        warnings,
        tuple(warning for warning in warnings if warning not in told),
        tuple(note for note in (*rows.notes, *answers.notes) if note not in warnings),
        rows.encoder,
        tuple(answers.regions),
    )


@dataclass(frozen=True, eq=False)
class _Answers:
    """The answers to the two questions that need outcomes."""

    shares: Shares
    rule: Finding
    outcomes: Outcomes | None = None
    notes: tuple[str, ...] = ()
    follows_shares: bool = False
    regions: dict[Region, float] = field(default_factory=dict)
    throughout: bool = False
    covered: float = 0.0


def _compare_outcomes(
    tasks: list[Task],
    inputs: InputShift,
    finding: Finding,
    predictor: Predictor,
    seed: int,
    progress: Progress,
) -> _Answers:
    rows = inputs.rows
    if (reason := _incomparable(tasks, rows)) is not None:
        table = pd.DataFrame(columns=["target", "source"], dtype=float)
        shares = Shares(Finding(Note("The outcomes were not compared, because ", reason)), table)
        return _Answers(shares, Finding(Note("The rules were not compared, because ", reason)))
    numeric = tasks[0].outcome == "number"
    ground = CommonGround.find(inputs, predictor, centred_outcome(tasks), seed)
    outcomes = (Outcomes.of_numbers if numeric else Outcomes.of_classes)(tasks, rows, ground, seed)
    progress(1, 1)
    shares = (compare_levels if numeric else compare_shares)(rows, ground, outcomes)
    follows = finding.differs and shares.finding.differs and not numeric
    follows = follows and inputs.p_value(outcomes.codes) >= LEVEL
    if (contrast := Contrast.build(rows, ground, outcomes)) is None:
        untested = Finding(_untested(inputs, ground))
        return _Answers(shares, untested, outcomes, ground.notes, follows)
    test = compare_rules(rows, contrast, ground.features, seed)
    regions = {
        tuple(condition.rounded(rows.values, rows.encoder.features) for condition in region): p
        for region, p in test.regions.items()
    }
    rule = rule_finding(test, region_table(rows, outcomes, regions, numeric), outcomes)
    if (covered := contrast.used[rows.in_target & rows.scored].mean()) < _NEARLY_ALL:
        scope = f" This covers the {percent(covered)} of {rows.names[0]} that has similar rows in "
        rule = replace(rule, sentence=f"{rule.sentence}{scope}{rows.names[1]}.")
    return _Answers(
        shares, rule, outcomes, ground.notes, follows, regions, test.throughout, covered
    )


def _incomparable(tasks: list[Task], rows: PooledRows) -> str | None:
    """Say why the outcomes cannot be compared at all, if so."""
    if bare := [name for name, task in zip(rows.names, tasks, strict=True) if not task.labelled]:
        return f"{bare[0]} has no labels." if len(bare) == 1 else "neither table has labels."
    if tasks[0].outcome != tasks[1].outcome:
        return Note(
            "one outcome is a number and the other a class. Read both in one way with ",
            Option("outcome"),
            ".",
        )
    return None


def _untested(inputs: InputShift, ground: CommonGround) -> str:
    rows = inputs.rows
    if rows.fewest_groups(rows.scored) < FEWEST_GROUPS:
        return (
            f"The rules cannot be compared, because that takes {FEWEST_GROUPS} distinct rows or "
            "groups in each table."
        )
    if rows.fewest_groups(ground.shared) < FEWEST_GROUPS:
        return no_overlap(inputs)
    return "The rules cannot be compared, because that takes two classes that both tables have."
