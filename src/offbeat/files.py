"""Writing files so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from offbeat.errors import OffbeatError


def expanded(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ replaced. `Path.expanduser` would raise on a name like ~notes.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def atomic_text(path: str | os.PathLike[str]) -> AbstractContextManager[TextIO]:
    """Open a UTF-8 file that replaces `path` only when the block ends without an error."""
    return _atomic(path, "t", encoding="utf-8", newline="")


def atomic_bytes(path: str | os.PathLike[str]) -> AbstractContextManager[BinaryIO]:
    """The same for a binary file."""
    return _atomic(path, "b")


@contextmanager
def _atomic(path: str | os.PathLike[str], kind: str, **text: Any) -> Iterator[Any]:
    given = expanded(path)
    try:
        if given.exists() and not given.is_file():  # a pipe or device must be written, not replaced
            with given.open("w" + kind, **text) as file:
                yield file
            return
        target = given.resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("x" + kind, **text) as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OffbeatError(f"Cannot write {path} ({error.strerror}); choose another path.") from error


def require_safe_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse, before any work, an output that has no folder or that is one of the inputs ("-" is stdin)."""
    target = expanded(path)
    with suppress(OSError):  # what cannot be examined is reported when it is written
        if target.is_dir() or not target.parent.is_dir():
            why = "it is a folder" if target.is_dir() else "its folder does not exist"
            raise OffbeatError(f"Cannot write {path} ({why}); choose another path.")
        for source in inputs if target.is_file() else ():
            with suppress(OSError):
                found = os.fstat(0) if source == "-" else expanded(source).stat()
                if os.path.samestat(found, target.stat()):
                    raise OffbeatError(f"Writing {path} would overwrite an input; choose another path.")
