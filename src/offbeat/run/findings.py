"""What a run gives: a summary of every series, and the arrays of those that may be drawn."""

from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from offbeat.core.arrays import Floats
from offbeat.core.series import Series
from offbeat.engine.detection import Checked
from offbeat.engine.incidents.incident import Incident
from offbeat.engine.incidents.near_misses import NEAR_MISSES


@dataclass(frozen=True, eq=False)
class Summary:
    """A checked series without its arrays, so that a million of them fit in memory."""

    id: str | None
    rows: int
    input_rows: int
    """How many of the input's rows it was made from."""
    channels: list[str]
    incidents: list[Incident]
    spans: list[tuple[int, int]]
    period: tuple[np.datetime64, np.datetime64] | None
    """The first time and the last."""
    step: np.timedelta64 | None
    zone: tzinfo | None
    near_misses: list[Incident]
    seasons: list[str]
    labels: dict[str, str] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    """The columns in which its incidents' segments were looked for."""

    @classmethod
    def of(cls, checked: Checked) -> "Summary":
        series = checked.series
        return cls(
            series.id,
            len(series),
            len(series.input_rows),
            series.channels,
            checked.incidents,
            checked.spans,
            None if series.time is None else (series.time[0], series.time[-1]),
            series.step,
            series.zone,
            checked.near_misses,
            checked.seasons,
            series.labels,
            checked.by,
        )

    @property
    def severity(self) -> float:
        """That of the worst incident, or 0."""
        return max((incident.severity for incident in self.incidents), default=0.0)


@dataclass(eq=False)
class InputRows:
    """One input, row by row. An array is there only if it was asked for."""

    rows: int = 0
    not_checked: int = 0
    scores: Floats | None = None
    """NaN where the row was not checked."""
    times: NDArray[np.datetime64] | None = None
    zone: tzinfo | None = None
    owners: NDArray[np.int32] | None = None
    """For each row, the place of its series in `ids`, or -1."""
    ids: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Findings:
    """Everything that the inputs gave. With several, an id is `path` or `path:id`."""

    incidents: list[Incident]
    """Series by series, in time order."""
    scores: Floats | None
    """One per data row of the inputs; NaN where the row was not checked."""
    notes: list[str]
    unchecked: dict[str, str]
    """For each input or series that could not be checked, its id and why; for a channel, `channel_key`."""
    checked: list[Checked]
    """The worst series, or all of a few, in the inputs' order. Never empty."""
    summaries: list[Summary]
    """Every series that was checked, in the inputs' order."""
    rows_not_checked: int = 0
    """The inputs' rows that are in no checked series."""
    inputs: dict[str, InputRows] = field(default_factory=dict)
    """By the input's name."""

    @property
    def ranked(self) -> list[Incident]:
        """The incidents of all series, most severe first."""
        return sorted(self.incidents, key=lambda incident: -incident.severity)

    @property
    def near_misses(self) -> list[Incident]:
        """The closest of all series."""
        misses = (miss for summary in self.summaries for miss in summary.near_misses)
        return sorted(misses, key=lambda miss: -miss.severity)[:NEAR_MISSES]


def channel_key(series: Series | Summary, channel: str) -> str:
    """How `Findings.unchecked` names a channel."""
    return f"{series.id}:{channel}" if series.id else channel
