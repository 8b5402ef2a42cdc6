"""The part of ``tasksim compare`` that predicts new rows and saves the model."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tasksim._base import InputError
from tasksim.cli._console import progress_bar
from tasksim.cli._destination import Destination, add_destination

if TYPE_CHECKING:
    from tasksim._tasks import Task
    from tasksim.data import Table, Tasks
    from tasksim.transfer import Comparison


def add_prediction_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--predict``, ``--output``, ``--use`` and ``--save-model``."""
    group = parser.add_argument_group("predictions")
    group.add_argument(
        "--predict", metavar="FILE", help="predict these rows; CSV goes to standard output"
    )
    add_destination(group, "--output", "write the predictions here instead")
    group.add_argument(
        "--use",
        action="append",
        metavar="A,B,...",
        help="the sources to learn from, or the target's name for none (default: as recommended)",
    )
    add_destination(group, "--save-model", "write the fitted model, for joblib.load in Python")


@dataclass(frozen=True)
class Predicted:
    """What predicting adds to the command's output.

    ``fields`` join the JSON, ``notes`` the notes and ``score`` the summary. ``csv`` is set if
    the predictions are to go to standard output, so that the summary must not.
    """

    fields: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    score: str = ""
    csv: str | None = None


@dataclass(frozen=True)
class PredictionRequest:
    """The prediction options, checked, and the new rows, read: both before the long work.

    ``use`` lists the chosen sources. It is empty for the target alone, and None if the
    recommendation is to be followed.
    """

    use: list[str] | None
    rows: Table | None
    output: Destination | None
    model_file: Destination | None
    n_jobs: int | None

    @classmethod
    def read(cls, args: argparse.Namespace, tasks: Tasks, target: Task) -> PredictionRequest:
        """Refuse what is wrong with the options or the new rows."""
        if args.output is not None and args.predict is None:
            raise InputError("--output holds predictions. Name the rows to label with --predict.")
        use = None
        if args.use is not None:
            names = [name for text in args.use for name in _task_names(text, tasks)]
            use = [name for name in dict.fromkeys(names) if name != target.name]
        rows = None if args.predict is None else tasks.read_rows(args.predict, target=target)
        return cls(use, rows, args.output, args.save_model, args.n_jobs)

    def run(self, result: Comparison) -> Predicted:
        """Fit the model if it is wanted, and write the files that were asked for."""
        from tasksim._base import listing
        from tasksim.data import model_file, predictions

        if self.rows is None and self.model_file is None:
            return Predicted()
        sources = list(result.recommendation.sources) if self.use is None else self.use
        with progress_bar("Fitting the model") as advance:
            model = result.model(sources, n_jobs=self.n_jobs, progress=advance)
        origin = listing(["the target"] * result.tasks[0].labelled + sources, 12, quoted=False)
        origin += " alone" * (not sources)
        if self.model_file is not None:
            self.model_file.write(model_file(model))
        if self.rows is None:
            return Predicted(notes=(f"The saved model is learned from {origin}.",))
        found = predictions(model, self.rows)
        if self.output is not None:
            self.output.write(found.csv)
        return Predicted(
            {
                "predictions": found.frame[found.added[0]].tolist(),
                "prediction_flags": found.frame[found.added[-1]].tolist(),
                "prediction_score": found.score or None,
            },
            (*found.notes, f"The predictions are learned from {origin}."),
            found.score,
            found.csv if self.output is None else None,
        )


def _task_names(text: str, tasks: Tasks) -> list[str]:
    """Split at commas, except within the name of a task."""
    from tasksim._columns import value_key

    known = {value_key(name) for name in tasks.names}
    parts, names = text.split(","), []
    while parts:
        runs = range(len(parts), 0, -1)
        length = next((n for n in runs if value_key(",".join(parts[:n])) in known), 1)
        try:
            names.append(tasks.named(",".join(parts[:length])).name)
        except InputError as error:
            raise InputError("--use: ", error) from error
        del parts[:length]
    return names
