"""Check one series: find its rhythm, score it, and judge the scores."""

from dataclasses import dataclass

from offbeat.arrays import Floats
from offbeat.compiled import meanwhile
from offbeat.detectors import Detector
from offbeat.incidents import Incident, Options, judge, require_rows, survey
from offbeat.rhythm import as_rates, rhythm_notes, rhythms
from offbeat.series import Series


@dataclass(frozen=True, eq=False)
class Checked:
    """One series that was checked."""

    series: Series
    """As it was judged: a counter has become its rate."""
    scores: Floats
    """One per row of the series."""
    incidents: list[Incident]
    spans: list[tuple[int, int]]
    """Each incident's start and exclusive stop, in rows of the series."""
    expected: Floats
    """(rows, channels): what each channel should have been."""


def check(series: Series, scorer: Detector, options: Options) -> tuple[Checked, list[str], dict[str, str]]:
    """The outcome, its notes, and for each channel that could not be checked, its name and why."""
    require_rows(series)
    series, notes = as_rates(series)
    normal = options.normal_rows(series)
    with meanwhile(lambda: survey(series, rhythms, options), len(series)) as surveyed:
        evidence = scorer.explain_scan(series.values, normal)
    verdict = judge(surveyed(), evidence)
    checked = Checked(series, evidence.scores, verdict.incidents, verdict.spans, verdict.expected)
    blank = dict.fromkeys(series.blank_channels, "It has no values; leave it out with --ignore.")
    return (
        checked,
        [*notes, *rhythm_notes(series), *evidence.notes, *verdict.notes],
        blank | verdict.unchecked,
    )
