"""The report's size, and the CPU time to make it, on made-up findings.

python -m benchmarks.report_speed
"""

import time
from dataclasses import replace

import numpy as np

from offbeat.report import page
from tests.report.made_up import findings, wide


def one_series(rows, channels, incidents):
    one = wide(channels, rows, spikes=np.linspace(100, rows - 100, incidents).astype(int).tolist())
    # A constant baseline would pack too well.
    one.bands.values[1:] += np.random.default_rng(2).normal(0, 0.1, (3, rows, 1))
    return one


def fleet(size, troubled, channels):
    calm, bad = one_series(2016, channels, 0), one_series(2016, channels, 1)
    parts = [bad] * troubled + [calm] * (size - troubled)
    parts = [replace(one, series=replace(one.series, id=f"host-{i}")) for i, one in enumerate(parts)]
    return findings(*parts, kept=parts[:500])


CASES = {
    "5,000 rows, 1 channel, 3 incidents": lambda: findings(one_series(5000, 1, 3)),
    "1,000,000 rows, 4 channels, 20 incidents": lambda: findings(one_series(1_000_000, 4, 20)),
    "1,000,000 rows, 38 channels, 1,000 incidents": lambda: findings(one_series(1_000_000, 38, 1000)),
    "20,000 rows, 500 channels, 20 incidents": lambda: findings(one_series(20_000, 500, 20)),
    "10,000 series of 2,016 rows, 100 with incidents": lambda: fleet(10_000, 100, 1),
    "10,000 series of 2,016 rows and 8 channels, 2,000 with incidents": lambda: fleet(10_000, 2000, 8),
}

page.report(findings(one_series(500, 1, 1)), "Loads the templates")
for name, make in CASES.items():
    found, start = make(), time.process_time()
    size = len(page.report(found, name).encode())
    print(f"| {name} | {size / 1e6:.1f} MB | {time.process_time() - start:.2f} s |", flush=True)
