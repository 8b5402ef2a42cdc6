"""When two spellings mean the same thing, and how notes list them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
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
_GAPS = re.compile(r"[\s_.\-]+")
_LONGEST_QUOTE = 40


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


def distinct_names(names: Sequence[str]) -> list[str]:
    """Number repeated names: ``a, a`` becomes ``a, a (2)``."""
    given, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in given:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def quote(value: object) -> str:
    """Show a name or a cell in a message: short, quoted, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…")


def column_title(name: str) -> str:
    """Open a sentence with a column: ``Column 'age'``, or ``Column 5`` if it has no name."""
    return name.capitalize() if re.fullmatch(r"column \d+", name) else f"Column {quote(name)}"


def printable(value: object) -> str:
    """Show a name or a cell in a terminal, with control characters escaped."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def listing(values: Iterable[object], most: int = 6, *, quoted: bool = True) -> str:
    """List values in a message: ``'a', 'b' and 7 more``."""
    given = list(values)
    items = [quote(value) if quoted else str(value) for value in given[:most]]
    if len(given) > most:
        items.append(f"{len(given) - most:,} more")
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Return ``1 row`` or ``2 rows``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
