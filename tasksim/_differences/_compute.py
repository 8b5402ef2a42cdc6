"""Ask the three questions in turn, and lay the answers out as tables."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import InputError, ProgressOption, distinct_notes, stages
from tasksim._differences._inputs import InputShift
from tasksim._differences._labels import LabelChange
from tasksim._differences._outcomes import Outcomes, centred_outcome
from tasksim._differences._overlap import CommonGround
from tasksim._differences._result import Differences, Finding
from tasksim._differences._rows import PooledRows
from tasksim._differences._rule import RuleTest, compare_rules
from tasksim._differences._score_tests import LEVEL, Measurement
from tasksim._differences._shares import Shares, compare_levels, compare_shares
from tasksim._differences._wording import Narrator, cell_text
from tasksim._tasks import RAISE_MAX_ROWS, Task, check_tasks, prepare
from tasksim.similarity import Predictor


def differences(
    target: Task,
    source: Task,
    *,
    max_rows: int | None = 10_000,
    seed: int = 0,
    progress: ProgressOption = None,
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
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

    Returns
    -------
    Differences
        A size, a test and a sentence for each question, the columns that have shifted, the
        columns whose effect has changed, and the regions where the rule differs.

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
        given,
        seed,
        max_rows=max_rows,
        stratified=False,
        remark=RAISE_MAX_ROWS,
        respell=False,
        targets=2,
    ).within_memory(copies=4, stratified=False)
    rows = PooledRows.pool(pair)
    if not np.ptp(rows.X, axis=0).any():
        raise InputError(
            f"{target.name} and {source.name} have the same value in every column and row, so "
            "there is nothing to compare. Add columns that vary."
        )
    return _result(_answer(pair.tasks, rows, pair.seed, progress))


@dataclass(frozen=True, eq=False)
class Measurements:
    """All that was measured. What needs outcomes is None if they cannot be compared.

    ``follows_shares`` says that the inputs differ only because the class shares do.
    """

    tasks: list[Task]
    inputs: InputShift
    shares: Shares
    ground: CommonGround | None = None
    outcomes: Outcomes | None = None
    rule: RuleTest | None = None
    follows_shares: bool = False

    @property
    def numeric(self) -> bool:
        return any(task.outcome == "number" and task.labelled for task in self.tasks)

    @property
    def labels(self) -> tuple[LabelChange, ...]:
        """The changes of labels, without a swap that a better account has replaced."""
        stands = self.rule is None or self.rule.account in ("swap", "effect or swap")
        changes = self.outcomes.labels if self.outcomes else ()
        return tuple(change for change in changes if stands or change.kind != "swapped")


def _answer(
    tasks: list[Task], rows: PooledRows, seed: int, progress: ProgressOption
) -> Measurements:
    advance = stages(progress, 2, 2, 1)
    predictor = Predictor.prepare(rows.X)
    inputs = InputShift.measure(rows, predictor, seed)
    advance[0](1, 1)
    if not all(task.labelled for task in tasks) or tasks[0].outcome != tasks[1].outcome:
        advance[2](1, 1)
        empty = pd.DataFrame(columns=["target", "source"], dtype=float)
        return Measurements(tasks, inputs, Shares(empty))
    numeric = tasks[0].outcome == "number"
    ground = CommonGround.find(inputs, predictor, centred_outcome(tasks), seed)
    outcomes = (Outcomes.of_numbers if numeric else Outcomes.of_classes)(tasks, rows, ground, seed)
    advance[1](1, 1)
    shares = (compare_levels if numeric else compare_shares)(rows, ground, outcomes)
    follows = inputs.measured.differs and bool(shares.shown) and not numeric
    follows = follows and inputs.p_value(outcomes.codes) >= LEVEL
    rule = compare_rules(rows, ground, outcomes, seed)
    advance[2](1, 1)
    return Measurements(tasks, inputs, shares, ground, outcomes, rule, follows)


def _result(answers: Measurements) -> Differences:
    rows, rule, words = answers.inputs.rows, answers.rule, Narrator(answers)
    headline, brief = words.headline()
    warnings = distinct_notes([*(change.sentence for change in answers.labels), *rows.warnings])
    told = [change.sentence for change in answers.labels if change is words.label_change]
    return Differences(
        target=rows.names[0],
        source=rows.names[1],
        target_rows=len(answers.tasks[0]),
        source_rows=len(answers.tasks[1]),
        outcome="number" if answers.numeric else "class",
        headline=headline,
        brief=brief,
        inputs=_finding(words.inputs(), answers.inputs.measured),
        shares=_finding(words.shares(), answers.shares.measured),
        rule=_finding(words.rule(), rule.measured if rule else None),
        columns=_column_table(answers, words),
        outside=answers.inputs.outside,
        outcomes=answers.shares.table,
        explained=answers.shares.explained,
        effects=_effect_table(answers, words),
        curves={effect.column: effect.curves for effect in rule.effects} if rule else {},
        regions=_region_table(answers, words),
        labels=answers.labels,
        left_out={each.column: each.reason for each in rows.encoder.left_out},
        warnings=warnings,
        further_warnings=tuple(warning for warning in warnings if warning not in told),
        notes=tuple(note for note in (*rows.notes, *words.notes()) if note not in warnings),
        _figures=tuple(_figures(answers)),
        _encoder=rows.encoder,
        _decimals=rows.decimals,
        _regions=tuple(counts.region for counts in rule.regions) if rule else (),
    )


def _finding(sentence: str, measured: Measurement | None) -> Finding:
    return Finding(sentence, **asdict(measured)) if measured else Finding(sentence)


def _figures(answers: Measurements) -> list[str]:
    """Return the figures that show a difference, in the headline's order, and the shares."""
    rule, kinds = answers.rule, []
    if rule and rule.account in ("regions", "throughout"):
        kinds += ["regions"] if rule.regions else []
    elif rule and rule.effects and rule.effects[0].suspected:
        kinds.append("effects")
    if answers.follows_shares:
        kinds.append("shares")
    if answers.inputs.moved:
        kinds.append("columns")
    if len(answers.shares.table):
        kinds.append("shares")
    return list(dict.fromkeys(kinds)) or ["columns"]


