"""Findings for other programs: JSON, CSV and data frames."""

import csv
import io
import json
from dataclasses import fields
from typing import TYPE_CHECKING

from offbeat.core.escaping import for_spreadsheet
from offbeat.engine.incidents.incident import Incident
from offbeat.report.wording import all_notes
from offbeat.run.findings import Findings

if TYPE_CHECKING:
    import pandas as pd

FIELDS = [field.name for field in fields(Incident) if field.name != "segments"]


def _fields(findings: Findings) -> list[str]:
    return FIELDS + ["segments"] * any(summary.by for summary in findings.summaries)


def _in_order(findings: Findings) -> list[Incident]:
    """One series' in time order, and a fleet's most severe first."""
    return findings.ranked if len(findings.summaries) > 1 else findings.incidents


def as_json(findings: Findings) -> str:
    incidents = [incident.to_dict() for incident in _in_order(findings)]
    misses = [miss.to_dict() for miss in findings.near_misses]
    return (
        json.dumps({"incidents": incidents, "near_misses": misses, "notes": all_notes(findings)}, indent=2)
        + "\n"
    )


def as_csv(findings: Findings) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_fields(findings))
    for incident in _in_order(findings):
        cells = incident.to_dict() | {"channels": "|".join(incident.channels)}
        if "segments" in cells:
            cells["segments"] = json.dumps(cells["segments"], ensure_ascii=False)
        writer.writerow(for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in cells.values())
    return text.getvalue()


def incident_frame(findings: Findings) -> "pd.DataFrame":
    """Where series mix row numbers, local times and times with a zone, `start` and `end` stay as in JSON."""
    import pandas as pd

    frame = pd.DataFrame([incident.to_dict() for incident in findings.incidents], columns=_fields(findings))
    series = findings.summaries[0]
    clocks = {(summary.period is None, summary.zone is None) for summary in findings.summaries}
    for end in ("start", "end") if len(clocks) == 1 else ():
        if series.period is None:
            frame[end] = frame[end].astype(int)
        else:
            times = pd.to_datetime(frame[end], format="ISO8601", utc=series.zone is not None)
            frame[end] = times.dt.tz_convert(series.zone) if series.zone else times
    return frame.astype(
        {"severity": float, "start_row": int, "end_row": int, "observed": float, "expected": float}
    )
