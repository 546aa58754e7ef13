"""A Prometheus query as a source."""

import time
from collections.abc import Iterator
from datetime import UTC

import numpy as np

from offbeat.core.errors import InputError
from offbeat.engine.incidents.incident import Event
from offbeat.engine.monitor.monitor import Monitor
from offbeat.io.feed.batches import Batch
from offbeat.io.feed.matching import positions
from offbeat.io.prometheus import Samples, Server, UnavailableError, milliseconds
from offbeat.service.tailing import TICK

LAG = 5000
"""A sample is asked for this many milliseconds late, or one step, so that a scrape under way has ended."""
MOST_STEPS = 1000
"""How many steps one query catches up on."""


def from_prometheus(
    monitor: Monitor, url: str, query: str, since: str | None, follows: bool
) -> Iterator[list[Event]]:
    """Ask at the model's step: from where the state stopped, or else from `since` ago, or else from now."""
    steps = {part.clock.step // 1000 for part in monitor.parts.values()}
    if len(steps) > 1 or not (step := steps.pop()):
        raise InputError("The model has no single step to poll at; fit one with --prometheus.")
    lag = min(step, LAG)
    start = monitor.position.get("next") or _now() - lag - (milliseconds(since, "--since") if since else 0)
    start -= start % step
    retry = 0
    with Server(url) as server:
        while True:
            due = (_now() - lag) // step * step
            if start > due or _now() < retry:
                if not follows:
                    return
                time.sleep(TICK)
                yield []
                continue
            end = min(due, start + (MOST_STEPS - 1) * step)
            try:
                samples = server.query_range(query, start, end, step)
            except UnavailableError as error:
                if not follows:
                    raise
                monitor.log.add(f"{error} Its rows are fetched once it answers.")
                retry = _now() + step
                yield []
                continue
            events = monitor.judge(_batches(monitor, samples))
            monitor.position["next"] = start = end + step
            yield events


def _batches(monitor: Monitor, samples: Samples) -> list[Batch]:
    """Rows are numbered by time, and then by id."""
    for note in [*map(str, samples.notes)] or ([] if samples.traces else ["The query gave no series."]):
        monitor.log.add(note)
    times = [trace.times for trace in samples.traces.values()]
    sources = monitor.rows + np.concatenate([[], *times]).argsort(kind="stable").argsort()
    monitor.rows += len(sources)
    batches, first = [], 0
    for id, trace in samples.traces.items():
        if part := monitor.parts.get(id) or monitor.parts.get(None):
            positions(part.history.channels, [trace.channel])
        values, own = np.array(trace.values[:, None]), sources[first : first + len(trace.times)]
        if len(own):
            batches.append(Batch(id, values, trace.times * 1000, UTC, own))
        first += len(own)
    return batches


def _now() -> int:
    return round(time.time() * 1000)
