"""The shares of the work that a process is given, and what it does with one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from offbeat.core.series import Series
from offbeat.io import ReadOptions, read_each
from offbeat.run.collecting import Rank, WorstSeries
from offbeat.run.job import Entry, Job, Outcome, entries, explained

if TYPE_CHECKING:
    from offbeat.engine.model.model import Model
    from offbeat.io.files.partitions import Piece

Places = list[tuple[int, str | None]]


@dataclass(frozen=True, eq=False)
class LoadedSeries:
    """Series of an input that this process has read. They are only made when they are checked or sent."""

    everything: Mapping[str | None, Series]
    places: Places

    def __iter__(self) -> Iterator[Entry]:
        return entries(self.everything, self.places)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


@dataclass(frozen=True, eq=False)
class Task:
    input: int
    path: str
    """The input's absolute path, if it has one."""
    places: Places
    """The series that it stands for: one with no id, for a file that is not yet read."""
    source: "Iterable[Entry] | Piece | None" = None
    """None for the whole file."""
    name: str = ""
    """The file as the user named it."""
    size: int = 0
    """The file's bytes."""
    model: "Model | None" = None
    """The part of the job's model that these series need."""

    def entries(self, reading: ReadOptions) -> Iterable[Entry]:
        if isinstance(self.source, Iterable):
            return self.source
        try:
            if self.source is not None:
                return entries(self.source.read(reading), self.places)
            if not os.path.lexists(self.path):
                return self.lost(f"The worker has no file {self.path}; all must see it at the same path.")
            return entries(read_each(self.path, **reading))
        except Exception as error:  # even a fault in a reader must not cost the other files' results
            return self.lost(explained(error).replace(self.path, self.name))

    def apart(self) -> list["Task"]:
        """A task for each series, where that costs no more reading."""
        if not isinstance(held := self.source, LoadedSeries):
            return [self]
        return [
            replace(self, places=[one], source=LoadedSeries(held.everything, [one])) for one in self.places
        ]

    def lost(self, why: str) -> list[Entry]:
        return [Entry(place, id, why) for place, id in self.places]


class Bundle(NamedTuple):
    """What a worker is sent at once."""

    tasks: list[Task]
    bar: Rank


def work(job: Job, bundle: Bundle, is_alone: bool = False) -> list[list[Outcome]]:
    """Each task's outcomes, with arrays only for the series that may be among the run's worst."""
    worst, outcomes = WorstSeries(job.most_kept, bundle.bar), list[list[Outcome]]()
    for task in bundle.tasks:
        outcomes.append([])
        own = replace(job, model=task.model or job.model)
        for outcome in own.outcomes(task.entries(job.reading), task.path, is_alone):
            worst.offer(task.input, outcome)
            outcomes[-1].append(outcome)
    return outcomes
