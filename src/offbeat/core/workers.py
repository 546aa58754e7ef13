"""Running jobs in processes that share the cores, where one process's death costs only its own job."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from multiprocessing import resource_tracker
from operator import length_hint
from typing import Any, TypeVar

from offbeat.core import gpu

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

VALUES_PER_PROCESS = 250_000
"""What a quick detector checks in the second and a half that repays a new process's imports."""
SLOW = 50
"""Any other detector is taken to be so many times as slow."""
_THREAD_LIMITS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def cores() -> int:
    """Those that this process may use: a container's quota counts."""
    import joblib

    return joblib.cpu_count()


def worth_starting(values: float, is_quick: bool) -> int:
    """How many processes so many values repay. A GPU is shared by none."""
    repaid = int(values * (1 if is_quick else SLOW) / VALUES_PER_PROCESS)
    return 1 if repaid < 2 or (not is_quick and gpu.is_usable()) else min(repaid, cores())


def as_finished(
    work: Callable[[Job], Outcome], jobs: Iterable[Job], processes: int, died: Callable[[Job], Outcome]
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each job with its outcome, as they come. Jobs are taken from `jobs` only as they are needed.

    Work that cannot be sent to another process runs here. `died` gives the outcome of a job that has ended
    its process twice.
    """
    processes, waiting = min(processes, length_hint(jobs, processes)), iter(jobs)
    # A daemon, such as a worker of the caller's own pool, may start no processes.
    if processes > 1 and not multiprocessing.current_process().daemon and (packed := _packed(work)):
        yield from _in_processes(work, packed, waiting, processes, died)
    yield from ((job, work(job)) for job in waiting)


def _packed(value: object) -> bytes | None:
    from joblib.externals.loky.backend.reduction import dumps

    with suppress(pickle.PicklingError, TypeError, AttributeError):
        return bytes(dumps(value))
    return None


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process started in here stays deaf to Ctrl-C, which would end its imports with a traceback."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # its own start would lift the mask
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))  # if a thread gets it
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _in_processes(
    work: Callable[[Job], Outcome],
    packed: bytes,
    jobs: Iterator[Job],
    count: int,
    died: Callable[[Job], Outcome],
) -> Iterator[tuple[Job, Outcome]]:
    from joblib.externals.loky import ProcessPoolExecutor

    limits = {name: _lower(os.environ.get(name, ""), max(1, cores() // count)) for name in _THREAD_LIMITS}
    # A pool breaks as a whole, so each process is a pool of its own.
    new_pool = partial(
        ProcessPoolExecutor, 1, env=limits, initializer=_prepare, initargs=(packed, os.getpid())
    )
    pools = [new_pool() for _ in range(count)]
    running: dict[Future[Any], tuple[int, Job, bool]] = {}

    def give(place: int, job: Job, is_retry: bool = False) -> None:
        future: Future[Any] = Future()
        try:
            with _ctrl_c_held():  # the first job starts the process
                future = pools[place].submit(_run, _packed(job) or b"")
        except BrokenExecutor as error:
            future.set_exception(error)
        running[future] = place, job, is_retry

    try:
        for place, job in zip(range(count), jobs, strict=False):
            give(place, job)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            (place, job, is_retry), error = running.pop(future), future.exception()
            if has_died := isinstance(error, BrokenExecutor):
                pools[place].shutdown(kill_workers=True)
                pools[place] = new_pool()
                if not is_retry:
                    give(place, job, is_retry=True)
                    continue
            for following in islice(jobs, 1):
                give(place, following)
            is_stranded = isinstance(error, _CannotLoadError)
            yield job, died(job) if has_died else work(job) if is_stranded else future.result()
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _lower(users_limit: str, share: int) -> str:
    return str(min(int(users_limit), share) if users_limit.isdecimal() and int(users_limit) else share)


# The rest runs in the worker processes.

_packed_work = b""


class _CannotLoadError(Exception):
    """The work or the job refers to something that only the first process can import."""


def _prepare(packed: bytes, parent: int) -> None:
    global _packed_work
    _packed_work = packed
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this process
    gc.set_threshold(100_000)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _unpacked(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise _CannotLoadError from error


@cache
def _work() -> Callable[[Any], Any]:
    work = _unpacked(_packed_work)
    gc.freeze()  # the libraries that it has loaded need no searching for garbage
    return work


def _run(job: bytes) -> Any:
    return _work()(_unpacked(job))
