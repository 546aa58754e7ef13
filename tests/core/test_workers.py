import os

import pytest

from offbeat.core.workers import as_finished


class OnlyHere:
    """Pickles, but cannot be unpickled, like a class from a file that a worker has not imported."""

    def __reduce__(self):
        return int, ("no number",)


def test_each_job_comes_back_once_even_if_no_other_process_can_take_it():
    jobs = [*range(9), OnlyHere(), (row for row in ())]
    done = list(as_finished(lambda job: os.getpid(), iter(jobs), 2, died=None))
    assert sorted(jobs.index(job) for job, _ in done) == list(range(len(jobs)))
    assert all((pid == os.getpid()) != isinstance(job, int) for job, pid in done)


def test_an_error_in_a_worker_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(as_finished(lambda job: 1 / job, [1, 0, 2], 2, died=None))
