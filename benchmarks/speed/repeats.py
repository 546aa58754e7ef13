"""How often a thing is timed."""

from benchmarks.speed.sizes import SMALL

MOST_RUNS, ENOUGH_SECONDS = 8, 1
LONG_SECONDS = 4
"""A longer run on a large input is not repeated. The small input before it has paid for any compiling."""


def fastest(measure, size):
    """The least of each figure that `measure` gives, of which the first is seconds."""
    runs = [measure()]
    if size in SMALL or runs[0][0] < LONG_SECONDS:
        while len(runs) < MOST_RUNS and sum(run[0] for run in runs[1:]) < ENOUGH_SECONDS:
            runs.append(measure())
    return [min(figures) for figures in zip(*runs, strict=True)]
