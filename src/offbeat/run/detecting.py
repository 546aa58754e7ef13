"""Run a plan here, in other processes, or on a cluster."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

from offbeat.core import workers
from offbeat.core.errors import InputError
from offbeat.core.progress import Listener
from offbeat.core.series import Series
from offbeat.engine.detection import Checked
from offbeat.io import ReadOptions
from offbeat.io.files.inputs import Inputs
from offbeat.run import tasks
from offbeat.run.cluster import connected
from offbeat.run.collecting import Collector, in_the_name_of, renamed
from offbeat.run.findings import Findings, Summary
from offbeat.run.job import Job, Outcome
from offbeat.run.planning import Plan, bundled, plan
from offbeat.run.series_names import id_in_model, series_name, stem_parts
from offbeat.run.tasks import Bundle, Task

_DIED = "Its worker died, perhaps for lack of memory; try fewer --jobs, or larger workers."


@dataclass(frozen=True, eq=False)
class Run:
    findings: Findings
    job: Job
    origins: dict[str | None, tuple[Task, int]]
    """For each series whose arrays were dropped, its task and its place in its input."""

    def with_arrays_of(self, name: str) -> Findings:
        """The findings, with this series among `checked`. If its arrays were dropped, it is checked again."""
        if name not in self.origins:
            return self.findings
        return replace(self.findings, checked=[*self.findings.checked, *self._again([name])])

    def each_checked(self) -> Iterator[Checked]:
        """Every series with its arrays, in the inputs' order. Those that were dropped are checked again."""
        kept = {one.series.id: one for one in self.findings.checked}
        again = self._again([one.id for one in self.findings.summaries if one.id not in kept])
        return (kept.get(one.id) or next(again) for one in self.findings.summaries)

    def _again(self, names: list[str | None]) -> Iterator[Checked]:
        summaries = {summary.id: summary for summary in self.findings.summaries}
        for task, some in groupby(names, lambda name: self.origins[name][0]):
            wanted = {self.origins[name][1]: summaries[name] for name in some}
            entries = (entry for entry in task.entries(self.job.reading) if entry.place in wanted)
            found = {outcome.place: outcome.checked for outcome in self.job.outcomes(entries, task.path)}
            for place, summary in wanted.items():
                checked = found.get(place)
                if not checked or renamed(Summary.of(checked), summary.id).incidents != summary.incidents:
                    raise InputError(
                        f"The data of {summary.id} have changed since they were checked; check them again."
                    )
                yield in_the_name_of(summary, checked)


def run(
    inputs: Inputs,
    job: Job,
    *,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Listener = lambda done, total, what: None,
) -> Run:
    """Check every series of every input. One that fails does not stop the others.

    `jobs` is a number of processes, and None takes as many as pay. `cluster` is a Dask scheduler's address,
    or a client.
    """
    if jobs is not None and (cluster is not None or not isinstance(jobs, int) or jobs < 1):
        raise InputError(
            "Give --jobs as a count of processes, 1 or more."
            if cluster is None
            else "A cluster decides its own number of workers; leave out --jobs."
        )
    with ExitStack() as stack:
        remote = None if cluster is None else stack.enter_context(connected(cluster))
        progress(0, 1, "Reading")
        width = remote.threads() if remote else jobs
        made = plan(inputs, job.reading, width, remote.map if remote else map)
        collector = Collector(made.names, job)
        common, shares = _shared_out(job, made.tasks)
        work = partial(tasks.work, common, is_alone=made.is_one_series)

        def attempt(bundles: list[list[Task]], processes: int) -> Iterator[tuple[Bundle, Any]]:
            waiting = (Bundle(bundle, collector.worst.bar) for bundle in bundles)
            if remote:
                return stack.enter_context(closing(remote.as_finished(work, waiting, lambda _: None)))
            finished = workers.as_finished(work, waiting, min(processes, len(bundles)), lambda _: None)
            return stack.enter_context(closing(finished))

        seen = set[tuple[str, str | None]]()
        origins, done, total = {}, 0, sum(len(task.places) for task in shares)
        progress(done, total, what := _doing(made, total))
        processes = jobs or workers.worth_starting(made.values, job.is_quick)
        for task, outcomes in _persevering(attempt, bundled(shares, width), processes):
            for outcome in outcomes:
                collector.add(task.input, outcome)
                origins[series_name(made.names[task.input], outcome.id)] = task, outcome.place
                seen.add((task.path, outcome.id))
            progress(done := done + len(task.places), total, what)
    findings = collector.findings(made.notes, made.failed | _without_rows(job, seen))
    dropped = {summary.id for summary in findings.summaries} - {one.series.id for one in findings.checked}
    return Run(findings, job, {name: origins[name] for name in dropped})


def _without_rows(job: Job, seen: set[tuple[str, str | None]]) -> dict[str, str]:
    """The model's series that no input had. One file with no ids, checked by itself, is meant to be alone."""
    if job.model is None or len(job.model.ids) < 2 or [id for _, id in seen] in ([], [None]):
        return {}
    present = {id_in_model(path, id, job.model.ids) for path, id in seen}
    why = "It had no rows; if it is gone for good, fit the model again without it."
    return {id: why for id in job.model.ids if id is not None and id not in present}


def _persevering(
    attempt: Callable[[list[list[Task]], int], Iterator[tuple[Bundle, Any]]],
    bundles: list[list[Task]],
    processes: int,
) -> Iterator[tuple[Task, list[Outcome]]]:
    """A bundle that kills its workers is taken apart, so that only the series to blame is lost."""
    while bundles:
        again: list[list[Task]] = []
        for bundle, outcomes in attempt(bundles, processes):
            if outcomes is not None:
                yield from zip(bundle.tasks, outcomes, strict=True)
            elif len(apart := [one for task in bundle.tasks for one in task.apart()]) > 1:
                again += [[task] for task in apart]
            else:
                yield apart[0], [Outcome(place, id, _DIED) for place, id in apart[0].places]
        bundles, processes = again, 2


def _shared_out(job: Job, shares: list[Task]) -> tuple[Job, list[Task]]:
    """A model of many series goes with the tasks, in parts, and not whole to every worker."""
    if (model := job.model) is None or len(model.ids) == 1:
        return job, shares
    parted = []
    for task in shares:
        ids = [
            known for _, id in task.places if (known := id_in_model(task.path, id, model.ids)) in model.ids
        ]
        parted.append(replace(task, model=model.only(*ids)) if ids else task)
    return replace(job, model=None) if all(task.model for task in parted) else job, parted


def _doing(made: Plan, total: int) -> str:
    return (
        "Checking" if total == 1 else f"Checking {total:,} {'files' if made.has_unread_files else 'series'}"
    )


def histories(inputs: Inputs, reading: ReadOptions, failed: dict[str, str]) -> Iterator[Series]:
    """Every series, under the id that a model knows it by. What cannot be read goes into `failed`."""
    made = plan(inputs, reading, 1)
    failed |= made.failed
    stems = [stem_parts(name) if name else () for name in made.names]
    shared = len(os.path.commonprefix([parts[:-1] for parts in stems]))  # noqa: RUF071 (they are split already)
    for task in made.tasks:
        for _, id, series in task.entries(reading):
            if isinstance(series, str):
                failed[series_name(made.names[task.input], id) or ""] = series
            else:
                yield replace(series, id=series_name("/".join(stems[task.input][shared:]), id))
