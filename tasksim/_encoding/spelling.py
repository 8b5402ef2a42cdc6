"""When two spellings mean the same thing."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

#: Cells that mean "no value" in any column.
MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT"}
    | {"NULL", "null", "Null", "(null)", "\\N", "#N/A", "#NA", "#NV", "#NULL!", "#DIV/0!"}
    | {"#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#ERROR!"}
)
#: Cells, in lower case, that mean "no value" among numbers or dates but may name a class.
PLACEHOLDERS = frozenset(
    {"none", "nil", "missing", "unknown", "na", "n/a", "nd", "n.d.", "-", "--", "---", "–", "—"}
    | {".", "..", "...", "…", "*", "??", "inf", "+inf", "-inf", "infinity", "-infinity", "∞"}
)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)", re.ASCII)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GAPS = re.compile(r"[\s_.\-]+")


def value_key(value: object) -> str:
    """Return one key for values that differ only by case, spaces or 1 against 1.0."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    signed = text.replace("−", "-")
    if not _NUMBER.fullmatch(signed):
        return text
    plain = f"{Decimal(signed):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def name_key(name: object) -> str:
    """Return one key for column names that differ only by case or word separators."""
    return _GAPS.sub("", unicodedata.normalize("NFKC", str(name)).casefold()) or str(name)


def name_words(name: str) -> str:
    """Return a column's name as words in lower case: ``PassengerId`` is ``passenger id``."""
    return _GAPS.sub(" ", _CAMEL.sub(" ", name)).strip().lower()


def position_name(position: int) -> str:
    """Return the name of a column that has none, from its position counted from 0."""
    return f"column {position + 1}"


def match_names(wanted: Sequence[str], available: Sequence[str]) -> dict[str, int]:
    """Find names among ``available``: exact matches first, then unambiguous loose ones."""
    exact = {name: position for position, name in enumerate(available)}
    found = {name: exact[name] for name in wanted if name in exact}
    if len(found) == len(wanted):
        return found
    spare: dict[str, list[int]] = {}
    for name, position in exact.items():
        if name not in found:
            spare.setdefault(name_key(name), []).append(position)
    sought = {name: name_key(name) for name in wanted if name not in found}
    claims = Counter(sought.values())
    for name, key in sought.items():
        if claims[key] == 1 and len(spare.get(key, ())) == 1:
            found[name] = spare[key][0]
    return found
