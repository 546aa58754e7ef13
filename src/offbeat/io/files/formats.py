"""Open whatever the user gave. A file's format is told from its first bytes, not from its name."""

import importlib
import io
import os
import re
import stat
import sys
import zlib
from datetime import tzinfo
from typing import IO, TYPE_CHECKING, Any

from offbeat.core.errors import InputError
from offbeat.core.files import expanded
from offbeat.io import limits
from offbeat.io.files.encoding import JUDGED_BYTES, WESTERN, Decoder, whole_lines
from offbeat.io.options import FileOptions
from offbeat.io.tables import names
from offbeat.io.tables.frames import from_memory
from offbeat.io.tables.table import Table

if TYPE_CHECKING:
    from offbeat.io.prometheus import Samples

_PACKED = {rb"\x1f\x8b": "gzip", rb"\xfd7zXZ": "lzma", rb"BZh\d1AY": "bz2"}
_ZIP, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COLUMNAR = b"PAR1", b"ARROW1"
_JSON = re.compile(
    rb"((```|//|#).*\n)*\s*"  # a code fence or a comment
    rb'(\{\s*(".*"\s*:|\})|\[\s*([\[\]{"]|(-?\d[-+.\deE]*|null|true|false)\s*[,\]]))'
)


def load(data: Any, stated: FileOptions | None = None) -> Table:
    """The table in a path, `-`, open file, array or frame."""
    table = load_any(data, stated or FileOptions())
    if not isinstance(table, Table):
        raise InputError("A Prometheus response has no columns; give a table, such as a CSV file.")
    return table


def load_any(data: Any, stated: FileOptions, zone: tzinfo | None = None) -> "Table | Samples":
    if isinstance(data, str | os.PathLike | io.IOBase):
        found = _from_source(data, stated)
    else:
        from offbeat.io.prometheus import Prometheus

        if isinstance(data, Prometheus):
            return data.fetch(zone)
        found = data if isinstance(data, Table) else from_memory(data)
    if isinstance(found, Table):
        if not len(found):
            raise InputError("The input has no data rows; give a table with rows of numbers.")
        if stated.decimal:
            found.decimal, found.is_decimal_stated = stated.decimal, True
    return found


def _from_source(source: Any, stated: FileOptions) -> "Table | Samples":
    name = "Standard input" if source == "-" else "The file" if isinstance(source, io.IOBase) else str(source)
    try:
        if source == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("Nothing is piped to standard input; pipe a table in, or name a file.")
            return _from_file(_held(getattr(sys.stdin, "buffer", sys.stdin)), name, stated)
        if isinstance(source, io.IOBase):
            return _from_file(_held(source), name, stated)
        with expanded(source).open("rb") as file:
            is_pipe = not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return _from_file(_held(file) if is_pipe else file, name, stated)
    except FileNotFoundError:
        raise InputError(f"There is no file {name}; check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder; name a file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name} ({error.strerror or error}); check the path.") from None
    except MemoryError:
        raise InputError(
            f"{name} needs more memory than there is; split it, or delete stray cells."
        ) from None
    except UnicodeError:
        raise InputError(f"{name} is not text in the expected encoding; give another --encoding.") from None


def _held(stream: Any, decoder: Decoder | None = None, packed: IO[bytes] | None = None) -> IO[bytes]:
    """A stream of unknown length, in memory up to the limits. Text becomes UTF-8.

    `packed` is the file that it is being unpacked from.
    """
    contents, line, is_text = io.BytesIO(), 0, None
    while block := stream.read(2**22):
        block = decoder(block) if decoder else block
        contents.write(block := block.encode() if isinstance(block, str) else block)
        limits.check_packing(contents.tell(), packed.tell() if packed else contents.tell())
        if is_text is None:
            is_text = not (is_packed(block) or re.search(rb"[\[{]", block[:64]))  # JSON needs no line ends
        line = 0 if b"\n" in block or b"\r" in block else line + len(block)
        if is_text:
            limits.check_line(line)
        elif line > limits.MAX_JSON_BYTES:
            raise InputError(f"A line is over {limits.MAX_JSON_BYTES // 2**20} MiB; split the input.")
    return contents


