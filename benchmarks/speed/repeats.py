"""How often a thing is timed."""

MOST_RUNS, ENOUGH_SECONDS = 7, 1.5
LONG_SECONDS = 8
"""A first run that took longer is not repeated: compiling was not what took the time."""


def fastest(measure):
    """The least of each figure that `measure` gives, of which the first is seconds."""
    runs = [measure()]
    while (
        runs[0][0] < LONG_SECONDS
        and len(runs) < MOST_RUNS
        and sum(run[0] for run in runs[1:]) < ENOUGH_SECONDS
    ):
        runs.append(measure())
    return [min(figures) for figures in zip(*runs, strict=True)]
