"""From a path, an open file or bytes to content: found, unpacked within the limit, and decoded."""

from __future__ import annotations

import bz2
import codecs
import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

import chardet

from tasksim._base import InputError, Note, Option, protect_input
from tasksim.data._limits import check_bytes

File: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]

#: What reading a damaged archive raises.
_ARCHIVE_ERRORS = (
    OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile,
)  # fmt: skip

_ARCHIVE_EXTENSIONS = ("gz", "bz2", "xz", "zip")
#: How the names of readable files usually end. The content, not the name, decides the format.
EXTENSIONS = (
    "csv", "tsv", "txt", "data", "dat", "xlsx", "xls", "ods", "parquet", "arff",
    *_ARCHIVE_EXTENSIONS,
)  # fmt: skip

_CHUNK_BYTES = 2**22
#: Formats by the bytes that their files begin with.
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_OTHER_FORMATS = {
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*"): "a picture",
    (b"%PDF-",): "a PDF document",
    (b"\x93NUMPY",): "a NumPy array",
    (b"SQLite format 3",): "a database",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): (
        "an archive other than gzip, bz2, xz or zip"
    ),
}

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
#: Not cp1250, cp1257, cp874 or cp950: offered those, the detector misreads Western tables.
_CODE_PAGES = (
    "cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030",
)  # fmt: skip
_DOS_END_OF_FILE = b"\x1a"


def file_name(file: object) -> str:
    """Return what messages call ``file``."""
    if isinstance(file, str | os.PathLike):
        return os.fsdecode(file).encode(errors="replace").decode()
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else "table"


def stem(name: str) -> str:
    """Return a file's name without folders, ``.gz`` and its extension."""
    path = PurePath(name)
    path = path.with_suffix("") if path.suffix.lower()[1:] in _ARCHIVE_EXTENSIONS else path
    return path.stem if path.suffix[1:].isalpha() else path.name or name


def names_file(given: str, name: str) -> bool:
    """Return whether ``given`` is the file's path, or the end of it with or without extension."""
    end = PurePath(given).parts
    spellings = (PurePath(name), PurePath(name).parent / stem(name))
    return any(path.parts[-len(end) :] == end for path in spellings)


def expand_wildcards(files: Iterable[Any]) -> list[Any]:
    """Replace each pattern such as ``data/*.csv`` by its files, in order, as a shell would.

    A file that has the very name is no pattern. Whatever is not a path stays as it is.
    """
    expanded = []
    for file in files:
        path = os.path.expanduser(file) if isinstance(file, str | os.PathLike) else ""
        if not re.search(r"[*?\[]", path) or os.path.exists(path):
            expanded.append(file)
            continue
        found = sorted(filter(os.path.isfile, glob.glob(path, recursive=True)))
        if not found:
            raise InputError(f"{file_name(file)}: there is no such file. Check the pattern.")
        expanded += found
    return expanded


def load(file: File, name: str) -> bytes:
    """Return the content of a path, a file object or bytes, unpacked if it is compressed."""
    data = _read(file, name)
    try:
        for signature, opener in _COMPRESSIONS.items():
            if re.match(signature, data):
                data = _decompress(opener(io.BytesIO(data)), name)
        if data.startswith(b"PK\x03\x04"):
            data = _unzip(data, name)
    except InputError:
        raise
    except _ARCHIVE_ERRORS as error:
        raise InputError(
            f"{name} is a damaged or locked archive or workbook ({error}). Save or download it "
            "again."
        ) from error
    if not data:
        raise InputError(f"{name} is empty. Export the table again.")
    for signatures, what in _OTHER_FORMATS.items():
        if data.startswith(signatures):
            raise InputError(f"{name} is {what}, not a table. Give a CSV, xlsx or Parquet file.")
    return data


def _read(file: File, name: str) -> bytes:
    if isinstance(file, bytes | bytearray | memoryview):
        return bytes(file)
    protect_input(file if isinstance(file, str | os.PathLike) else file_name(file))
    try:
        if isinstance(file, str | os.PathLike):
            path = Path(file).expanduser()
            check_bytes(path.stat().st_size, name)
            return path.read_bytes()
        if not hasattr(file, "read"):
            raise InputError(f"Expected a path, bytes or an open file; got {type(file).__name__}.")
        content = file.getvalue() if hasattr(file, "getvalue") else file.read()
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{name}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder. Name the files in it.") from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}.") from error
    return content.encode(errors="replace") if isinstance(content, str) else bytes(content)


def _decompress(stream: IO[bytes], name: str) -> bytes:
    # These formats record no size that can be trusted, so measure first, keeping nothing.
    size = 0
    with stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            check_bytes(size, name)
        stream.seek(0)
        return stream.read(size)


def _unzip(data: bytes, name: str) -> bytes:
    """Return the one file in a zip archive, or a workbook as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), name)
        members = archive.namelist()
        if "content.xml" in members or any(m.lower().startswith("xl/") for m in members):
            return data
        files = [m for m in members if not m.endswith("/") and not m.startswith("__MACOSX")]
        if len(files) != 1:
            raise InputError(
                f"{name} is a zip archive of {len(files):,} files, not a table or a "
                "workbook. Unpack it, or save the table as CSV or xlsx."
            )
        with archive.open(files[0]) as stream:
            content = stream.read(archive.getinfo(files[0]).file_size)
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{name} holds a workbook or another archive. Unpack it first.")
    return content


def to_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return ``data`` as UTF-8 without a byte-order mark, and a note if a code page was guessed."""
    used = encoding or _detect(data)
    if used == "ascii" and data.isascii():  # which spares a large file a copy
        return data.removesuffix(_DOS_END_OF_FILE), []
    try:
        text = data.decode(used)
    except LookupError:
        raise InputError(f"{used!r} is not a text encoding. Try utf-8, utf-16 or cp1252.") from None
    except ValueError as error:
        raise InputError(
            f"{name} is not valid {used} text ({getattr(error, 'reason', error)}). If it is "
            "binary data, give a CSV, xlsx or Parquet file instead. If it is text, name the "
            "encoding that it was saved in, as with ",
            Option("encoding", "cp1252" if used.lower().startswith("utf") else "utf-8", file=name),
            ".",
        ) from None
    if used != "utf-8":
        data = text.encode(errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE)
    if encoding or used in _UNICODE:
        return data, []
    note = Note(
        f"read as Windows text ({used}). If letters look wrong, set ",
        Option("encoding", "cp1250", file=name),
        " (Central European), or try cp1252 (Western), cp1251 (Cyrillic) or mac_roman (Mac).",
        kind="guessed encoding",
    )
    return data, [note]


def _detect(data: bytes) -> str:
    # The first accent may come anywhere. With none, the rest can add nothing to the opening.
    size = chardet.DEFAULT_MAX_BYTES if data.isascii() else len(data)
    found = chardet.detect(
        data, max_bytes=size, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )
    return found["encoding"] or "utf-8"  # None stands for binary data, which then fails to decode
