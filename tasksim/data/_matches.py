"""Columns that two files may mean alike, though they name them differently."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any

import pandas as pd

from tasksim._base import Note, Option, count, listing, quote
from tasksim._columns import match_names, name_key, value_key
from tasksim.data._table import Table

#: The least likeness of two columns, from 0 to 1, that is worth proposing.
_LIKELY = 0.75
#: Beyond this many pairs of unmatched columns, nothing is proposed.
_MOST_PAIRS = 2500
_SAMPLE_ROWS = 500
#: Words longer than this may differ in their endings, as "smoker" and "smokes" do.
_STEM = 5
_YES_OR_NO = frozenset({"yes", "no", "y", "n", "true", "false", "t", "f"})
_WORDS = re.compile(r"[^\W\d_]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def suggest_renames(tables: Sequence[Table], taken: Collection[str] = ()) -> dict[str, str]:
    """Propose ``rename`` for ``read_tasks``: later files' names, to the first file's.

    Two columns are proposed if each lacks a match, both are of one type, and they have similar
    names or the same categories. Columns that are ``taken``, such as labels, are passed over.

    Examples
    --------
    >>> import tasksim
    >>> one = tasksim.read_table(b"weight,sex\\n70,male\\n61,female\\n")
    >>> other = tasksim.read_table(b"Weight (kg),gender\\n82,male\\n55,female\\n")
    >>> suggest_renames([one, other])
    {'Weight (kg)': 'weight', 'gender': 'sex'}
    """
    frames = [table.frame.drop(columns=list(taken), errors="ignore") for table in tables]
    return {
        old: new for frame in frames[1:] for old, new in _likely_matches(frames[0], frame).items()
    }


def unmatched_warning(first: pd.DataFrame, other: pd.DataFrame, *owners: str) -> list[str]:
    """Warn if most columns of either frame have no match in the other."""
    shared = len(match_names(list(first.columns), list(other.columns)))
    widths = first.shape[1], other.shape[1]
    if 2 * shared >= max(widths):
        return []
    pairs = [f"{quote(old)} is {quote(new)}" for old, new in _likely_matches(first, other).items()]
    guess = f" Perhaps {listing(pairs, 3, quoted=False)}." if pairs else ""
    return [
        Note(
            f"{owners[0]} and {owners[1]} are compared on the {count(shared, 'column')} that they "
            f"share, though they have {widths[0]:,} and {widths[1]:,}.{guess} ",
            Option("rename"),
            " matches names that differ.",
        )
    ]


def _likely_matches(first: pd.DataFrame, other: pd.DataFrame) -> dict[str, str]:
    found = match_names(list(first.columns), list(other.columns))
    wanted = [name for name in first.columns if name not in found]
    spare = [name for k, name in enumerate(other.columns) if k not in found.values()]
    if len(wanted) * len(spare) > _MOST_PAIRS:
        return {}
    ours, theirs = (
        {name: _contents(frame[name]) for name in names}
        for frame, names in ((first, wanted), (other, spare))
    )
    scores = {
        (old, new): max(_name_likeness(old, new), _level_likeness(levels, ours[new][1]))
        for old, (kind, levels) in theirs.items()
        for new in wanted
        if kind == ours[new][0]
    }
    matches: dict[str, str] = {}
    for old, new in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[old, new] >= _LIKELY and old not in matches and new not in matches.values():
            matches[old] = new
    return {old: matches[old] for old in spare if old in matches}


def _contents(column: pd.Series[Any]) -> tuple[str, set[str]]:
    """Return a column's type, and its categories if they are words that say what it is."""
    if column.dtype.kind in "biufM":
        return "date" if column.dtype.kind == "M" else "number", set()
    return "words", set(map(value_key, column.iloc[:_SAMPLE_ROWS].dropna().unique())) - _YES_OR_NO


def _level_likeness(one: set[str], other: set[str]) -> float:
    return 0.9 * len(one & other) / len(one | other) if len(one & other) > 1 else 0.0


def _name_likeness(one: str, other: str) -> float:
    """Score names by their spelling, or by one being an abbreviation or a part of the other."""
    short, long = sorted(
        (_WORDS.findall(_CAMEL.sub(" ", n).lower()) for n in (one, other)), key=len
    )
    numbers = [[word for word in words if word.isdecimal()] for words in (short, long)]
    if not short or (all(numbers) and numbers[0] != numbers[1]):
        return 0.0
    spelling = SequenceMatcher(None, name_key(one), name_key(other)).ratio()
    initials = len(long) > 1 and "".join(short) == "".join(word[0] for word in long)
    contained = all(any(_abbreviates(word, each) for each in long) for word in short)
    return _LIKELY + (1 - _LIKELY) * spelling if initials or contained else spelling**2


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return (
        short == long
        or (len(short) > 2 and long.startswith(short))
        or (len(short) > _STEM and len(long) - len(short) < 3 and long.startswith(short[:-1]))
    )
