"""Print what `neighbors` scores with each of its parts taken out, given a normal prefix.

    python benchmarks/neighbors_ablation.py DATA

Beside the U and M scores of accuracy.py, it prints the mean VUS-PR on made-up plants with one faulty channel,
a kind that the real files hardly have.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import headline, measure, suite_files

from offbeat import metrics
from offbeat.detectors.neighbors import Neighbors, curves, descriptions, detector, joining, views

ROWS, NORMAL = 6000, 1500


def without_description(name):
    rest = {key: value for key, value in descriptions.DESCRIPTIONS.items() if key != name}
    return patch.dict(descriptions.DESCRIPTIONS, rest, clear=True)


def without_view(kind):
    every = views.views_for
    return patch.object(views, "views_for", lambda *a: [v for v in every(*a) if not isinstance(v, kind)])


PARTS = {
    "nothing": patch.dict({}),
    **{name: without_description(name) for name in descriptions.DESCRIPTIONS},
    "point": without_view(views.PointView),
    "all lengths but 128": patch.object(views, "LENGTHS", (128,)),
    "surroundings": patch.object(curves, "CONTRAST", 0.0),
    "softening of large scores": patch.object(curves, "STRONG", 1e8),
    "all channels together": patch.object(joining, "TOGETHER", 0.0),
    "worst channel": patch.object(joining, "WORST", 0.0),
    "gate": patch.object(detector, "GATE", lambda scores, *_: scores),
}


def plant(kind, seed):
    """Fifty channels with cycles, shared drifts and noise, of which the first fails for 120 rows."""
    random, t = np.random.default_rng(seed), np.arange(ROWS)[:, None]
    memory = 0.98 ** np.arange(400)
    drifts = np.column_stack([np.convolve(random.normal(size=ROWS + 399), memory, "valid") for _ in range(3)])
    x = 10 * np.sin(2 * np.pi * t / 288 + random.uniform(0, 6, 50)) * (random.random(50) < 0.6)
    x += 0.3 * drifts[:, :2] @ random.normal(size=(2, 50)) + random.normal(size=x.shape)
    start = random.integers(2000, ROWS - 500)
    fault = (t[:, 0] >= start) & (t[:, 0] < start + 120)
    if kind == "shift":
        x[fault, 0] += 8
    elif kind == "noise":
        x[fault, 0] += random.normal(0, 2, 120)
    elif kind == "switch":
        x[:, 0] = fault
    elif kind == "set-point":
        x[:, 0] = np.where(fault, 6, np.repeat(random.integers(0, 4, ROWS // 200), 200))
    elif kind == "relation":
        x[:, :4] = drifts[:, :1] + random.normal(0, 0.5, (ROWS, 4))
        x[fault, 0] += drifts[fault, 2] - drifts[fault, 0]
    return x, fault


def made_up():
    figures = {}
    for kind in ("shift", "noise", "switch", "set-point", "relation"):
        plants = [plant(kind, seed) for seed in range(4)]
        figures[kind] = np.mean([metrics.vus_pr(y, Neighbors().scan(x, NORMAL), 50) for x, y in plants])
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    files = suite_files(parser.parse_args().data)
    for part, removal in PARTS.items():
        with removal:
            table, plants = measure(Neighbors, files), made_up()
        u, m = (headline(table, suite)["vus_pr"] for suite in "UM")
        kinds = ", ".join(f"{kind} {figure:.2f}" for kind, figure in plants.items())
        mean = np.mean(list(plants.values()))
        print(f"without {part:27} U {u:.4f}  M {m:.4f}  plants {mean:.3f} ({kinds})", flush=True)
