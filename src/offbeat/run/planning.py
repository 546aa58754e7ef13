"""Cut the inputs into tasks: a file each, pieces of a Parquet dataset, or batches of what is read here."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offbeat.core.errors import OffbeatError
from offbeat.core.workers import cores
from offbeat.io import ReadOptions, read_each
from offbeat.io.files.inputs import STDIN, Inputs, is_plain_file
from offbeat.io.logs.options import is_aggregated
from offbeat.run.tasks import LoadedSeries, Task

if TYPE_CHECKING:
    from offbeat.io.files.partitions import Dataset

VALUES_PER_BATCH, BYTES_PER_BUNDLE = 64_000, 2_000_000
"""A few tenths of a second's work: enough to repay sending it."""
TASKS_PER_WORKER = 16
BYTES_PER_VALUE = 16
"""Of a file that is not yet read."""

Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


@dataclass(eq=False)
class Plan:
    names: list[str] = field(default_factory=list)
    """The inputs' names: one empty name where the results need not carry it."""
    tasks: list[Task] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    values: float = 0
    """About how many there are to check."""
    has_unread_files: bool = False

    @property
    def is_one_series(self) -> bool:
        return self.names == [""] and sum(len(task.places) for task in self.tasks) == 1


def plan(inputs: Inputs, reading: ReadOptions, workers: int | None, mapper: Mapper = map) -> Plan:
    """`workers` is None for every core. `mapper` runs a function over a list where the workers are."""
    made = Plan(failed=dict(inputs.empty), notes=list(inputs.notes))
    sources = _sources(inputs, reading)
    # A folder or pattern names its files in the results, however few it has.
    is_sole = len(inputs.files) < 2 and [name for name, _ in sources] == (list(inputs.files) or [""])
    for name, source in sources:
        number = len(made.names)
        made.names.append("" if is_sole else name)
        path = os.path.abspath(name) if name not in ("", STDIN) else ""  # noqa: PTH100
        if source is not inputs.data and not isinstance(source, str):
            _add_pieces(made, number, path, source, workers or cores(), mapper)
        elif len(sources) > 1 and is_plain_file(name):
            made.tasks.append(Task(number, path, [(0, None)], name=name, size=Path(path).stat().st_size))
            made.values += made.tasks[-1].size / BYTES_PER_VALUE
            made.has_unread_files = True
        else:
            try:
                _add_batches(made, number, path, read_each(source, **reading), workers)
            except OffbeatError as error:
                if is_sole:
                    raise
                made.failed[name] = str(error)
    return made


def bundled(tasks: list[Task], workers: int | None) -> list[list[Task]]:
    """Small files go several at a time, since sending a task to a cluster costs as much as checking one."""
    most = min(BYTES_PER_BUNDLE, sum(task.size for task in tasks) / _fewest_tasks(workers))
    bundles: list[list[Task]] = []
    room = 0.0
    for task in tasks:
        if not 0 < task.size <= room:
            bundles.append([])
            room = most * bool(task.size)
        bundles[-1].append(task)
        room -= task.size
    return bundles


def _fewest_tasks(workers: int | None) -> int:
    return TASKS_PER_WORKER * (workers or os.cpu_count() or 1)  # the exact count would cost an import


def _sources(inputs: Inputs, reading: ReadOptions) -> list[tuple[str, Any]]:
    """Each input's name, with its path, its dataset or the data itself."""
    sources: list[tuple[str, Any]] = [] if inputs.files else [("", inputs.data)]
    for name, paths in inputs.files.items():
        dataset = None
        is_whole = is_aggregated(reading) and not reading.get("id")  # a total needs every row
        if (
            paths
            and not is_whole
            and all(path.lower().endswith(".parquet") and is_plain_file(path) for path in paths)
        ):
            from offbeat.io.files.partitions import find_dataset

            dataset = find_dataset(name, paths, reading)
        sources += [(name, dataset)] if dataset else [(path, path) for path in paths]
    return sources


def _add_batches(made: Plan, number: int, path: str, everything: Any, workers: int | None) -> None:
    places = list(enumerate(everything))
    values = _values(LoadedSeries(everything, places)) if len(places) > 1 else 0
    tasks = max(values / VALUES_PER_BATCH, _fewest_tasks(workers))
    size = math.ceil(len(places) / tasks)
    for batch in (places[first : first + size] for first in range(0, len(places), size)):
        made.tasks.append(Task(number, path, batch, LoadedSeries(everything, batch)))
    made.values += values


def _values(loaded: LoadedSeries) -> int:
    """Those of the whole input, going by its first series."""
    read = (series for _, _, series in loaded if not isinstance(series, str))
    return next((series.input_length * len(series.channels) for series in read), 0)


def _add_pieces(made: Plan, number: int, path: str, dataset: "Dataset", workers: int, mapper: Mapper) -> None:
    from offbeat.io.files.partitions import count_ids, cut

    counted = []
    for part, counted_ids in zip(dataset.parts, mapper(count_ids, dataset.parts), strict=True):
        if isinstance(counted_ids, str):
            made.failed[part.name] = counted_ids
        else:
            counted.append((part, counted_ids))
    made.notes += dataset.notes
    for piece in cut(counted, workers):
        made.tasks.append(Task(number, path, list(enumerate(piece.ids, piece.first)), piece))
    made.values += sum(counted_ids.rows.sum() for _, counted_ids in counted)
