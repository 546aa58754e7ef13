"""`offbeat.detect`, and the result that it returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.files import atomic_text, require_safe_output
from offbeat.detectors import Detector
from offbeat.engine.incidents.incident import Incident
from offbeat.engine.passes.bands import bands_frame
from offbeat.io import ReadOptions
from offbeat.io.files.inputs import find_inputs
from offbeat.io.prometheus import take_query
from offbeat.report import figure, page, tables, wording
from offbeat.run import detecting
from offbeat.run.job import Job

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from offbeat.engine.model.model import Model


class Result:
    """What `detect` found. In a notebook, it shows as a sparkline and a table.

    Examples:
        >>> import numpy as np, offbeat
        >>> load = np.random.default_rng(0).normal(50, 2, 1000)
        >>> load[700] = 90
        >>> result = offbeat.detect(load)
        >>> result.ranked[0].start_row, result.scores.shape, result.unchecked
        (700, (1000,), {})
        >>> result.to_frame()["kind"].tolist()
        ['spike']
    """

    def __init__(self, run: detecting.Run, title: str, sources: list[str]) -> None:
        self._run, self._findings = run, run.findings
        self._title, self._sources = title, sources

    @property
    def incidents(self) -> list[Incident]:
        """Series by series, in time order."""
        return self._findings.incidents

    @property
    def ranked(self) -> list[Incident]:
        """The incidents of all series, most severe first."""
        return self._findings.ranked

    @property
    def near_misses(self) -> list[Incident]:
        """The few stretches that came closest to being incidents, closest first, with severities under 1."""
        return self._findings.near_misses

    def baseline(self) -> "pd.DataFrame":
        """For each row and channel: series, row, time, channel, observed, expected, lower and upper."""
        return bands_frame(checked.bands for checked in self._run.each_checked())

    @property
    def scores(self) -> Floats:
        """One per input row, in the input's order. Higher is more anomalous, and NaN is not checked."""
        if self._findings.scores is None:
            raise InputError("The scores were not kept; call detect without keep_scores=False.")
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
        """Draw one series, with its incidents shaded and the score beneath.

        Args:
            series: The id of the series. By default, the one with the most severe incident.
            channels: The channels to draw. By default six, with the blamed ones first.

        Returns:
            A plotly figure.
        """
        findings = self._findings if series is None else self._run.with_arrays_of(str(series))
        return figure.plot(findings, series, [channels] if isinstance(channels, str) else channels)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, title: str | None = None) -> str | None:
        """Make the report, one file that works offline.

        Args:
            path: The file to write.
            title: The page's heading. By default, the input's name.

        Returns:
            The page's text if there is no `path`.
        """
        if path is not None:
            require_safe_output(path, self._sources)
        html = page.report(self._findings, title or self._title)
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
    data: Any = None,
    *,
    detector: str | Detector | None = None,
    parameters: Mapping[str, Any] | None = None,
    model: "Model | str | os.PathLike[str] | None" = None,
    normal_until: Any = None,
    sensitivity: str = "normal",
    direction: str = "both",
    min_duration: Any = None,
    min_change: Any = None,
    holidays: str | None = None,
    planned: Any = None,
    prometheus: str | None = None,
    query: str | None = None,
    since: Any = None,
    until: Any = None,
    step: Any = None,
    jobs: int | None = None,
    cluster: Any = None,
    keep_scores: bool = True,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Find the incidents in files, an array (rows, channels), a pandas, polars or Arrow table, or Prometheus.

    Args:
        data: A path, a folder, a glob or a list of these; or an array, a table or an `offbeat.Prometheus`.
        detector: A name or a `Detector`.
        parameters: The parameters of a detector that is given by name.
        model: What `offbeat.fit` learned, or its file, to judge against.
        normal_until: A time or a count of rows, before which the data is believed normal.
        sensitivity: "low", "normal" or "high".
        direction: "up", "down" or "both".
        min_duration: Leave out shorter incidents; a duration such as "15m", or a count of rows.
        min_change: Leave out smaller changes; a share such as "30%", or a number in the channel's unit.
        holidays: A country or region, such as "US" or "DE-BY", whose public holidays are expected to differ.
        planned: A file or table of periods (start, end and perhaps series) to neither learn from nor report.
        prometheus: A server's address, in place of `data`.
        query: The PromQL query to ask it.
        since: The first time to ask for, or a duration before now such as "14d".
        until: The last time to ask for; by default, now.
        step: The time between rows, such as "1m".
        jobs: How many processes share the series. By default, as many as pay.
        cluster: A Dask scheduler's address, or a client, to check them there.
        keep_scores: False saves the memory of a score for every row, and fetching it from a cluster.
        **reading: The keywords of `offbeat.read`, such as `time`, `id`, `columns`, `ignore` and `timezone`.
            For a log, `every`, `count`, `sum`, `mean`, `quantile`, `ratio` and `by` are among them.

    Returns:
        The incidents, with the scores, the notes and whatever could not be checked.

    Raises:
        InputError: Nothing could be checked. The message says what to do.

    Examples:
        >>> import numpy as np, offbeat
        >>> load = np.random.default_rng(0).normal(50, 2, 1000)
        >>> load[700] = 90
        >>> [incident.reason for incident in offbeat.detect({"load": load}).incidents]
        ['load rose 80% to 90, where about 50 is usual']
    """
    asked = {"prometheus": prometheus, "query": query, "since": since, "until": until, "step": step}
    inputs = find_inputs(take_query(asked, has_data=data is not None) or data)
    job = Job.of(
        detector=detector,
        parameters=parameters,
        model=model,
        normal_until=normal_until,
        sensitivity=sensitivity,
        direction=direction,
        min_duration=min_duration,
        min_change=min_change,
        holidays=holidays,
        planned=planned,
        **reading,
    )
    run = detecting.run(inputs, replace(job, wants_scores=keep_scores), jobs=jobs, cluster=cluster)
    sources = [*inputs.paths, os.fspath(model)] if isinstance(model, str | os.PathLike) else inputs.paths
    return Result(run, inputs.title, list(map(os.path.abspath, sources)))
