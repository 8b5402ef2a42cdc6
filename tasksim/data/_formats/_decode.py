"""Turn a text file into UTF-8."""

from __future__ import annotations

import codecs

import chardet

from tasksim._base import InputError, Note, Option

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
#: Not cp1250, cp1257, cp874 or cp950: offered those, the detector misreads Western tables.
_CODE_PAGES = (
    "cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030",
)  # fmt: skip
_DOS_END_OF_FILE = b"\x1a"
_ENCODING = Option("encoding")


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return ``data`` as UTF-8 without a byte-order mark, and a note if a code page was guessed."""
    used = encoding or _detect(data)
    try:
        text = data.decode(used)
    except LookupError:
        raise InputError(f"{used!r} is not a text encoding. Try utf-8, utf-16 or cp1252.") from None
    except ValueError as error:
        raise InputError(
            f"{name} is not valid {used} text ({getattr(error, 'reason', error)}). If it is "
            "binary data, give a CSV, xlsx or Parquet file instead. If it is text, set ",
            _ENCODING,
            " to the one that it was saved in, such as cp1252.",
        ) from None
    if used not in ("ascii", "utf-8"):
        data = text.encode(errors="replace")
    note = Note(
        f"read as Windows text ({used}). If letters look wrong, set ",
        _ENCODING,
        " to another, such as cp1250 (Central European) or cp1251 (Cyrillic).",
    )
    guessed = not encoding and used not in _UNICODE
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE), [note] * guessed


def _detect(data: bytes) -> str:
    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )
    return found["encoding"] or "utf-8"  # None stands for binary data, which then fails to decode
