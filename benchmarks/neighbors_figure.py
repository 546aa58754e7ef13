"""Draw the figure of docs/neighbors.md.

python benchmarks/neighbors_figure.py docs/neighbors.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

from offbeat.detectors.neighbors import Neighbors, views
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.descriptions import DESCRIPTIONS

ROWS, NORMAL = 6000, 1500
random, t = np.random.default_rng(1), np.arange(ROWS)
x = np.sin(t / 16) + 0.4 * np.sin(t / 8 + 1) + random.normal(0, 0.06, ROWS)
x[2000] += 1.2
x[3000:3200] = x[3000:3200][::-1]
x[4000:4150] += random.normal(0, 0.12, 150)
x[5000:5400] += 0.7 * np.hanning(400)
FAULTS = {"spike": (1990, 2010), "reversed": (3000, 3200), "noisier": (4000, 4150), "swell": (5000, 5400)}

channels = Channels(x[:, None])
rows = channels.rows(x[:, None])
figure, axes = plt.subplots(5, figsize=(10, 6.5), sharex=True, layout="constrained")
axes[0].plot(x, linewidth=0.6, color="#334155")
axes[0].set_ylabel("series")
for name, (start, stop) in FAULTS.items():
    axes[0].text((start + stop) / 2, 2.3, name, horizontalalignment="center", color="#b91c1c")
    for axis in (axes[0], axes[-1]):
        axis.axvspan(start, stop, color="#fecaca", linewidth=0)
axes[0].axvspan(0, NORMAL, color="#dcfce7", linewidth=0)
axes[0].text(NORMAL / 2, 2.3, "believed normal", horizontalalignment="center", color="#166534")

for axis, (name, description) in zip(axes[1:], DESCRIPTIONS.items(), strict=False):
    curves = [views.WindowView(description, n, channels, NORMAL, ROWS).learn(rows)[0] for n in views.LENGTHS]
    image = np.sqrt([curve[t * len(curve) // ROWS] for curve in curves])
    shown = axis.imshow(image, aspect="auto", origin="lower", cmap="Blues", vmin=0, vmax=8)
    axis.set_yticks(range(0, len(views.LENGTHS), 2), views.LENGTHS[::2])
    axis.set_ylabel(f"{name},\nby length")
figure.colorbar(shown, ax=axes[1:4], label="standard score of the distance", aspect=30, pad=0.01)
axes[-1].plot(Neighbors().scan(x, NORMAL), linewidth=0.8, color="#1d4ed8")
axes[-1].set(ylabel="score", xlabel="row")
figure.savefig(sys.argv[1], dpi=100)
