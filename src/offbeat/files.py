"""Writing files so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from offbeat.errors import OffbeatError


@contextmanager
def atomic_text(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a UTF-8 file that replaces `path` only when the block ends without an error."""
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():  # a pipe or device must be written, not replaced
            with given.open("w", encoding="utf-8", newline="") as file:
                yield file
            return
        target = given.resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("x", encoding="utf-8", newline="") as file:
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
