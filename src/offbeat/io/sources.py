"""Open whatever the user gave. A file's format is told from its first bytes, not from its name."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Collection
from typing import IO, Any

from offbeat.errors import InputError
from offbeat.files import expanded
from offbeat.io import limits
from offbeat.io.frames import from_memory
from offbeat.io.table import Table

_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_PACKED |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_UNPACKING_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COLUMNAR = (b"PAR1", b"ARROW1")


def load(data: Any, as_text: Collection[str] = ()) -> Table:
    """The table in a path, `-`, open file, array or frame. The columns in `as_text` keep their spelling."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike | io.IOBase):
        table = _from_file(data, as_text)
    else:
        table = from_memory(data)
    if not len(table):
        raise InputError("The input has no data rows; give a table with rows of numbers.")
    return table


def _from_file(source: Any, as_text: Collection[str]) -> Table:
    name = "Standard input" if source == "-" else "The file" if isinstance(source, io.IOBase) else str(source)
    try:
        if source == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input; pipe a table in, or name a file.")
            return _from_bytes(_contents(getattr(sys.stdin, "buffer", sys.stdin)), name, as_text)
        if isinstance(source, io.IOBase):
            return _from_bytes(_contents(source), name, as_text)
        with expanded(source).open("rb", buffering=0) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # a pipe
                return _from_bytes(_contents(file), name, as_text)
            is_columnar = file.read(8).startswith(_COLUMNAR)
            file.seek(0)
            if is_columnar:
                return _from_columnar(file, name)
            limits.check_bytes(os.fstat(file.fileno()).st_size)
            return _from_bytes(file.read(), name, as_text)
    except FileNotFoundError:
        raise InputError(f"There is no file {name}; check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder; name a file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name} ({error.strerror or error}); check the path.") from None


def _contents(stream: Any) -> bytes:
    """Read a stream of unknown length, and stop at the limit."""
    contents = io.BytesIO()
    while block := stream.read(2**22):
        contents.write(block.encode() if isinstance(block, str) else block)
        limits.check_bytes(contents.tell())
    return contents.getvalue()


def _from_bytes(raw: bytes, name: str, as_text: Collection[str]) -> Table:
    if raw.startswith(_WORKBOOK[0]):
        raw = _unzipped(raw, name)
    for mark, unpack in _PACKED.items():
        if raw.startswith(mark):
            try:
                raw = _contents(unpack(io.BytesIO(raw)))
            except _UNPACKING_ERRORS:
                raise InputError(f"{name} is a damaged or incomplete archive; copy it again.") from None
    if raw.startswith(_COLUMNAR):
        return _from_columnar(io.BytesIO(raw), name)
    if raw.startswith(_WORKBOOK):
        from offbeat.io.workbook import from_workbook

        return from_workbook(raw, name)
    from offbeat.io.delimited import from_text

    return from_text(raw, name, as_text)


def _unzipped(raw: bytes, name: str) -> bytes:
    """The file in a zip archive of one file. A workbook is an archive of several, and stays as it is."""
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(raw))
        limits.check_bytes(sum(part.file_size for part in archive.infolist()))
        files = [path for path in archive.namelist() if not re.search(r"/$|^__MACOSX/", path)]
        return _contents(archive.open(files[0])) if len(files) == 1 else raw
    except (zipfile.BadZipFile, RuntimeError, *_UNPACKING_ERRORS):  # RuntimeError: it has a password
        raise InputError(
            f"{name} is a damaged or locked workbook or archive; save it again, without a password."
        ) from None


def _from_columnar(file: IO[bytes], name: str) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    from offbeat.io.arrow import from_arrow

    is_parquet = file.read(4) == b"PAR1"
    file.seek(0)
    try:
        if not is_parquet:
            return from_arrow(pa.ipc.open_file(file).read_all())
        source = parquet.ParquetFile(file)
        limits.check_shape(source.metadata.num_rows, source.metadata.num_columns)
        return from_arrow(source.read())
    except (pa.ArrowException, OSError):
        raise InputError(
            f"{name} is a damaged or incomplete Parquet or Arrow file; export it again."
        ) from None
