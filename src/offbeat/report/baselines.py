"""The baseline as CSV."""

from typing import TextIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from offbeat.core.escaping import for_spreadsheet
from offbeat.engine.passes.bands import COLUMNS, Bands
from offbeat.report.scores import time_column


class BaselineWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        if not file.tell():
            file.write(",".join(COLUMNS) + "\n")
        file.flush()

    def write(self, bands: Bands) -> None:
        names = list(map(for_spreadsheet, bands.channels))
        frame = bands.frame()
        columns = {name: pa.array(frame[name], from_pandas=True) for name in COLUMNS[4:]}
        series = pa.scalar(bands.series and for_spreadsheet(bands.series), pa.string())
        places = {
            "series": pa.repeat(series, len(frame)),
            "row": pa.array(frame["row"]),
            "time": time_column(bands.times.repeat(len(names)).view("M8[us]"), bands.zone),
            "channel": pa.array(names).take(frame["channel"].cat.codes.to_numpy()),
        }
        arrow_csv.write_csv(
            pa.table(places | columns), self._file.buffer, arrow_csv.WriteOptions(include_header=False)
        )
        self._file.flush()
