"""Running tasks on a Dask cluster."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

from offbeat.errors import OffbeatError
from offbeat.extras import needs_extra
from offbeat.workers import Job, Outcome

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
            f"No Dask scheduler answers at {cluster!r}; give its address, like tcp://10.0.0.5:8786."
        ) from None
    with client:
        yield Cluster(client)


class Cluster:
    """Each task is sent as a worker comes free, so neither the tasks nor their results pile up there."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def threads(self) -> int:
        """How many tasks can run at once. It waits for a first worker."""
        from distributed.exceptions import WorkerStartTimeoutError

        try:
            self._client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
            return max(1, sum(self._client.nthreads().values()))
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
        import cloudpickle
        from distributed import KilledWorker, wait

        # As a task's result, the work reaches each worker once, and is made again if its holder dies.
        # Everything goes as bytes, so that the scheduler never needs to import offbeat.
        submit = partial(self._client.submit, pure=False)
        shared = submit(pickle.loads, cloudpickle.dumps(work))
        waiting, running = iter(jobs), dict[Any, Job]()
        try:
            while True:
                for job in islice(waiting, max(0, _QUEUED * self.threads() - len(running))):
                    running[submit(_call(), shared, pickle.dumps(job, pickle.HIGHEST_PROTOCOL))] = job
                if not running:
                    return
                with suppress(TimeoutError, CancelledError):
                    wait(list(running), _SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED")
                for future in [future for future in running if future.done()]:
                    job = running.pop(future)
                    try:
                        outcome = future.result()
                    except KilledWorker:
                        outcome = died(job)
                    except CancelledError:
                        raise OffbeatError(_LOST) from None
                    except ModuleNotFoundError as error:
                        raise OffbeatError(
                            f"A worker cannot import {error.name}; install the same packages on every worker."
                        ) from error
                    yield job, outcome
        finally:
            for future in shared, *running:
                future.release()


def _call() -> Callable[[Any, bytes], Any]:
    """A nested function is pickled whole, where a module's is pickled by name."""
    return lambda work, job: work(pickle.loads(job))
