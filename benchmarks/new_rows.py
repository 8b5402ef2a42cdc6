"""How often the checks of new rows catch a spoiled column, and how often they cry wolf."""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks._common import real_data, report
from tasksim import Task
from tasksim._columns._encoder import Encoder

_NEW_ROWS = 200
_SINGLE_ROWS = 5


def spoiled(rows: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[str, str, pd.Series]]:
    """Yield a kind of mistake, the column that it strikes, and that column's new values."""
    full = rows.loc[:, rows.notna().mean() > 0.9]
    numbers = [n for n in full.select_dtypes("number") if full[n].nunique() > 10]
    words = list(full.select_dtypes(exclude=["number", "bool"]))
    name = rng.choice(full.columns)
    yield "an empty column", name, pd.Series(np.nan, rows.index)
    if numbers:
        name = rng.choice(numbers)
        yield "a column times 1,000", name, rows[name] * 1000
        yield "a column over 100", name, rows[name] / 100
        yield "a column times 2.2", name, rows[name] * 2.2
    if words:
        name = rng.choice(words)
        yield "respelled categories", name, rows[name] + "_"


def main() -> None:
    """Train on some rows of a site, and check other rows of the same site."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)
    tables = [pd.read_csv(path) for path in sorted((real_data() / "sites").glob("*.csv"))]
    sites = [site for table in tables for _, site in table.groupby("site")]
    for size in (60, 400):
        found: dict[str, list[float]] = defaultdict(list)
        for site in (site for site in sites if len(site) >= size + _NEW_ROWS // 4):
            rows = site.drop(columns=["site", "label"]).sample(frac=1, random_state=rng)
            encoder = Encoder([Task(rows[:size], None)])
            new = rows[size : size + _NEW_ROWS][encoder.columns]
            check = encoder.check_rows(new)
            unseen = ["has not learned" in note for note in check.notes]
            found["files with a note on a category that the training rows lack"].append(any(unseen))
            found["ordinary files with any other note"].append(not all(unseen))
            found["ordinary rows with a flag"].append(np.mean(check.flags != ""))
            singles = [encoder.check_rows(new[k : k + 1]).notes for k in range(_SINGLE_ROWS)]
            found["ordinary single rows with a note"] += map(bool, singles)
            for mistake, name, values in spoiled(new, rng):
                notes = encoder.check_rows(new.assign(**{name: values})).notes
                found[f"caught {mistake}"].append(any(f"'{name}'" in note for note in notes))
        for measure, values in sorted(found.items()):
            title, share = f"{size} training rows: {measure}", float(np.mean(values))
            if measure.startswith("ordinary"):
                report(title, share, at_most=0.05)
            else:
                gross = measure.startswith("caught") and "2.2" not in measure
                report(title, share, at_least=0.95 if gross else None)


if __name__ == "__main__":
    main()
