"""Running jobs in processes that share the cores, where one process's death costs only its own job."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, TypeVar

import joblib
from joblib.externals.loky import ProcessPoolExecutor

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_THREAD_LIMITS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def as_finished(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], processes: int | None, died: Callable[[Job], Outcome]
) -> Generator[Outcome, None, None]:
    """Each job's outcome, as it comes. With one process the jobs run in this one; None takes every core."""
    cores = joblib.cpu_count()
    processes = processes or cores
    if processes == 1 or not jobs:
        yield from map(work, jobs)
        return
    processes = min(processes, len(jobs))
    limits = {name: _lower(os.environ.get(name, ""), max(1, cores // processes)) for name in _THREAD_LIMITS}
    # A pool breaks as a whole, so each process is a pool of its own.
    pools = [ProcessPoolExecutor(1, env=limits) for _ in range(processes)]
    idle, waiting = list(range(processes)), deque(jobs)
    running: dict[Future[Any], tuple[int, Job]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                slot, job = idle.pop(), waiting.popleft()
                running[pools[slot].submit(work, job)] = slot, job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, job = running.pop(future)
                idle.append(slot)
                if isinstance(future.exception(), BrokenExecutor):
                    pools[slot].shutdown()
                    pools[slot] = ProcessPoolExecutor(1, env=limits)
                    yield died(job)
                else:
                    yield future.result()
    finally:
        for slot, pool in enumerate(pools):
            pool.shutdown(kill_workers=slot not in idle)


def _lower(users_limit: str, share: int) -> str:
    return str(min(int(users_limit), share) if users_limit.isdecimal() and int(users_limit) else share)
