"""Running tasks on a Dask cluster."""

import logging
import math
import pickle
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from offbeat.core.errors import OffbeatError
from offbeat.core.extras import needs_extra
from offbeat.core.workers import Job, Outcome

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 120
"""How long a cluster may be without any worker, as it starts or after losing them all."""
_LOST = "The Dask scheduler stopped answering; check it, and run again."
_QUEUED = 3
_SECONDS_BETWEEN_LOOKS = 2


@contextmanager
def connected(cluster: Any) -> Iterator["Cluster"]:
    """From a scheduler's address, a cluster object, or a client, which is left open."""
    with needs_extra("cluster", "--cluster"):
        from distributed import Client

    if isinstance(cluster, Client):
        yield Cluster(cluster)
        return
    try:
        if not cluster:  # or Dask would start one
            raise ValueError
        client = Client(cluster, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise OffbeatError(
            f"No Dask scheduler answers at {re.sub(r'[^/]*@|[?].*', '', str(cluster))!r}; "
            "give its address, like tcp://10.0.0.5:8786."
        ) from None
    log = logging.getLogger("distributed.client")
    try:
        yield Cluster(client)
    finally:
        # Closing a client that has lost its scheduler logs a traceback.
        was_disabled, log.disabled = log.disabled, True
        client.close()
        log.disabled = was_disabled


class Cluster:
    """Each task is sent as a worker comes free, so neither the tasks nor their results pile up there."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads, self._counted_at = 0, -math.inf

    def threads(self) -> int:
        """How many tasks can run at once. It waits for a first worker."""
        from distributed.exceptions import WorkerStartTimeoutError

        try:
            if time.monotonic() > self._counted_at + _SECONDS_BETWEEN_LOOKS:
                self._client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            return max(1, self._threads)
        except WorkerStartTimeoutError:
            raise OffbeatError(
                f"The cluster had no worker for {SECONDS_FOR_A_WORKER} s; start some with `dask worker`."
            ) from None
        except (OSError, AttributeError):  # a client without its scheduler has None in its place
            raise OffbeatError(_LOST) from None

    def map(self, work: Callable[[Job], Outcome], jobs: list[Job]) -> list[Outcome | str]:
        """In order, with a text in place of the outcome of a job whose workers died."""
        done: dict[int, Outcome | str] = {}
        for job, outcome in self.as_finished(work, jobs, lambda job: "Its worker died; check the file."):
            done[id(job)] = outcome
        return [done[id(job)] for job in jobs]

    def as_finished(
        self, work: Callable[[Job], Any], jobs: Iterable[Job], died: Callable[[Job], Outcome]
    ) -> Generator[tuple[Job, Outcome], None, None]:
        """Like `workers.as_finished`. The scheduler gives a dead worker's tasks to the others."""
        from distributed.protocol.pickle import dumps

        # As a task's result, the work reaches each worker once, and is made again if its holder dies.
        shared = self._client.submit(pickle.loads, dumps(work), pure=False)
        try:
            # The scheduler blames every task that was waiting at a worker, so each then gets a try alone.
            for suspect in (yield from self._through(shared, iter(jobs))):
                if (yield from self._through(shared, iter([suspect]))):
                    yield suspect, died(suspect)
        finally:
            shared.release()

    def _through(self, work: Any, jobs: Iterator[Job]) -> Generator[tuple[Job, Any], None, list[Job]]:
        """Yield the jobs that finish, and return those whose workers kept dying."""
        from distributed import KilledWorker
        from distributed.protocol.pickle import dumps

        # As a nested function and bytes, a task asks for no import of offbeat on the scheduler.
        def call(work: Any, job: bytes) -> Any:
            return work(pickle.loads(job))

        running, finished, killers = dict[Any, Job](), SimpleQueue[Any](), list[Job]()
        try:
            while True:
                for job in islice(jobs, max(0, _QUEUED * self.threads() - len(running))):
                    future = self._client.submit(call, work, dumps(job), key=f"offbeat-{uuid4()}")
                    future.add_done_callback(finished.put)
                    running[future] = job
                if not running:
                    return killers
                try:
                    job = running.pop(future := finished.get(timeout=_SECONDS_BETWEEN_LOOKS))
                    yield job, future.result()
                except Empty:
                    continue
                except KilledWorker:
                    killers.append(job)
                except CancelledError:
                    raise OffbeatError(_LOST) from None
                except ModuleNotFoundError as error:
                    raise OffbeatError(
                        f"A worker cannot import {error.name}; install the same packages on every worker."
                    ) from error
        finally:
            for future in running:
                future.release()
