"""Load a file and unpack it, within the size limit."""

from __future__ import annotations

import gzip
import io
import lzma
import os
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import IO, TypeAlias

from tasksim._utils.errors import InputError
from tasksim.data._limits import check_bytes

File: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]

#: What reading a damaged archive raises.
ARCHIVE_ERRORS = (
    OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile,
)  # fmt: skip

_CHUNK = 2**22
_OTHER_FORMATS = {
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*"): "a picture",
    (b"%PDF-",): "a PDF document",
    (b"\x93NUMPY",): "a NumPy array",
    (b"SQLite format 3",): "a database",
    (b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): (
        "an archive other than gzip or zip"
    ),
}


def file_name(file: object) -> str:
    """Return what messages call ``file``."""
    if isinstance(file, str | os.PathLike):
        return os.fsdecode(file).encode(errors="replace").decode()
    name = getattr(file, "name", None)
    return name if isinstance(name, str) else "table"


def stem(name: str) -> str:
    """Return a file's name without folders, ``.gz`` and its extension."""
    path = PurePath(name)
    path = path.with_suffix("") if path.suffix.lower() in (".gz", ".zip") else path
    return path.stem if path.suffix[1:].isalpha() else path.name or name


def load(file: File, name: str) -> bytes:
    """Return the content of a path, a file object or bytes, unpacked if it is compressed."""
    data = _read(file, name)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(data, name)
        if data.startswith(b"PK\x03\x04"):
            data = _unzip(data, name)
    except InputError:
        raise
    except ARCHIVE_ERRORS as error:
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


def _gunzip(data: bytes, name: str) -> bytes:
    # The size that gzip records wraps at 4 GB, so measure first, keeping nothing in memory.
    size = 0
    with gzip.open(io.BytesIO(data)) as stream:
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            check_bytes(size, name)
        stream.seek(0)
        return stream.read(size)


def _unzip(data: bytes, name: str) -> bytes:
    """Return the one file in a zip archive, or a workbook as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), name)
        members = archive.namelist()
        if any(member.lower().startswith("xl/") for member in members):
            return data
        files = [m for m in members if not m.endswith("/") and not m.startswith("__MACOSX")]
        if len(files) != 1:
            raise InputError(
                f"{name} is a zip archive of {len(files):,} files, not a table or an xlsx "
                "workbook. Unpack it, or save the table as CSV or xlsx."
            )
        with archive.open(files[0]) as stream:
            content = stream.read(archive.getinfo(files[0]).file_size)
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{name} holds a workbook or another archive. Unpack it first.")
    return content
