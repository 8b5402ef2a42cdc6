"""Names, lists and counts as messages and figures show them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_LONGEST_QUOTE = 40
#: A run of letters up to the next capital, a run of digits, or any other character.
_WORD = re.compile(r"[A-Z]+[^\W\d_A-Z]*|[^\W\d_A-Z]+|\d+|.", re.DOTALL)


def shorten(value: object, longest: int, *, keep_end: bool = False) -> str:
    """Cut text to ``longest`` characters; ``keep_end`` cuts the middle, as suits file names.

    Examples
    --------
    >>> shorten("winequality-red", 9), shorten("winequality-red", 9, keep_end=True)
    ('winequal…', 'wine…-red')
    """
    text = str(value)
    if len(text) <= longest:
        return text
    end = (longest - 1) // 2 if keep_end else 0
    return f"{text[: longest - 1 - end]}…{text[len(text) - end :]}"


def shorten_apart(values: Iterable[object], longest: int) -> list[str]:
    """Cut names to about ``longest`` characters, first losing the words that most of them share.

    Examples
    --------
    >>> shorten_apart(["survey_north_2024_final", "survey_south_2024_final"], 12)
    ['…north…', '…south…']
    """
    names = [str(value) for value in values]
    split = [_WORD.findall(name) for name in names]
    uses = Counter(word for words in split for word in set(words))
    short, crowded = [], any(len(name) > longest for name in names)
    for name, words in zip(names, split, strict=True):
        shared = [word for word in words if uses[word] > 1 and word.isalnum()]
        has_own = any(uses[word] == 1 for word in words)
        for word in sorted(shared, key=lambda word: -uses[word]):
            if len(name) > longest or (crowded and has_own and uses[word] == len(names)):
                words[words.index(word)] = "…"
                name = re.sub(r"[\W_]*…[\W_]*", "…", "".join(words))
        short.append(shorten(name, longest, keep_end=True))
    return distinct_names(short)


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
    return repr(shorten(value, _LONGEST_QUOTE))


def column_title(name: str) -> str:
    """Open a sentence with a column: ``Column 'age'``, or ``Column 5`` if it has no name."""
    return name.capitalize() if re.fullmatch(r"column \d+", name) else f"Column {quote(name)}"


def printable(value: object) -> str:
    """Show a name or a cell in a terminal, with control characters escaped."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def listing(
    values: Iterable[object], most: int = 6, *, quoted: bool = True, conjunction: str = "and"
) -> str:
    """List values in a message: ``'a', 'b' and 7 more``."""
    given = list(values)
    items = [quote(value) if quoted else str(value) for value in given[:most]]
    if len(given) > most:
        items.append(f"{len(given) - most:,} more")
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def amount(value: float, digits: int = 3) -> str:
    """Write a number with so many significant digits, or all its whole digits if it has more.

    Examples
    --------
    >>> amount(82312.4), amount(0.12345)
    ('82,312', '0.123')
    """
    return f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e15 else f"{value:,.{digits}g}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Return ``1 row`` or ``2 rows``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
