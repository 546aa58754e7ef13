"""Findings for other programs: JSON, CSV and data frames."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import TextIO

import numpy as np
import pandas as pd

from offbeat.incidents import Incident
from offbeat.pipeline import Findings
from offbeat.report.escaping import for_spreadsheet
from offbeat.report.wording import all_notes

FIELDS = [field.name for field in fields(Incident)]


def as_json(findings: Findings) -> str:
    incidents = [incident.to_dict() for incident in findings.incidents]
    return json.dumps({"incidents": incidents, "notes": all_notes(findings)}, indent=2) + "\n"


def as_csv(findings: Findings) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(FIELDS)
    for incident in findings.incidents:
        cells = incident.to_dict() | {"channels": "|".join(incident.channels)}
        writer.writerow(for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in cells.values())
    return text.getvalue()


def incident_frame(findings: Findings) -> pd.DataFrame:
    frame = pd.DataFrame([incident.to_dict() for incident in findings.incidents], columns=FIELDS)
    series = findings.checked[0].series
    for end in ("start", "end"):
        if series.time is None:
            frame[end] = frame[end].astype(int)
        else:
            times = pd.to_datetime(frame[end], format="ISO8601", utc=series.zone is not None)
            frame[end] = times.dt.tz_convert(series.zone) if series.zone else times
    return frame.astype(
        {"severity": float, "start_row": int, "end_row": int, "observed": float, "expected": float}
    )


def write_scores(file: TextIO, by_input: Mapping[str, Findings], several: bool) -> None:
    """A CSV row for each data row of each input. The score is blank where a row was not checked."""
    # Arrow writes numbers and times ten times as fast as pandas.
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    everything = [one.series for findings in by_input.values() for one in findings.checked]
    present = {
        "input": several,
        "row": True,
        "series": any(series.id is not None for series in everything),
        "time": any(series.time is not None for series in everything),
        "score": True,
    }
    header = [name for name, wanted in present.items() if wanted]
    file.write(",".join(header) + "\n")
    file.flush()
    for path, findings in by_input.items():
        rows = len(findings.scores)
        owner, times = np.full(rows, -1), np.full(rows, np.datetime64("NaT", "ns"))
        for index, one in enumerate(findings.checked):
            owner[one.series.input_rows] = index
            if one.series.time is not None:
                times = times.astype(one.series.time.dtype, copy=False)
                times[one.series.input_rows] = one.series.time[one.series.row_of_input]
        if np.array_equal(seconds := times.astype("datetime64[s]"), times, equal_nan=True):
            times = seconds
        stamps, zone = pd.DatetimeIndex(times), findings.checked[0].series.zone
        ids = pa.array(
            [one.series.id and for_spreadsheet(one.series.id) for one in findings.checked], pa.string()
        )
        columns = {
            "input": pa.repeat(for_spreadsheet(path), rows if several else 0),
            "row": np.arange(rows),
            "series": ids.take(pa.array(owner, mask=owner < 0)),
            "time": pa.array(stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps),
            "score": pa.array(findings.scores, from_pandas=True),
        }
        table = pa.table({name: columns[name] for name in header})
        arrow_csv.write_csv(
            table, file.buffer, arrow_csv.WriteOptions(include_header=False, batch_size=1 << 16)
        )
