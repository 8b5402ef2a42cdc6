"""Find a text file's encoding and return its content as UTF-8."""

from __future__ import annotations

import codecs
import re

from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, Option

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
#: The detector cannot tell Latin code pages apart on a few words; their alphabets can.
_ALPHABETS = {
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("âçğıİîöşûü",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
_WESTERN = ("àèéìòù", "àâçéèêëîïôœùûü", "áàâãçéêíóôõúüñºª", "äöüßåæøéè")
_OTHER_PAGES = [*(f"cp{n}" for n in (1251, 1253, 1255, 1256, 874, 932, 949, 950)), "gb18030"]
_SAMPLE = 2**16
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 31)])
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\x7e\x80-\xff ]{0,200}")
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(128, 256)}


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return ``data`` as UTF-8 without a byte-order mark, and notes."""
    notes = []
    encoding = encoding or _unicode_form(data)
    if encoding:
        data = _decode(data, name, encoding).encode(errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    _check_text(data[:_SAMPLE], name)
    if not encoding and not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            text, how = _guess(data)
            data = text.encode()
            notes.append(
                Note(f"read as {how}. If letters look wrong, set ", Option("encoding"), ".")
            )
    return data.removesuffix(b"\x1a"), notes


def _unicode_form(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = (data[start:2000:2].count(0) / len(data[:2000]) for start in (0, 1))
    if max(even, odd) > 0.1 and min(even, odd) < 0.02:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode(data: bytes, name: str, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp1252."
        ) from None
    except ValueError as error:
        raise InputError(
            f"{name} is not valid {encoding} text ({getattr(error, 'reason', error)}). It may be "
            "damaged; otherwise set ",
            Option("encoding"),
            " to the one that it was saved in.",
        ) from None


def _check_text(sample: bytes, name: str) -> None:
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    if controls > 0.02 * len(sample) or sample.count(0) > 0.4 * len(sample):
        raise InputError(
            f"{name} holds binary data, not a table. Give a CSV, xlsx or Parquet file."
        )
    opening = sample.lstrip()[:100].lower()
    if opening.startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{name} is a web page or XML, not a table. Download the raw CSV file.")
    if re.match(rb'(\[\s*)?\{\s*"[^"]*"\s*:', opening):
        raise InputError(f"{name} is JSON, not a table. Save it as CSV, xlsx or Parquet.")


def _guess(data: bytes) -> tuple[str, str]:
    from charset_normalizer import from_bytes

    escaped = data.decode(errors="surrogateescape")
    first = re.search("[^\x00-\x7f]", escaped)
    start = first.start() if first else 0
    foreign = re.findall("[^\x00-\x7f]", escaped[start : start + 16 * _SAMPLE])
    if sum(ord(letter) in _STRAY_BYTES for letter in foreign) < 0.25 * len(foreign):
        return escaped.translate(_STRAY_BYTES), "UTF-8 with some cp1252 characters"

    # Digits and separators drown the evidence, so the detector sees only words with such bytes.
    words = _FOREIGN_WORD.findall(data, max(start - 20, 0), start + 16 * _SAMPLE)
    sample = b" ".join(list(dict.fromkeys(words))[:500])
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\xfc]){3,}", sample)))
    foreign_bytes = re.findall(rb"[\x80-\xff]", sample)
    page = _latin_page(bytes(set(b"".join(foreign_bytes))))
    if page == "cp1252" and in_runs >= 0.4 * len(foreign_bytes):
        repeated = b" ".join([sample] * (1 + 200 // len(sample)))
        best = from_bytes(repeated, cp_isolation=_OTHER_PAGES).best()
        page = best.encoding if best else page
    return data.decode(page, errors="replace"), f"Windows text ({page})"


def _latin_page(distinct: bytes) -> str:
    """Return cp1252, unless another page turns these bytes into one language's letters."""

    def fits(page: str, alphabets: tuple[str, ...]) -> bool:
        letters = set(distinct.decode(page, errors="replace")) - set("€°–—‘’“”„…«»µ×\xa0")
        return any(letters <= set(alphabet + alphabet.upper()) for alphabet in alphabets)

    western = distinct.decode("cp1252", errors="replace")
    for page, alphabets in _ALPHABETS.items():
        changed = sum(map(str.__ne__, western, distinct.decode(page, errors="replace")))
        if changed > 2 and fits(page, alphabets) and not fits("cp1252", _WESTERN):
            return page
    return "cp1252"
