"""Running jobs in processes that share the cores, where one process's death costs only its own job."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from operator import length_hint
from typing import Any, Generic, TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

SECONDS_PER_PROCESS = 1.5
"""The work that it takes to repay a new process's imports."""
_SECONDS_TO_JUDGE = 0.1
_QUEUED = 2  # a process finds its next job waiting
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


def as_finished(
    work: Callable[[Job], Outcome],
    jobs: Iterable[Job],
    processes: int | None,
    died: Callable[[Job], Outcome],
    total: int | None = None,
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each job with its outcome, as they come. Jobs are taken from `jobs` only as they are needed.

    With `processes` None, the first jobs run here and are timed, and the rest get as many processes as
    they will repay; `total` is their number, if `jobs` has no length. Work that cannot be sent to another
    process runs here. `died` gives the outcome of a job that has ended its process twice.
    """
    left = length_hint(jobs, sys.maxsize) if total is None else total
    waiting = iter(jobs)
    if processes is None:
        processes, left = yield from _trial(work, waiting, left)
    processes = min(processes, left)
    # A daemon, such as a worker of the caller's own pool, may start no processes.
    if processes > 1 and not multiprocessing.current_process().daemon and (packed := _packed(work)):
        yield from _in_processes(work, packed, waiting, processes, died)
    yield from ((job, work(job)) for job in waiting)


def _trial(
    work: Callable[[Job], Outcome], jobs: Iterator[Job], left: int
) -> Generator[tuple[Job, Outcome], None, tuple[int, int]]:
    """Run jobs here until processes would pay; then give their number, and that of the jobs left."""
    seconds = 0.0
    for timed, job in enumerate(jobs):
        start = time.perf_counter()
        outcome = work(job)
        # The first job also loads the kernels, and compiles them once for all the processes.
        seconds += (time.perf_counter() - start) * bool(timed)
        yield job, outcome
        left -= 1
        repaid = min(left, int(seconds / max(timed, 1) * left / SECONDS_PER_PROCESS))
        if seconds > _SECONDS_TO_JUDGE and repaid > 1 and not _holds_gpu():
            return min(repaid, cores()), left
    return 1, 0


def _holds_gpu() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and torch.cuda.is_initialized()


def _packed(value: object) -> bytes | None:
    from joblib.externals.loky.backend.reduction import dumps

    with suppress(pickle.PicklingError, TypeError, AttributeError):
        return bytes(dumps(value))
    return None


class _Process(Generic[Job]):
    """A pool breaks as a whole, so each process is a pool of its own."""

    def __init__(self, packed: bytes, threads: int) -> None:
        self._packed = packed
        self._limits = {name: _lower(os.environ.get(name, ""), threads) for name in _THREAD_LIMITS}
        self.queue: deque[tuple[Job, Future[Any]]] = deque()
        self._start()

    def _start(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        arguments = self._packed, os.getpid()
        self._pool = ProcessPoolExecutor(1, env=self._limits, initializer=_prepare, initargs=arguments)

    def give(self, job: Job) -> None:
        future: Future[Any] = Future()
        try:
            with _ctrl_c_held():  # the first job starts the process
                future = self._pool.submit(_run, _packed(job) or b"")
        except BrokenExecutor as error:
            future.set_exception(error)
        self.queue.append((job, future))

    def restart(self, first: list[Job]) -> None:
        jobs = first + [job for job, _ in self.queue]
        self.stop()
        self.queue.clear()
        self._start()
        for job in jobs:
            self.give(job)

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)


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
    processes: list[_Process[Job]] = [_Process(packed, max(1, cores() // count)) for _ in range(count)]
    retried: list[Job] = []
    depth = 1
    try:
        while True:
            free = [one for place in range(depth) for one in processes if len(one.queue) <= place]
            for process, job in zip(free, jobs, strict=False):
                process.give(job)
            if not (running := {one.queue[0][1]: one for one in processes if one.queue}):
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, _ = running[future].queue.popleft()
                if isinstance(future.exception(), BrokenExecutor):
                    is_first_death = not any(job is other for other in retried)
                    retried.append(job)
                    running[future].restart([job] * is_first_death)
                    if not is_first_death:
                        yield job, died(job)
                elif isinstance(future.exception(), _CannotLoadError):
                    yield job, work(job)
                else:
                    outcome, seconds = future.result()
                    # A long job must not wait behind another while a process is idle.
                    depth = _QUEUED if seconds < 1 else 1
                    yield job, outcome
    finally:
        for process in processes:
            process.stop()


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


def _run(job: bytes) -> tuple[Any, float]:
    work, start = _work(), time.perf_counter()
    return work(_unpacked(job)), time.perf_counter() - start
