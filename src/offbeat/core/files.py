"""Writing files so that a failure leaves the old one whole."""

import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.escaping import ADDRESS

_SECONDS_TO_LOCK = 60


def expanded(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ replaced. `Path.expanduser` would raise on a name like ~notes.csv."""
    return Path(os.path.expanduser(refusing_addresses(path)))  # noqa: PTH111


def refusing_addresses(path: str | os.PathLike[str]) -> str:
    """The path, unless it is a server's address. That may hold secrets anywhere, so none of it is shown."""
    if ADDRESS.match(name := os.fspath(path)) and not os.path.lexists(name):
        raise InputError(
            "A server's address was given in place of a file; for Prometheus, give it as --prometheus with a "
            "--query, and otherwise download the file first."
        )
    return name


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
        mark = f".{zlib.crc32(os.fsencode(target.name)):08x}"
        _remove_abandoned(target.parent.glob(f"{mark}-*.part"))
        draft = target.with_name(f"{mark}-{os.urandom(8).hex()}.part")
        try:
            with draft.open("x" + kind, **text) as file:
                with suppress(OSError):  # where files cannot be locked, no draft is taken for abandoned
                    lock(file)
                if target.exists():
                    draft.chmod(target.stat().st_mode & 0o7777)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if sys.platform == "win32":  # it renames no open file
                    file.close()
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OffbeatError(f"Cannot write {path} ({error.strerror}); choose another path.") from error


def _remove_abandoned(drafts: Iterable[Path]) -> None:
    """Those that a kill left behind. A live writer locks its draft before the first byte."""
    with suppress(OSError):
        for draft in drafts:
            with suppress(OSError):
                if (found := draft.stat()).st_size or found.st_mtime < time.time() - _SECONDS_TO_LOCK:
                    with draft.open("r+b") as file:
                        lock(file, wait=False)
                    draft.unlink()


def lock(file: IO[Any], wait: bool = True) -> None:
    """Keep other lockers out until it is closed, except on Windows. Unless it may `wait`: BlockingIOError."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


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


def require_safe_outputs(outputs: dict[str, str | None], inputs: list[str]) -> None:
    """The same for a command's outputs, by option, which must also differ from one another."""
    options: dict[str, str] = {}
    for option, path in outputs.items():
        if path is not None:
            require_safe_output(path, inputs)
            if (other := options.setdefault(os.path.realpath(expanded(path)), option)) != option:
                raise InputError(f"{other} and {option} name the same file; give each its own.")