def _start(file: IO[bytes], size: int = 8) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def _from_file(file: IO[bytes], name: str, stated: FileOptions) -> "Table | Samples":
    file = _unpacked(file, name)
    if _start(file).startswith(_COLUMNAR):
        return _from_columnar(file, name)
    limits.check_bytes(file.seek(0, os.SEEK_END))
    if _start(file).startswith((_ZIP, _XLS)):
        from offbeat.io.files.workbook import from_workbook

        return from_workbook(file, name, stated)
    head = _start(file, JUDGED_BYTES)
    head = whole_lines(head) if len(head) == JUDGED_BYTES else head
    decoder = Decoder(head, stated.encoding, "strict" if stated.encoding else "backslashreplace")
    found = _from_text(_held(file, decoder) if decoder.is_needed else file, name, stated)
    if isinstance(found, Table) and decoder.is_western:
        found.notes.append(WESTERN)
    return found


def is_packed(start: bytes) -> bool:
    """Whether a file that starts so is compressed, a workbook or columnar, and so has no lines."""
    return start.startswith((_ZIP, _XLS, *_COLUMNAR)) or any(re.match(mark, start) for mark in _PACKED)


def is_json(start: bytes, stated: FileOptions) -> bool:
    return bool(_JSON.match(start)) and not stated.separator


def _from_text(file: IO[bytes], name: str, stated: FileOptions) -> "Table | Samples":
    start = _start(file, 2**12)
    if re.search(rb"\0.?\0", start[:32]):
        raise InputError(
            f"{name} is not a table in a known format; save it as UTF-8 CSV or Parquet, or give --encoding."
        )
    if re.match(rb"\s*<(!doctype|html|\?xml)", start, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table; export it as CSV or Parquet.")
    if is_json(start, stated):
        from offbeat.io import prometheus
        from offbeat.io.files.json_text import from_json

        raw = file.read()
        return prometheus.parse(raw, name) if prometheus.is_response(raw) else from_json(raw, name)
    from offbeat.io.files.delimited import from_text

    return from_text(file, name, stated)


def _unpacked(file: IO[bytes], name: str) -> IO[bytes]:
    """What is in a compressed file, or alone in a zip archive. A workbook is an archive of several files."""
    start = _start(file)
    module = next((module for mark, module in _PACKED.items() if re.match(mark, start)), None)
    if not module and not start.startswith(_ZIP):
        return file
    import lzma
    import zipfile

    try:
        if module:
            return _held(importlib.import_module(module).open(file), packed=file)
        archive = zipfile.ZipFile(file)
        limits.check_packing(sum(part.file_size for part in archive.infolist()), file.seek(0, os.SEEK_END))
        paths = [path for path in archive.namelist() if not re.search(r"/$|^__MACOSX/", path)]
        return _held(archive.open(paths[0])) if len(paths) == 1 else file
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise InputError(
            f"{name} is a damaged or locked workbook or archive; save it again, without a password."
        ) from None


def _from_columnar(file: IO[bytes], name: str) -> Table:
    import pyarrow as pa

    from offbeat.io.tables.arrow import from_arrow

    try:
        if _start(file, 4) != b"PAR1":
            table = pa.ipc.open_file(file).read_all()
        else:
            from pyarrow import parquet

            about = parquet.read_metadata(file)
            limits.check_shape(about.num_rows, about.num_columns)
            repeating = [column.path for column in about.schema if not names.mentions_time(column.name)]
            table = parquet.ParquetFile(file, metadata=about, read_dictionary=repeating).read()
        table.validate(full=True)
        return from_arrow(table)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError):
        raise InputError(
            f"{name} is a damaged or incomplete Parquet or Arrow file; export it again."
        ) from None
