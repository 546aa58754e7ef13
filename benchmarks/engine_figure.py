"""Draw the picture of docs/engine.md, from made-up traffic.

python -m benchmarks.engine_figure docs/engine.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import offbeat

rng, time = np.random.default_rng(0), pd.date_range("2025-03-03", periods=6 * 168, freq="h")
usual = (550 - 480 * np.cos(2 * np.pi * (time.hour - 3) / 24)) * np.where(time.day_of_week < 5, 1, 0.6)
orders = usual.to_numpy() * (1 + 0.05 * rng.normal(size=len(time)))
orders[[843, 844, 845]] *= 3
orders[900:906] *= 0.45
orders[950] = usual[950] * 0.76
result = offbeat.detect(pd.DataFrame({"time": time, "orders": orders}))
band = result.baseline()[790:]

figure, (top, bottom) = plt.subplots(
    2, figsize=(10, 4.8), sharex=True, layout="constrained", height_ratios=[3, 2]
)
top.fill_between(band["time"], band["lower"], band["upper"], color="#f0ad3d", alpha=0.35, lw=0, label="band")
top.plot(band["time"], band["expected"], color="#d98b00", lw=1, label="expected")
top.plot(band["time"], band["observed"], color="#1f4e79", lw=1, label="observed")
reach = np.where(
    band["observed"] > band["expected"], band["upper"] - band["expected"], band["expected"] - band["lower"]
)
bottom.axhspan(-1, 1, color="#f0ad3d", alpha=0.35, lw=0)
bottom.plot(band["time"], (band["observed"] - band["expected"]) / reach, color="#1f4e79", lw=1)
for one in result.incidents + result.near_misses[:1]:
    start, end = time[one.start_row] - pd.Timedelta("30min"), time[one.end_row] + pd.Timedelta("30min")
    for axes in top, bottom:
        axes.axvspan(start, end, color="#d62728" if one.severity >= 1 else "#888888", alpha=0.25, lw=0)
    bottom.annotate(
        f" {one.kind if one.severity >= 1 else 'near miss'}, severity {one.severity:.1f}", (end, 5)
    )
top.legend(ncols=3, loc="upper right", frameon=False)
top.set(ylabel="orders an hour", ylim=(0, 1550), xlim=band["time"].iloc[[0, -1]])
bottom.set(ylabel="residual, in bands")
figure.savefig(sys.argv[1], dpi=110)
