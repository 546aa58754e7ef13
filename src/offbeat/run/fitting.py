"""`offbeat.fit`: learn a model from whatever `detect` can read."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from offbeat.core import workers
from offbeat.core.errors import InputError
from offbeat.core.notes import Note, about_series, each_once
from offbeat.core.progress import Listener
from offbeat.core.series import Series
from offbeat.detectors import Detector
from offbeat.engine.baseline.denominators import steadied
from offbeat.engine.model import detector_record
from offbeat.engine.model.learning import learn
from offbeat.engine.model.model import Model
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.rows.occasions import Occasions
from offbeat.io import ReadOptions
from offbeat.io.files.inputs import find_inputs
from offbeat.io.prometheus import take_query
from offbeat.run import detecting
from offbeat.run.job import Job, explained

SERIES_PER_JOB, FEWEST_JOBS = 16, 32

Outcome = tuple[SeriesModel, list[str]] | str


def fit(
    data: Any = None,
    *,
    detector: str | Detector | None = None,
    parameters: Mapping[str, Any] | None = None,
    holidays: str | None = None,
    planned: Any = None,
    prometheus: str | None = None,
    query: str | None = None,
    since: Any = None,
    until: Any = None,
    step: Any = None,
    jobs: int | None = None,
    progress: Listener | None = None,
    **reading: Unpack[ReadOptions],
) -> Model:
    """Learn what is normal from a history. Each series is learnt by itself.

    Args:
        data: A path, a folder, a glob or a list of these; or an array, a table or an `offbeat.Prometheus`.
        detector: A name or a `Detector`.
        parameters: The parameters of a detector that is given by name.
        holidays: A country or region, such as "US" or "DE-BY", whose public holidays are expected to differ.
        planned: A file or table of periods (start, end and perhaps series) to neither learn from nor report.
        prometheus: A server's address, in place of `data`.
        query: The PromQL query to ask it.
        since: The first time to ask for, or a duration before now such as "14d".
        until: The last time to ask for; by default, now.
        step: The time between rows, such as "1m".
        jobs: How many processes share the series. By default, as many as pay.
        progress: A function that is told the series done, their total, and what is being done.
        **reading: The keywords of `offbeat.read`, such as `time`, `id`, `columns`, `ignore` and `timezone`.
            For a log, `every`, `count`, `sum`, `mean`, `quantile`, `ratio` and `by` are among them.

    Returns:
        A model, to save, to give to `detect`, or to make a monitor.

    Raises:
        InputError: Nothing could be learnt. If only some series could not, they are in `unfitted`.

    Examples:
        >>> import numpy as np
        >>> model = fit(np.random.default_rng(0).normal(size=2000))
        >>> [(event.status, event.kind) for event in model.monitor().update([0.5, 25.0])]
        [('open', 'spike')]
    """
    asked = {"prometheus": prometheus, "query": query, "since": since, "until": until, "step": step}
    inputs = find_inputs(take_query(asked, data is not None) or data)
    job = Job.of(detector=detector, parameters=parameters, holidays=holidays, planned=planned, **reading)
    unfitted, occasions = job.scorer(), job.options.occasions
    failed: dict[str, str] = {}
    notes: dict[str | None, list[Note]] = {}
    histories: list[Series] = []  # the model will hold them all anyway
    aggregations: list[Any] = []
    for series in detecting.histories(inputs, reading, failed):
        aggregations.append(series.events.options if series.events else {})
        if aggregations[-1] != aggregations[0]:
            raise InputError("The inputs would be aggregated in different ways; give --every and a measure.")
        histories.append(replace(steadied(series)[0], events=None) if series.events else series)
        if series.id in notes:
            raise InputError(f"Two inputs hold the series {series.id!r}; leave one out, or rename it.")
        notes[series.id] = list(series.typed_notes)

    size = min(SERIES_PER_JOB, len(histories) // FEWEST_JOBS + 1)
    batches = [histories[first : first + size] for first in range(0, len(histories), size)]
    outcomes: dict[str | None, Outcome] = {}
    processes = jobs or workers.worth_starting(sum(series.values.size for series in histories), job.is_quick)
    for batch, learnt in workers.as_finished(
        partial(_learn_each, detector=unfitted, occasions=occasions), batches, processes, _died
    ):
        outcomes.update(zip((series.id for series in batch), learnt, strict=True))
        if progress:
            progress(len(outcomes), len(histories), "Learning")

    parts = {}
    for id, own in notes.items():
        if isinstance(outcome := outcomes[id], str):
            failed[id or ""] = outcome
        else:
            parts[id] = outcome[0]
            own += about_series(id, outcome[1])
    if not parts:
        name, why = next(iter(failed.items()))
        raise InputError(why if len(failed) == 1 else f"No series could be learnt; for {name}: {why}")
    if len(orders := {series.day_order for series in histories} - {None}) == 1:
        reading["day_order"] = orders.pop()
    reading.update(aggregations[0])
    described = detector_record.describe(
        unfitted, None if isinstance(detector, Detector) else dict(parameters or {})
    )
    return Model(parts, described, reading, [*inputs.notes, *map(str, each_once(notes))], failed, occasions)


def _learn_each(batch: list[Series], detector: Detector, occasions: Occasions) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for series in batch:
        try:
            outcomes.append(learn(series, detector, occasions))
        except Exception as error:  # even a fault in a detector must not cost the other series
            if series.id is None and not isinstance(error, InputError):
                raise
            outcomes.append(explained(error))
    return outcomes


def _died(batch: list[Series]) -> list[Outcome]:
    return ["The process that was learning it died; try --jobs 1."] * len(batch)
