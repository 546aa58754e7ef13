"""How kernels are compiled, and how they share the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba

from offbeat.core.compiled.cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADED_ROWS = 50_000
# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_VECTOR_FLAGS = {"reassoc", "contract", "arcp", "nsz"}


def _compile(function: Function, fastmath: set[str] | bool) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(fastmath=fastmath, **options)(function)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function, keeping the written order of floating-point operations."""
    return _compile(function, False)


def inlined(function: Function) -> Function:
    """A small part of other kernels. A call would cost more than its work, in counting references."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def monomorphic(compiled: Function) -> Function:
    """A kernel whose arguments always have the same types, down to the arrays' layout.

    They are looked at only in the first call, since telling the type of a record takes microseconds.
    """
    entries: list[Any] = []

    def call(*arguments: Any) -> Any:
        if not entries:
            entries.append(cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))
        return entries[0](*arguments)

    return cast(Function, call)


def vector_kernel(function: Function) -> Function:
    """Compile a function, letting the compiler reorder its arithmetic."""
    return _compile(function, _VECTOR_FLAGS)


def thread_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Map in order over as many threads as NUMBA_NUM_THREADS allows, which joblib sets in its workers."""
    items = list(items)
    threads = min(len(items), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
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
    if rows < THREADED_ROWS or numba.config.NUMBA_NUM_THREADS == 1:  # type: ignore[attr-defined]
        yield job
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(job).result
