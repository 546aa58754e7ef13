"""Where compiled kernels are kept between runs, and how they are loaded quickly."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime.nrt import rtsys

# Numba looks only at a kernel's own file, but an upgrade may change the constants that it imports.
_INSTALLED = int(Path(__file__).stat().st_mtime)  # container images keep whole seconds


def cache_for(function: Callable[..., Any]) -> Any:
    """In Numba's usual places, or else in this user's own temporary folder, or else nowhere."""
    with suppress(RuntimeError):  # none of the places is writable
        return _OnDisk(function)
    if folder := _private_folder():
        usual = vars(config)["CACHE_DIR"]
        try:
            vars(config)["CACHE_DIR"] = str(folder)
            with suppress(RuntimeError):
                return _OnDisk(function)
        finally:
            vars(config)["CACHE_DIR"] = usual
    return _Nowhere()


def _private_folder() -> Path | None:
    """Loading a kernel runs its code, so nobody else may be able to write in the folder, or to swap it."""
    if os.name != "posix":
        return None
    try:
        folder = Path(tempfile.gettempdir(), f"offbeat-kernels-{os.geteuid()}")
        folder.mkdir(0o700, exist_ok=True)
        own, around = folder.lstat(), folder.parent.stat()
    except OSError:
        return None
    is_private = stat.S_ISDIR(own.st_mode) and own.st_uid == os.geteuid() and not own.st_mode & 0o077
    is_fixed = around.st_uid in (0, os.geteuid()) and (
        around.st_mode & stat.S_ISVTX or not around.st_mode & 0o022
    )
    return folder if is_private and is_fixed else None


class _OnDisk(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = self._cache_file._source_stamp, _INSTALLED

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load its whole compiler, and SciPy with it: a third of a short run.
        rtsys.initialize(target_context)
        try:
            loaded = self._load_overload(sig, target_context)
        except Exception:  # a damaged file, whose unpickling can raise anything
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _say_once("Compiling for this processor, which takes a few seconds. Later runs start at once.")
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run some time, not this one its result
            super().save_overload(sig, data)


class _Nowhere(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _say_once(
            "Compiling for this processor, which takes a few seconds. "
            "To do it only once, set NUMBA_CACHE_DIR to a writable folder."
        )


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).info(message)
