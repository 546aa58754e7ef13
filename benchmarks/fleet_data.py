"""A made-up healthy fleet: a week of five-minute rows of the sorts of metrics that servers and plants give.

No series has a fault, so every incident in it is a false one. An id starts with its sort.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

ROWS, DAY = 2016, 288
STEPS = np.arange(ROWS)


def wander(rng, memory):
    """Noise of unit size that remembers."""
    shocks = rng.normal(size=2 * ROWS) * np.sqrt(1 - memory**2)
    response = np.fft.rfft(memory ** np.arange(2 * ROWS))
    return np.fft.irfft(np.fft.rfft(shocks) * response)[:ROWS]


def load(rng, weekend=1.0):
    """About 1, with a daily shape of its own, and days that differ a little."""
    hour = 2 * np.pi * (STEPS / DAY + rng.uniform())
    shape = rng.uniform(0.15, 0.6) * np.sin(hour) + rng.uniform(0, 0.2) * np.sin(2 * hour + rng.uniform(0, 6))
    days = (1 + 0.03 * rng.normal(size=7)) * np.array([1, 1, 1, 1, 1, weekend, weekend])
    edges = np.convolve(np.pad(np.repeat(days, DAY), 24, "edge"), np.ones(49) / 49, "valid")
    return (1 + shape) * edges


def sawtooth(rng):
    filled = np.cumsum(rng.gamma(8, 1 / 8, ROWS)) / rng.uniform(8, 80)
    return (300 + 500 * (filled % 1)) * 2**20


def thermostat(rng):
    return np.floor(np.cumsum(rng.gamma(20, 1 / 20, ROWS)) / rng.uniform(4, 20)) % 2


def job(rng, every):
    is_running = (STEPS + rng.integers(every)) % every < rng.integers(1, 1 + every // 12 + 1)
    return 5 + rng.normal(0, 0.5, ROWS) + is_running * rng.normal(60, 3, ROWS)


SORTS = {
    "cpu": lambda rng: np.clip(
        rng.uniform(10, 50) * load(rng) + 2 * wander(rng, rng.uniform(0, 0.9)), 0, 100
    ),
    "requests": lambda rng: rng.poisson(
        10 ** rng.uniform(1, 4) * load(rng) * np.exp(0.03 * wander(rng, 0.8))
    ),
    "office": lambda rng: rng.poisson(10 ** rng.uniform(1, 3) * load(rng, weekend=rng.uniform(0.3, 0.8))),
    "latency": lambda rng: 80 * load(rng) ** 0.3 * np.exp(rng.uniform(0.03, 0.2) * wander(rng, 0.5)),
    "slowest": lambda rng: 200 * np.exp(rng.uniform(0.1, 0.4) * rng.gumbel(size=ROWS)),
    "errors": lambda rng: rng.poisson(10 ** rng.uniform(-1.5, 0.7) * load(rng)),
    "success": lambda rng: 1 - rng.binomial(2000, 10 ** rng.uniform(-4, -2), ROWS) / 2000,
    "queue": lambda rng: np.floor(rng.uniform(1, 8) * wander(rng, 0.8) ** 2),
    "heap": sawtooth,
    "memory": lambda rng: 8e9 + 2e8 * wander(rng, 0.995) + 1e7 * rng.normal(size=ROWS),
    "disk": lambda rng: 40 + np.cumsum(rng.normal(0.002, 0.004, ROWS) * load(rng)),
    "counter": lambda rng: np.cumsum(rng.poisson(10 ** rng.uniform(1, 3) * load(rng))),
    "network": lambda rng: 1e6 * load(rng) * rng.gamma(k := rng.uniform(5, 50), 1 / k, ROWS),
    "temperature": lambda rng: np.round(18 + 4 * load(rng) + 0.3 * wander(rng, 0.97), 1),
    "pressure": lambda rng: 6 + 0.02 * wander(rng, rng.uniform(0, 0.7)),
    "thermostat": thermostat,
    "hourly": lambda rng: job(rng, 12),
    "nightly": lambda rng: job(rng, DAY),
    "replicas": lambda rng: np.ceil(rng.uniform(3, 12) * load(rng)),
    "constant": lambda rng: np.full(ROWS, rng.integers(1, 65)),
}


def series(number):
    sort = list(SORTS)[number % len(SORTS)]
    return f"{sort}-{number:05}", np.round(SORTS[sort](np.random.default_rng(number)).astype(float), 4)


def long_table(count):
    ids, values = zip(*map(series, range(count)), strict=True)
    times = pd.date_range("2025-03-03", periods=ROWS, freq="5min", unit="s").to_numpy()
    owners = np.repeat(np.arange(count, dtype=np.int32), ROWS)
    id = pa.DictionaryArray.from_arrays(owners, ids).dictionary_decode()
    return pa.table({"host": id, "time": np.tile(times, count), "value": np.concatenate(values)})
