"""Turn a text file into UTF-8."""

from __future__ import annotations

import codecs
import re

import chardet

from tasksim._utils.errors import InputError
from tasksim._utils.notes import Note, Option

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
#: Not cp1250 or cp1257: offered those, the detector reads Western tables' ñ as ń and £ as Ł.
_CODE_PAGES = (
    "cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp874", "cp932", "cp949", "cp950", "gb18030",
)  # fmt: skip
#: Hidden from the detector, which takes a first column named BMI for the signature of a bitmap,
#: and control characters that exports contain for a sign of binary data.
_FIRST_WORD = re.compile(rb"\A\w{2,}")
_BLANK_CONTROLS = bytes.maketrans(b"\x08\x0b\x0c\x1a\x1b\x1f", b" " * 6)
_ACCENT = re.compile(rb"[\x80-\xff]")
#: A digit after a high byte may be part of a Chinese character.
_DIGITS = re.compile(rb"(?<![\x80-\xff])[0-9]+")
_SHOWN_BYTES = 2**20
_DOS_END_OF_FILE = b"\x1a"
_ENCODING = Option("encoding")


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return ``data`` as UTF-8 without a byte-order mark, and a note if a code page was guessed."""
    used = encoding or _detect(data, name)
    try:
        text = data.decode(used)
    except LookupError:
        raise InputError(f"{used!r} is not a text encoding. Try utf-8, utf-16 or cp1252.") from None
    except ValueError as error:
        raise InputError(
            f"{name} is not valid {used} text ({getattr(error, 'reason', error)}). It may be "
            "damaged; otherwise set ",
            _ENCODING,
            " to the one that it was saved in.",
        ) from None
    if used not in ("ascii", "utf-8"):
        data = text.encode(errors="replace")
    note = Note(
        f"read as Windows text ({used}). If letters look wrong, set ",
        _ENCODING,
        " to another, such as cp1250 for Central Europe.",
    )
    guessed = not encoding and used not in _UNICODE
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE), [note] * guessed


def _telling_part(data: bytes) -> bytes:
    """Return the header and the lines from the first accent on, without digits or repeats.

    The detector weighs only the first 16 KB, which in a table are mostly numbers.
    """
    if data.isascii() or b"\0" in data[:_SHOWN_BYTES]:
        return data[:_SHOWN_BYTES]
    accent = _ACCENT.search(data)
    start = data.rfind(b"\n", 0, accent.start() if accent else 0) + 1
    end = data.find(b"\n", start + _SHOWN_BYTES)
    lines = data[: data.find(b"\n") + 1] + data[start : end if end > 0 else None]
    return b"\n".join(dict.fromkeys(_DIGITS.sub(b"", lines).splitlines()))


def _detect(data: bytes, name: str) -> str:
    shown = _FIRST_WORD.sub(b" ", _telling_part(data), count=1).translate(_BLANK_CONTROLS)
    encoding = chardet.detect(
        shown,
        max_bytes=len(shown),
        include_encodings=_UNICODE + _CODE_PAGES,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} holds binary data, not a table. Give a CSV, xlsx or Parquet file, or set ",
            _ENCODING,
            " if it is text.",
        )
    return encoding
