"""The eleven types of anomaly. Each gives new values for one window of one channel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from offbeat.core.arrays import MAD_TO_SIGMA, Floats

_MOST_DECIMALS = 6


class Site(NamedTuple):
    """Where an anomaly goes."""

    channel: Floats
    """The whole channel, before any anomaly."""
    start: int
    stop: int
    sigma: float

    @property
    def window(self) -> Floats:
        return self.channel[self.start : self.stop]


class Shape(NamedTuple):
    apply: Callable[[Site, float, Generator], Floats]
    """Given the size."""
    draw_size: Callable[[Generator], float] = lambda rng: 0.0


def robust_sigma(values: Floats) -> float:
    """1.4826 MADs. A mostly constant channel has its plain deviation, and a constant one 1."""
    departures = np.abs(values - np.median(values))
    return float(MAD_TO_SIGMA * np.median(departures) or (departures.any() and values.std()) or 1)


def decimals(values: Floats) -> int | None:
    """How many decimals the values were written with, if they are few."""
    for places in range(_MOST_DECIMALS + 1):
        if all(np.array_equal(part.round(places), part) for part in (values[:100], values)):
            return places
    return None


def _shift(site: Site, size: float, rng: Generator) -> Floats:
    return site.window + size * site.sigma


def _platform(site: Site, size: float, rng: Generator) -> Floats:
    return np.full_like(site.window, np.median(site.window) + size * site.sigma)


def _trend(site: Site, size: float, rng: Generator) -> Floats:
    return site.window + np.linspace(0, size * site.sigma, len(site.window))


def _variance(site: Site, size: float, rng: Generator) -> Floats:
    return site.window + rng.normal(0, size * site.sigma, len(site.window))


def _amplitude(site: Site, size: float, rng: Generator) -> Floats:
    bell = np.hanning(len(site.window) + 2)[1:-1]
    return site.window + (site.window - site.window.mean()) * (size - 1) * bell


def _discord(site: Site, size: float, rng: Generator) -> Floats:
    length, last = len(site.window), len(site.channel) - len(site.window)
    distance = max(length, last // 4)
    before, after = max(0, site.start - distance + 1), max(0, last - site.start - distance + 1)
    choice = int(rng.integers(before + after))
    first = choice if choice < before else site.start + distance + choice - before
    copied = site.channel[first : first + length]
    return copied - np.median(copied) + np.median(site.window)


def _warp(site: Site, size: float, rng: Generator) -> Floats:
    span = min(size * (len(site.window) - 1), len(site.channel) - 1)
    first = min(site.start, int(len(site.channel) - 1 - span))
    stretch = site.channel[first : first + int(span) + 2]
    return np.interp(np.linspace(0, span, len(site.window)), np.arange(len(stretch)), stretch)


def _phase(site: Site, size: float, rng: Generator) -> Floats:
    return np.roll(site.window, round(size * len(site.window)))


def _flatline(site: Site, size: float, rng: Generator) -> Floats:
    return np.full_like(site.window, site.window[0])


def _scramble(site: Site, size: float, rng: Generator) -> Floats:
    return rng.permutation(site.window)


def _between(low: float, high: float) -> Callable[[Generator], float]:
    return lambda rng: rng.uniform(low, high)


def _either_sign(low: float, high: float) -> Callable[[Generator], float]:
    return lambda rng: rng.uniform(low, high) * (1 if rng.random() < 0.5 else -1)


def _or_reciprocal(low: float, high: float) -> Callable[[Generator], float]:
    return lambda rng: rng.uniform(low, high) ** (1 if rng.random() < 0.5 else -1)


POINT = "extremum"
"""The one type that changes and labels a single row of its window."""
SHAPES = {
    "mean": Shape(_shift, _either_sign(0.5, 4)),
    "platform": Shape(_platform, _between(-3, 3)),
    "trend": Shape(_trend, _either_sign(0.5, 4)),
    "variance": Shape(_variance, _between(1.5, 6)),
    POINT: Shape(_shift, _either_sign(6, 40)),
    "amplitude": Shape(_amplitude, _or_reciprocal(1.5, 3)),
    "discord": Shape(_discord),
    "warp": Shape(_warp, _or_reciprocal(1.5, 2.5)),
    "phase": Shape(_phase, _between(0.25, 0.75)),
    "flatline": Shape(_flatline),
    "scramble": Shape(_scramble),
}
