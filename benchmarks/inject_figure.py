"""Draw docs/inject.png: one anomaly of each type in the same wave.

python benchmarks/inject_figure.py
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from offbeat.research.synthetic import SHAPES, Injection

WINDOW, SHOWN = range(460, 540), slice(380, 620)
SIZES = {"mean": 2, "platform": 1.5, "trend": 3, "variance": 1.5, "extremum": 6, "amplitude": 2.5, "warp": 2}


def main():
    rows = np.arange(1000)
    wave = np.sin(rows * 2 * np.pi / 32) + 0.4 * np.sin(rows * 4 * np.pi / 32 + 1)
    # Far from the window the wave has another shape, which is what a discord brings in.
    other = np.sign(np.sin(rows * 2 * np.pi / 44))
    clean = np.where(abs(rows - 500) < 150, wave, other) + np.random.default_rng(0).normal(0, 0.04, len(rows))

    figure, axes = plt.subplots(4, 3, figsize=(10, 6), layout="constrained")
    for axis, kind in zip(axes.flat, [None, *SHAPES], strict=True):
        axis.set(xticks=[], yticks=[])
        axis.set_title(kind or "clean", loc="left", fontsize=11)
        axis.plot(rows[SHOWN], clean[SHOWN], color="#c4c9d1" if kind else "#2563eb", linewidth=1)
        axis.spines[:].set_color("#d1d5db")
        if kind:
            injection = Injection(clean, seed=0)
            injection.plant(kind, WINDOW, [0], SIZES.get(kind, 0.5))
            labelled = injection.anomalies[0].rows
            axis.axvspan(labelled.start - 1, labelled.stop, color="#fde2e2")
            axis.plot(rows[SHOWN], injection.values[SHOWN], color="#2563eb", linewidth=1)
    figure.savefig(Path(__file__).parents[1] / "docs" / "inject.png", dpi=90)


if __name__ == "__main__":
    main()
