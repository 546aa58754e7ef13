"""Scoring a program. It gets values alone: labels and the metric stay in this process."""

import time
from typing import TYPE_CHECKING

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.sandbox import Limits, Sandbox
from offbeat.research.discover.cases import Case, Injections

if TYPE_CHECKING:
    from offbeat.detectors import Detector


def run_program(program: str, injections: Injections, limits: Limits) -> tuple[Floats, float]:
    """Each case's VUS-PR and the program's seconds, or a ProgramError."""
    figures: list[float] = []
    seconds = 0.0
    for cases in injections:
        # A process that saw two injections of one series could find the anomalies by subtraction.
        with Sandbox(program, limits) as box:
            scores = [box.score(case.train, case.test) for case in cases]
        figures += map(_accuracy, cases, scores)
        seconds += box.seconds
    return np.array(figures), seconds


def run_detector(detector: "Detector", injections: Injections) -> tuple[Floats, float]:
    """The same for a detector, which need only learn each series once."""
    began = time.monotonic()
    scores = []
    for versions in zip(*injections, strict=True):
        detector.fit(versions[0].train)
        scores.append([detector.score(case.test) for case in versions])
    seconds = time.monotonic() - began
    figures = [
        list(map(_accuracy, *pair)) for pair in zip(injections, zip(*scores, strict=True), strict=True)
    ]
    return np.ravel(figures), seconds


def _accuracy(case: Case, scores: Floats) -> float:
    """VUS-PR at every threshold: at the usual 250, a program could gain by tying its top scores."""
    from offbeat.metrics import vus_pr

    return vus_pr(case.labels, scores, case.window, thresholds=None)