def _column_table(answers: Measurements, words: Narrator) -> pd.DataFrame:
    records = {}
    for shift in answers.inputs.columns:
        direction, sentence = words.shift(shift)
        records[shift.feature.column] = {
            "shift": shift.size,
            "p_value": shift.p_value,
            "differs": shift.differs,
            "direction": direction,
            "condition": words.condition(shift),
            "target_share": shift.shares[0],
            "source_share": shift.shares[1],
            "sentence": sentence,
        }
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("column")


def _effect_table(answers: Measurements, words: Narrator) -> pd.DataFrame:
    names = ["column", "class", "start", "end", "target", "source", "change", "change_low"]
    names += ["change_high", "p_value", "differs", "verdict", "direction", "sentence"]
    records = []
    for effect in answers.rule.effects if answers.rule else []:
        change = effect.target - effect.source
        records.append(
            [
                effect.column,
                words.classes[effect.watched] if words.classes else None,
                *map(cell_text, effect.curves.index[effect.ends]),
                effect.target,
                effect.source,
                change,
                change - effect.margin,
                change + effect.margin,
                effect.p_value,
                effect.differs,
                *words.verdict(effect),
                words.effect(effect),
            ]
        )
    return pd.DataFrame(records, columns=names).astype({"differs": bool}).set_index("column")


def _region_table(answers: Measurements, words: Narrator) -> pd.DataFrame:
    measures = ("rows", "mean" if answers.numeric else "mix", "fit")
    paired = [f"{side}_{measure}" for measure in measures for side in ("target", "source")]
    records = []
    for counts in answers.rule.regions if answers.rule else []:
        means: list[Any] = counts.means[:, 0].tolist()
        if not answers.numeric:
            means = [dict(zip(words.classes, mix, strict=True)) for mix in counts.means.tolist()]
        where, sentence = words.where(counts.region), words.region(counts)
        records.append([where, *counts.rows, *means, *counts.fits, counts.p_value, sentence])
    numbers = pd.RangeIndex(1, len(records) + 1, name="region")
    return pd.DataFrame(records, numbers, ["conditions", *paired, "p_value", "sentence"])
