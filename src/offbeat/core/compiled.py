"""How kernels are compiled, and how they share the cores."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADED_ROWS = 50_000
# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_VECTOR_FLAGS = {"reassoc", "contract", "arcp", "nsz"}
_INSTALLED = int(Path(__file__).stat().st_mtime)  # container images keep whole seconds
_SETTINGS: Any = numba.config


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    # Numba looks only at a kernel's own file, but an upgrade may change the kernels and constants that it
    # imports. Its cache is by name, so each installation has names of its own.
    function.__qualname__ += f"_{_INSTALLED}"
    options: dict[str, Any] = {"fastmath": fastmath, "nogil": True, "error_model": "numpy"}
    with suppress(RuntimeError):  # none of Numba's usual places can be written
        return cast(Function, numba.njit(cache=True, **options)(function))
    usual, _SETTINGS.CACHE_DIR = _SETTINGS.CACHE_DIR, _private_folder()
    try:
        return cast(Function, numba.njit(cache=bool(_SETTINGS.CACHE_DIR), **options)(function))
    finally:
        _SETTINGS.CACHE_DIR = usual


def _private_folder() -> str:
    """Loading a kernel runs its code, so nobody else may be able to write in the folder, or to swap it."""
    try:
        folder = Path(tempfile.gettempdir(), f"offbeat-kernels-{os.geteuid()}")
        folder.mkdir(0o700, exist_ok=True)
        own, around = folder.lstat(), folder.parent.stat()
    except (OSError, AttributeError):  # Windows has no user ids
        return ""
    is_private = stat.S_ISDIR(own.st_mode) and own.st_uid == os.geteuid() and own.st_mode & 0o777 == 0o700
    is_guarded = around.st_mode & stat.S_ISVTX or not around.st_mode & 0o022
    return str(folder) if is_private and is_guarded and around.st_uid in (0, os.geteuid()) else ""


class _Compilations(event.Listener):
    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if compiled.py_func.__qualname__.endswith(f"_{_INSTALLED}"):
            _say_compiling(is_kept=compiled.stats.cache_path is not None)

    def on_end(self, _: Any) -> None:
        pass


@cache
def _say_compiling(is_kept: bool) -> None:
    later = "Later runs start at once." if is_kept else "Set NUMBA_CACHE_DIR to a writable folder to keep it."
    message = f"Compiling for this processor, which takes a few seconds. {later}"
    logging.getLogger("offbeat.compiled").info(message)


event.register("numba:compile", _Compilations())


def kernel(function: Function) -> Function:
    """Compile a function, keeping the written order of floating-point operations."""
    return _compile(function, False)


def inlined(function: Function) -> Function:
    """A small part of other kernels. A call would cost more than its work, in counting references."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """Compile a function, letting the compiler reorder its arithmetic."""
    return _compile(function, _VECTOR_FLAGS)


def thread_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Map in order over as many threads as NUMBA_NUM_THREADS allows, which joblib sets in its workers."""
    items = list(items)
    threads = min(len(items), _SETTINGS.NUMBA_NUM_THREADS)
    if threads <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def map_channels(function: Callable[[Item], Outcome], channels: Iterable[Item], rows: int) -> list[Outcome]:
    """`thread_map` for work in NumPy, whose calls on short arrays would only queue for the interpreter."""
    return thread_map(function, channels) if rows >= THREADED_ROWS else list(map(function, channels))


@contextmanager
def meanwhile(job: Callable[[], Outcome], rows: int) -> Iterator[Callable[[], Outcome]]:
    """Give a call for the job's outcome. With enough rows and threads, it runs beside the block."""
    if rows < THREADED_ROWS or _SETTINGS.NUMBA_NUM_THREADS == 1:
        yield job
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(job).result
