"""Scoring a program. It gets values alone: labels and the metric stay in this process."""

import numpy as np

from offbeat.arrays import Floats
from offbeat.discover.cases import Case, Injections
from offbeat.sandbox import Limits, Sandbox


def run_program(program: str, injections: Injections, limits: Limits) -> tuple[Floats, float]:
    """Each case's VUS-PR and the program's seconds, or a ProgramError."""
    figures, seconds = [], 0.0
    for cases in injections:
        # A process that saw two injections of one series could find the anomalies by subtraction.
        with Sandbox(program, limits) as box:
            figures += [accuracy(case, box.score(case.train, case.test)) for case in cases]
        seconds += box.seconds
    return np.array(figures), seconds


def accuracy(case: Case, scores: Floats) -> float:
    """VUS-PR at every threshold: at the usual 250, a program could gain by tying its top scores."""
    from offbeat.metrics import vus_pr

    return vus_pr(case.labels, scores, case.window, thresholds=None)
