"""`offbeat.detect`, and the result that it returns."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offbeat import pipeline
from offbeat.arrays import Floats
from offbeat.detectors import Detector
from offbeat.files import atomic_text, expanded, require_safe_output
from offbeat.incidents import Incident
from offbeat.report import figure, page, tables, wording

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class Result:
    """What `detect` found."""

    def __init__(self, findings: pipeline.Findings, source: Path | None = None) -> None:
        self._findings = findings
        self._source = source

    @property
    def incidents(self) -> list[Incident]:
        """Series by series, in time order."""
        return self._findings.incidents

    @property
    def scores(self) -> Floats:
        """One per input row, in the input's order. Higher is more anomalous, and NaN is not checked."""
        return self._findings.scores

    @property
    def notes(self) -> list[str]:
        """Whatever could not be checked, then every guess and repair."""
        return wording.all_notes(self._findings)

    @property
    def unchecked(self) -> dict[str, str]:
        """For each series that could not be checked, its id and why."""
        return self._findings.unchecked

    def to_frame(self) -> "pd.DataFrame":
        """A row per incident. `start` and `end` are timestamps where the data has times."""
        return tables.incident_frame(self._findings)

    def plot(self, series: str | None = None, channels: str | Sequence[str] | None = None) -> "Figure":
        """A plotly figure of one series, with its incidents shaded and the score beneath.

        The defaults are the series with the most severe incident, and six channels, blamed ones first.
        """
        return figure.plot(self._findings, series, [channels] if isinstance(channels, str) else channels)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, title: str | None = None) -> str | None:
        """Write the report, one file that works offline. With no path, return its text."""
        if path is not None:
            require_safe_output(path, [self._source] if self._source else [])
        html = page.report(self._findings, title or (self._source.name if self._source else "Incidents"))
        if path is None:
            return html
        with atomic_text(path) as file:
            file.write(html)
        return None

    def __repr__(self) -> str:
        return wording.plain_summary(self._findings)

    def _repr_html_(self) -> str:
        return page.notebook_summary(self._findings)


def detect(
    data: Any,
    *,
    detector: str | Detector | None = None,
    parameters: Mapping[str, Any] | None = None,
    normal_until: Any = None,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    id: str | None = None,
    timezone: str | None = None,
    sensitivity: str = "normal",
    direction: str = "both",
    min_duration: Any = None,
) -> Result:
    """Find the incidents in a path, an array (rows, channels), or a pandas, polars or Arrow table.

    Args:
        detector: A name or a `Detector`.
        parameters: The parameters of a detector that is given by name.
        normal_until: A time or a count of rows, before which the data is believed normal.
        time, id: The columns that hold the times, and the series' ids in a long table.
        columns, ignore: The only channels to check, or those to leave out.
        timezone: The zone of times that name none, such as "Europe/Berlin".
        sensitivity: "low", "normal" or "high".
        direction: "up", "down" or "both".
        min_duration: Leave out shorter incidents; a duration such as "15m", or a count of rows.

    Raises:
        InputError: Nothing could be checked. The message says what to do.
    """
    findings = pipeline.run(
        data,
        detector=detector,
        parameters=parameters,
        normal_until=normal_until,
        time=time,
        columns=columns,
        ignore=ignore,
        id=id,
        timezone=timezone,
        sensitivity=sensitivity,
        direction=direction,
        min_duration=min_duration,
    )
    return Result(findings, expanded(data).absolute() if isinstance(data, str | os.PathLike) else None)
