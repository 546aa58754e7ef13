"""Time offbeat's metrics beside TSB-AD 1.5, and on long series beside one sort.

    python benchmarks/metrics_speed.py [--skip-peer]

Times are CPU seconds on one thread. offbeat's are the best of several warm calls; TSB-AD runs once.
"""

import argparse
import time
from functools import partial

import numpy as np

from offbeat import metrics

WINDOW = 125
PEER_NAMES = {
    "vus_pr": "VUS-PR",
    "vus_roc": "VUS-ROC",
    "auc_pr": "AUC-PR",
    "auc_roc": "AUC-ROC",
    "oracle_point_f1": "Standard-F1",
    "oracle_point_adjusted_f1": "PA-F1",
    "oracle_event_f1": "Event-based-F1",
    "oracle_range_f1": "R-based-F1",
    "oracle_affiliation_f": "Affiliation-F",
}


def example(rows, events):
    """Events of 1 to 100 rows, and noisy scores that are higher inside them."""
    rng = np.random.default_rng(0)
    labels = np.zeros(rows, dtype=np.int64)
    for start in rng.integers(0, rows, events):
        labels[start : start + rng.integers(1, 101)] = 1
    return labels, rng.normal(size=rows) + 2 * labels


def timed(call, repeats):
    """The least CPU time, and the result."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = call()
        seconds.append(time.process_time() - began)
    return min(seconds), result


def beside_peer():
    from TSB_AD.evaluation.basic_metrics import generate_curve
    from TSB_AD.evaluation.metrics import get_metrics

    labels, scores = example(50_000, 20)
    print(f"50,000 rows, 20 events, window {WINDOW}")
    ours, panel = timed(partial(metrics.evaluate, labels, scores, WINDOW), 20)
    theirs, official = timed(partial(get_metrics, scores, labels, WINDOW), 1)
    print(f"  full panel  TSB-AD {theirs:6.2f} s  offbeat {ours * 1e3:5.2f} ms  {theirs / ours:7,.0f} times")
    ours, _ = timed(partial(metrics.vus_pr, labels, scores, WINDOW), 20)
    theirs, _ = timed(partial(generate_curve, labels, scores, WINDOW), 1)
    print(f"  VUS alone   TSB-AD {theirs:6.2f} s  offbeat {ours * 1e3:5.2f} ms  {theirs / ours:7,.0f} times")
    difference = max(abs(panel[name] - official[peer]) for name, peer in PEER_NAMES.items())
    print(f"  largest difference over the nine metrics: {difference:.1e}")


def beside_sort(rows, events):
    labels, scores = example(rows, events)
    print(f"{rows:,} rows, {events:,} events, window {WINDOW}")
    calls = {
        "numpy.sort": partial(np.sort, scores),
        "numpy.argsort": partial(np.argsort, scores),
        "auc_pr": partial(metrics.auc_pr, labels, scores),
        "vus_pr": partial(metrics.vus_pr, labels, scores, WINDOW),
        "vus_pr, every threshold": partial(metrics.vus_pr, labels, scores, WINDOW, thresholds=None),
        "full panel": partial(metrics.evaluate, labels, scores, WINDOW),
    }
    seconds = {name: timed(call, 3)[0] for name, call in calls.items()}
    for name, spent in seconds.items():
        print(f"  {name:24} {spent:6.3f} s  {spent / seconds['numpy.sort']:5.1f} sorts")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--skip-peer", action="store_true", help="leave out TSB-AD, which takes about a minute"
    )
    if not parser.parse_args().skip_peer:
        beside_peer()
    beside_sort(1_000_000, 300)
    beside_sort(10_000_000, 3000)
