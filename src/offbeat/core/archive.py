"""Files of plain data: an npz archive, with a JSON manifest that says where its arrays belong."""

import hashlib
import json
import os
import tokenize
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.files import atomic_bytes, expanded

MANIFEST = "manifest.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, RuntimeError, SyntaxError)
_NONSENSE = (LookupError, TypeError, ValueError, AttributeError)


def write(path: str | os.PathLike[str], kind: str, version: int, content: dict[str, Any]) -> None:
    """Replace the file at once. `content` holds what JSON does, arrays, and calls that give either."""
    with atomic_bytes(path) as file, zipfile.ZipFile(file, "w") as archive:
        names: dict[int, str] = {}
        written = weakref.WeakValueDictionary[int, NDArray[Any]]()  # the id of a freed array is used again

        def stored(value: Any) -> Any:
            if callable(value):
                return value()
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray) or value.dtype.hasobject:
                raise InputError(
                    f"Cannot save a {type(value).__name__}; keep only numbers and arrays of them."
                )
            if id(value) not in written:
                names[id(value)], written[id(value)] = f"{len(archive.filelist)}.npy", value
                with archive.open(names[id(value)], "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, value, allow_pickle=False)
            return {"$array": names[id(value)]}

        manifest = {"kind": f"offbeat {kind}", "format": version, **content}
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, default=stored))


@contextmanager
def reading(path: str | os.PathLike[str], kind: str, newest: int, advice: str) -> Iterator[dict[str, Any]]:
    """What `write` stored, with its `format`. If the block trips over it, the file is called damaged."""
    try:
        file = expanded(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {path} ({error.strerror}); check the path.") from None
    foreign = InputError(f"{path} is not an offbeat {kind}; {advice}.")
    with file:
        if file.read(4) != b"PK\3\4":
            raise foreign
        try:
            archive = zipfile.ZipFile(file)
            text = archive.read(MANIFEST) if MANIFEST in archive.namelist() else b"{}"
            head = json.loads(text)
            if not isinstance(head, dict) or head.get("kind") != f"offbeat {kind}":
                raise foreign
            if head["format"] > newest:
                raise InputError(
                    f"{path} has format {head['format']}, newer than {newest}; upgrade offbeat to read it."
                )

            @cache
            def array(name: str) -> NDArray[Any]:
                with archive.open(name) as member:
                    found = np.lib.format.read_array(member, allow_pickle=False)
                    member.read()  # the checksum is tested at the end
                    return found

            content = json.loads(
                text, object_hook=lambda node: array(node["$array"]) if "$array" in node else node
            )
            array.cache_clear()  # the reader may free what it has used
            del head
            yield content
        except OffbeatError:
            raise
        except (*_DAMAGE, *_NONSENSE, OSError) as error:
            raise InputError(f"The {kind} {path} is damaged; {advice}.") from error


def digest(*arrays: NDArray[Any]) -> str:
    """A short name for what the arrays hold."""
    summary = hashlib.sha256()
    for array in arrays:
        summary.update(np.ascontiguousarray(array).data)
    return summary.hexdigest()[:16]
