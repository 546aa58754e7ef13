"""Each input row's score, as CSV."""

from datetime import tzinfo
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv  # it writes numbers and times ten times as fast as pandas

from offbeat.core.escaping import for_spreadsheet
from offbeat.run.findings import Findings

_ROWS_AT_ONCE = 2**18


def write_scores(file: TextIO, findings: Findings) -> None:
    """A row for each data row of each input. The score is blank where a row was not checked."""
    inputs = findings.inputs
    present = {
        "input": "" not in inputs,
        "row": True,
        "series": any(input_rows.ids for input_rows in inputs.values()),
        "time": any(input_rows.times is not None for input_rows in inputs.values()),
        "score": True,
    }
    header = [name for name, wanted in present.items() if wanted]
    file.write(",".join(header) + "\n")
    file.flush()
    for path, input_rows in inputs.items():
        assert input_rows.scores is not None
        ids = pa.array(map(for_spreadsheet, input_rows.ids), pa.string())
        times = (
            pa.nulls(input_rows.rows)
            if input_rows.times is None
            else time_column(input_rows.times, input_rows.zone)
        )
        for first in range(0, input_rows.rows, _ROWS_AT_ONCE):
            rows = np.arange(first, min(input_rows.rows, first + _ROWS_AT_ONCE))
            owners = np.full(len(rows), -1) if input_rows.owners is None else input_rows.owners[rows]
            columns = {
                "input": pa.repeat(for_spreadsheet(path), len(rows)),
                "row": rows,
                "series": ids.take(pa.array(owners, mask=owners < 0)),
                "time": times.slice(first, len(rows)),
                "score": pa.array(input_rows.scores[rows], from_pandas=True),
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
