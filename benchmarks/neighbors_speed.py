"""Time `neighbors` beside its peers in one run, then over rows and channels, and measure its memory.

    python benchmarks/neighbors_speed.py [--no-peers]

The peers need the `peers` extra. Times are wall times of warm calls, and every library may use all cores.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import peers

import offbeat


def series(rows, channels=1):
    """Two rhythms, a slow drift and noise."""
    random, t = np.random.default_rng(0), np.arange(rows)
    x = random.normal(0, 0.2, (rows, channels))
    for column in x.T:
        column += np.sin(t / 15 + random.uniform(0, 6)) + 0.5 * np.sin(t / 107) + 0.3 * np.sin(t / 9000)
    return x


def seconds(call, repeats):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def beside_peers():
    detectors = {"neighbors": offbeat.detector("neighbors")}
    detectors |= {kind.__name__: kind() for kind in (peers.TimeSeriesOD, peers.KMeansAD, peers.Stumpy)}
    for rows, repeats in [(4_000, 7), (300_000, 2)]:
        x = series(rows)
        times = {name: seconds(lambda d=d, x=x: d.scan(x), repeats) for name, d in detectors.items()}
        for name, taken in times.items():
            ratio = taken / times["neighbors"]
            print(f"{rows:>10,} rows  {name:13}{taken:8.3f} s{1e6 * taken / rows:8.2f} µs a row{ratio:7.1f}x")


def alone(rows, channels):
    detector, x = offbeat.detector("neighbors"), series(rows, channels)
    detector.scan(x[:4_000])
    scan = seconds(lambda: detector.scan(x), 1 if x.size > 2e6 else 3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    detector.fit(x[: rows // 4])
    return scan, seconds(lambda: detector.score(x), 1), peak


def scaling():
    sizes = [(100_000, 1), (1_000_000, 1), (10_000_000, 1), (100_000, 10), (100_000, 50), (100_000, 250)]
    for rows, channels in sizes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:  # for its own peak memory
            scan, score, peak = fresh.submit(alone, rows, channels).result()
        each = 1e6 / rows / channels
        print(
            f"{rows:>10,} rows x {channels:<3}  scan {scan:6.2f} s, {peak:.2f} GB, {scan * each:.2f} µs;"
            f"  score {score * each:.2f} µs a value"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    skip_peers = parser.parse_args().no_peers
    scaling()  # first, because a child's peak memory starts at its parent's
    if not skip_peers:
        beside_peers()
