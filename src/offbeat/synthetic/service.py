"""Four weeks of a web service's metrics, with four planted faults."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offbeat.arrays import Floats

ROWS_PER_HOUR = 12
ROWS_PER_DAY = 24 * ROWS_PER_HOUR
DAYS = 28
FIRST_MONDAY = np.datetime64("2025-03-03T00:00:00")


@dataclass(frozen=True)
class Fault:
    """What was planted, and the kind of incident that it should become."""

    rows: range
    channel: str
    kind: str


@dataclass(frozen=True, eq=False)
class Example:
    """A table of metrics and the faults in it."""

    time: NDArray[np.datetime64]
    values: Floats
    """(rows, channels)"""
    channels: list[str]
    faults: list[Fault]


def example(seed: int = 0) -> Example:
    """Make the demo's data. The seed sets the noise, and moves each fault by up to an hour.

    >>> [fault.kind for fault in example().faults]
    ['spike', 'dip', 'stuck', 'level_shift']
    """
    rng = np.random.default_rng(seed)
    rows = np.arange(DAYS * ROWS_PER_DAY)

    def noise(size: float, memory: int = 1) -> Floats:
        weights = np.exp(-np.arange(5 * memory) / memory)
        shocks = rng.normal(size=len(rows) + len(weights) - 1)
        return size * np.convolve(shocks, weights / np.linalg.norm(weights), "valid")

    def during(day: int, hour: int, hours: float) -> range:
        start = day * ROWS_PER_DAY + hour * ROWS_PER_HOUR + int(rng.integers(ROWS_PER_HOUR))
        return range(start, start + round(hours * ROWS_PER_HOUR))

    slow = Fault(during(9, 14, 0.25), "latency_ms", "spike")
    outage = Fault(during(15, 10, 1.5), "requests_per_s", "dip")
    frozen = Fault(during(18, 6, 10), "memory_gb", "stuck")
    runaway = Fault(during(24, 1, 7), "cpu_percent", "level_shift")

    load = _load(rows) * (1 + noise(0.012, memory=12))
    requests = 1200 * load + noise(14)
    cpu = 12 + 48 * load + noise(1.1)
    latency = 80 + 35 * load**2 + noise(2.5)
    memory = 9 + 2.5 * load + noise(0.06, memory=3)

    latency[slow.rows] += [110, 190, 80]
    requests[outage.rows] *= 0.35
    memory[frozen.rows] = memory[frozen.rows.start]
    cpu[runaway.rows] += 22

    return Example(
        time=FIRST_MONDAY + rows * np.timedelta64(3600 // ROWS_PER_HOUR, "s"),
        values=np.column_stack([requests.round(), cpu.round(1), latency.round(1), memory.round(3)]),
        channels=["requests_per_s", "cpu_percent", "latency_ms", "memory_gb"],
        faults=[slow, outage, frozen, runaway],
    )


def _load(rows: NDArray[np.int_]) -> Floats:
    """Traffic as a share of its peak: a morning and an afternoon hump, lower at weekends."""
    hour = rows % ROWS_PER_DAY / ROWS_PER_HOUR
    humps = 0.55 * np.exp(-(((hour - 10.5) / 3) ** 2)) + 0.65 * np.exp(-(((hour - 16) / 3.2) ** 2))
    weekend = rows // ROWS_PER_DAY % 7 >= 5
    return 0.25 + humps * np.where(weekend, 0.5, 1)
