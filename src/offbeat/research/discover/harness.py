"""Scoring a program. It gets values alone: labels and the metric stay in this process."""

import time
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from offbeat.core.arrays import Bools, Floats
from offbeat.core.sandbox import Limits, Sandbox, takes_default
from offbeat.research.discover.cases import Case, Injections

if TYPE_CHECKING:
    from offbeat.detectors import Detector


def run_program(program: str, injections: Injections, limits: Limits) -> tuple[Floats, float]:
    """Each case's VUS-PR and the program's seconds, or a ProgramError."""
    figures: list[float] = []
    seconds, is_given = 0.0, takes_default(program)
    for cases in injections:
        # A process that saw two injections of one series could find the anomalies by subtraction.
        with Sandbox(program, limits) as box:
            scores = [box.score(case.train, case.test, case.default if is_given else None) for case in cases]
        figures += map(_accuracy, cases, scores)
        seconds += box.seconds
    return np.array(figures), seconds


def run_detector(detector: "Detector", injections: Injections) -> tuple[Floats, float]:
    """The same for a detector, which need only learn each series once."""
    cases, began = list(chain(*injections)), time.monotonic()
    scores, learnt = {}, None
    for at, case in sorted(enumerate(cases), key=lambda pair: pair[1].series):
        if case.series != learnt:
            detector.fit(case.train)
        scores[at], learnt = detector.score(case.test), case.series
    seconds = time.monotonic() - began
    return np.array([_accuracy(case, scores[at]) for at, case in enumerate(cases)]), seconds


def weights(injections: Injections) -> Floats:
    """Each case's share of the score. The real cases, however few, count as much as the injected ones."""
    real = _are_real(injections)
    shares = 1 / np.where(real, real.sum(), (~real).sum())
    return shares / shares.sum()


def means(figures: Floats, injections: Injections) -> tuple[float, float | None]:
    """The score, and the mean of the real cases if there are any."""
    real = figures[_are_real(injections)]
    return round(float(figures @ weights(injections)), 6), round(float(real.mean()), 6) if len(real) else None


def _are_real(injections: Injections) -> Bools:
    return np.array([case.is_real for case in chain(*injections)])


def _accuracy(case: Case, scores: Floats) -> float:
    """VUS-PR at every threshold: at the usual 250, a program could gain by tying its top scores."""
    from offbeat.metrics import vus_pr

    return vus_pr(case.labels, scores, case.window, thresholds=None)
