"""Four weeks of a web service's metrics, with four planted faults."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats
from offbeat.research.synthetic.generator import Injection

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
    """Make the demo's data: four weeks of a web service.

    Args:
        seed: It sets the noise, and moves each fault by up to an hour.

    Returns:
        The `time`, `values` and `channels`, and the `faults` that were planted.

    Examples:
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

    # Each fault's type and size in robust deviations, its rows and channel, and the incident that it is.
    planned = [
        ("extremum", 25, during(9, 14, 1 / ROWS_PER_HOUR), "latency_ms", "spike"),
        ("mean", -2.4, during(15, 10, 1.5), "requests_per_s", "dip"),
        ("flatline", 0, during(18, 6, 10), "memory_gb", "stuck"),
        ("mean", 1.9, during(24, 1, 7), "cpu_percent", "level_shift"),
    ]

    load = _load(rows) * (1 + noise(0.012, memory=12))
    metrics = {
        "requests_per_s": (1200 * load + noise(14)).round(),
        "cpu_percent": (12 + 48 * load + noise(1.1)).round(1),
        "latency_ms": (80 + 35 * load**2 + noise(2.5)).round(1),
        "memory_gb": (9 + 2.5 * load + noise(0.06, memory=3)).round(3),
    }
    channels = list(metrics)
    injection = Injection(np.column_stack(list(metrics.values())), rng)
    for shape, size, span, channel, _ in planned:
        injection.plant(shape, span, [channels.index(channel)], size)

    return Example(
        time=FIRST_MONDAY + rows * np.timedelta64(3600 // ROWS_PER_HOUR, "s"),
        values=injection.values,
        channels=channels,
        faults=[Fault(span, channel, kind) for _, _, span, channel, kind in planned],
    )


def _load(rows: NDArray[np.int_]) -> Floats:
    """Traffic as a share of its peak: a morning and an afternoon hump, lower at weekends."""
    hour = rows % ROWS_PER_DAY / ROWS_PER_HOUR
    humps = 0.55 * np.exp(-(((hour - 10.5) / 3) ** 2)) + 0.65 * np.exp(-(((hour - 16) / 3.2) ** 2))
    weekend = rows // ROWS_PER_DAY % 7 >= 5
    return 0.25 + humps * np.where(weekend, 0.5, 1)
