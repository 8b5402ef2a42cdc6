"""When two spellings of a value or of a name mean the same thing."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from decimal import Decimal
from typing import Any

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
#: Ways to write a flag, in lower case: the word for 1, then that for 0.
_FLAG_PAIRS = (
    ("1", "0"), ("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("on", "off"),
    ("ja", "nein"), ("wahr", "falsch"), ("oui", "non"), ("vrai", "faux"), ("sí", "no"),
    ("si", "no"),
)  # fmt: skip
FLAGS = {word: side for pair in _FLAG_PAIRS for word, side in zip(pair, (1.0, 0.0), strict=True)}

_CODE = re.compile(r"0\d+(\.\d+)?|\d+\.\d*[1-9]0+", re.ASCII)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)", re.ASCII)
#: One letter, or doubled letters, as in the grades A and a or the genotypes AA and AaBb.
_LETTER_CODE = re.compile(r"([a-z])(/?\1)*|(([a-z])\4 ?)+")
#: Letters that people type in either case: for a sex, a tick or a flag.
_INITIALS = frozenset({"m", "f", "w", "x", *FLAGS})
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GAPS = re.compile(r"[\s_.\-]+")


def value_key(value: object) -> str:
    """Return one key for values that differ only by case, spaces or 1 against 1.0.

    Codes such as 0117 and 1.10 keep their zeros.
    """
    text = _folded(value)
    return text if _CODE.fullmatch(text) else number_key(text)


def number_key(value: object) -> str:
    """Return the key of :func:`value_key`, but one for all spellings of a number."""
    text = _folded(value)
    signed = text.replace("−", "-")
    if not _NUMBER.fullmatch(signed):
        return text
    plain = f"{Decimal(signed):f}"
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def _folded(value: object) -> str:
    return _tidied(value).casefold()


def _tidied(value: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(value)).split())


def category_keys(tables: Sequence[Iterable[Any]]) -> Callable[[Any], str]:
    """Return a function that gives spellings one key only if they are evidently one value.

    ``tables`` holds each table's distinct values. A word is the same in any case. A code of
    letters is not, if one table has it in several cases.

    Examples
    --------
    >>> key = category_keys([["AA", "Aa", "North", "north"], ["aa "]])
    >>> [key(value) for value in ("AA", "aa ", "North")]
    ['AA', 'aa', 'north']
    """
    cased = set()
    for values in tables:
        cases = Counter(text.casefold() for text in set(map(_tidied, values)))
        cased |= {key for key, n in cases.items() if n > 1 and _LETTER_CODE.fullmatch(key)}
    if cased <= _INITIALS:
        return value_key
    return lambda value: _tidied(value) if _folded(value) in cased else value_key(value)


def flag_pair(keys: Set[str]) -> bool:
    """Return whether the keys all belong to one way of writing a flag, such as yes and no."""
    return any(keys <= set(pair) for pair in _FLAG_PAIRS)


def match_values(wanted: Iterable[Any], available: Iterable[Any]) -> dict[Any, int]:
    """Find one table's distinct values among another's, however each spells them.

    117 finds 0117 only if nothing else could. Y finds yes only if both hold just a flag.

    Examples
    --------
    >>> match_values([1, 0], ["No", "Yes"]), match_values([117, 5], ["0117", "05", "5"])
    ({1: 1, 0: 0}, {117: 0, 5: 2})
    """
    available = list(available)
    key_of = category_keys([available])
    sought = {value: key_of(value) for value in wanted}
    keys = [key_of(value) for value in available]
    flags = flag_pair(set(sought.values())) and flag_pair(set(keys))

    def loosely(key: str) -> object:
        if flags:
            return FLAGS[key]
        return key if _LETTER_CODE.fullmatch(key.casefold()) else number_key(key)

    found = _match(set(sought.values()), keys, loosely)
    return {value: found[key] for value, key in sought.items() if key in found}


def name_key(name: object) -> str:
    """Return one key for column names that differ only by case or word separators."""
    return _GAPS.sub("", unicodedata.normalize("NFKC", str(name)).casefold()) or str(name)


def name_order(name: str) -> tuple[list[str | int], str]:
    """Return a key that sorts column names however they are spelled, with x2 before x10."""
    parts = re.split(r"([0-9]{1,18})", name_key(name))
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], name


def name_words(name: str) -> str:
    """Return a column's name as words in lower case: ``PassengerId`` is ``passenger id``."""
    return _GAPS.sub(" ", _CAMEL.sub(" ", name)).strip().lower()


def position_name(position: int) -> str:
    """Return the name of a column that has none, from its position counted from 0."""
    return f"column {position + 1}"


def match_names(wanted: Sequence[str], available: Sequence[str]) -> dict[str, int]:
    """Find names among ``available``: exact matches first, then unambiguous loose ones."""
    return _match(wanted, available, name_key)


def find_name(name: str, available: Sequence[str]) -> str | None:
    """Return the one of ``available`` that is this name, however it is spelled."""
    return next((available[k] for k in match_names([name], available).values()), None)


def _match(
    wanted: Collection[str], available: Sequence[str], loosely: Callable[[str], object]
) -> dict[str, int]:
    """Pair equal strings, and then those of the rest that alone have their loose key."""
    exact = {text: position for position, text in reversed(list(enumerate(available)))}
    found = {text: exact[text] for text in wanted if text in exact}
    if len(found) == len(wanted):
        return found
    spare: dict[object, list[int]] = {}
    for text, position in exact.items():
        if text not in found:
            spare.setdefault(loosely(text), []).append(position)
    sought = {text: loosely(text) for text in wanted if text not in found}
    claims = Counter(sought.values())
    for text, key in sought.items():
        if claims[key] == 1 and len(spare.get(key, ())) == 1:
            found[text] = spare[key][0]
    return found
