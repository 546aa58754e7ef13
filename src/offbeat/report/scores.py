"""Each input row's score, as CSV."""

from datetime import tzinfo
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv  # it writes numbers and times ten times as fast as pandas

from offbeat.escaping import for_spreadsheet
from offbeat.pipeline import Findings

_ROWS_AT_ONCE = 2**18


def write_scores(file: TextIO, findings: Findings) -> None:
    """A row for each data row of each input. The score is blank where a row was not checked."""
    sheets = findings.sheets
    present = {
        "input": "" not in sheets,
        "row": True,
        "series": any(sheet.ids for sheet in sheets.values()),
        "time": any(sheet.times is not None for sheet in sheets.values()),
        "score": True,
    }
    header = [name for name, wanted in present.items() if wanted]
    file.write(",".join(header) + "\n")
    file.flush()
    for path, sheet in sheets.items():
        assert sheet.scores is not None
        ids = pa.array(map(for_spreadsheet, sheet.ids), pa.string())
        times = pa.nulls(sheet.rows) if sheet.times is None else time_column(sheet.times, sheet.zone)
        for first in range(0, sheet.rows, _ROWS_AT_ONCE):
            rows = np.arange(first, min(sheet.rows, first + _ROWS_AT_ONCE))
            owners = np.full(len(rows), -1) if sheet.owners is None else sheet.owners[rows]
            columns = {
                "input": pa.repeat(for_spreadsheet(path), len(rows)),
                "row": rows,
                "series": ids.take(pa.array(owners, mask=owners < 0)),
                "time": times.slice(first, len(rows)),
                "score": pa.array(sheet.scores[rows], from_pandas=True),
            }
            table = pa.table({name: columns[name] for name in header})
            arrow_csv.write_csv(
                table, file.buffer, arrow_csv.WriteOptions(include_header=False, batch_size=2**16)
            )


def time_column(times: NDArray[np.datetime64], zone: tzinfo | None) -> Any:
    """In whole seconds, where they are."""
    import pandas as pd

    if np.array_equal(seconds := times.astype("datetime64[s]"), times, equal_nan=True):
        times = seconds
    stamps = pd.DatetimeIndex(times)
    return pa.array(stamps.tz_localize("UTC").tz_convert(zone) if zone else stamps)
