"""The main job: read the data, check each series, and gather what they gave."""

from typing import Any

from offbeat.engine.detection import Checked
from offbeat.io import read_each
from offbeat.pipeline.findings import Findings, Sheet, Summary, channel_key
from offbeat.pipeline.job import Entry, Job, Outcome, entries
from offbeat.pipeline.tally import Tally

__all__ = [
    "Checked",
    "Entry",
    "Findings",
    "Job",
    "Outcome",
    "Sheet",
    "Summary",
    "Tally",
    "channel_key",
    "entries",
    "run",
]


def run(data: Any, **options: Any) -> Findings:
    """Find the incidents in one path, array or table, in this process. The options are `Job.of`'s.

    A series that cannot be checked goes into `unchecked`; if none can be, an InputError says why.
    """
    job = Job.of(**options)
    everything = read_each(data, **job.reading)
    tally = Tally([""], job)
    for outcome in job.outcomes(entries(everything), is_alone=len(everything) == 1):
        tally.add(0, outcome)
    return tally.findings()
