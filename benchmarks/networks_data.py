"""The files that the network benchmarks run on, and a cache of the detectors trained on them."""

import argparse
import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offbeat import metrics
from offbeat.research.bench import find_files

MOST_ROWS = 60_000


@dataclass
class Case:
    name: str
    x: np.ndarray
    labels: np.ndarray
    prefix: int
    period: int

    def vus_pr(self, scores, window=None):
        return metrics.vus_pr(self.labels, scores, window or self.period)


def _cases(files):
    for file in files:
        x, labels = file.load()
        yield Case(file.name, x, labels, file.prefix, metrics.period(x))


def tuning_cases(data):
    """TSB-AD-U's Tuning files of at most 60,000 rows."""
    files = find_files(data / "bench/uni", data / "tuning.csv")[0]
    return [case for case in _cases(files) if len(case.x) <= MOST_ROWS]


def unseen_cases(data):
    """Of the other files of one channel, every tenth, if it has at most 60,000 rows."""
    tuning = {file.name for file in find_files(data / "bench/uni", data / "tuning.csv")[0]}
    files = [file for file in find_files(data / "bench/uni")[0] if file.name not in tuning]
    return [case for case in _cases(files[::10]) if len(case.x) <= MOST_ROWS]


def care_cases(data):
    """The CARE paper's GECCO and CalIt2."""
    return list(_cases(f for f in find_files(data / "bench/multi")[0] if f.family in ("GECCO", "CalIt2")))


def trained(detector, case, cache):
    """`detector` fitted on the case's prefix, or restored from an earlier run with the same parameters."""
    path = cache / f"{hashlib.sha256(f'{detector!r} {case.name}'.encode()).hexdigest()[:16]}.npz"
    if path.exists():
        return detector.restore(dict(np.load(path)))
    state = detector.fit(case.x[: case.prefix]).state()
    cache.mkdir(parents=True, exist_ok=True)
    np.savez(path, **state)
    return detector


def over_seeds(figures):
    return (
        f"{np.mean(figures):.3f} ± {np.std(figures, ddof=1):.3f}" if len(figures) > 1 else f"{figures[0]:.3f}"
    )


def arguments(description, *parts):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds tuning.csv, bench/uni and bench/multi")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.mkdtemp()), help="keeps networks; empty it after an edit"
    )
    return parser
