"""The user's own labelled incidents, as a flag for each row. Only the metric ever sees them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from offbeat import io
from offbeat.core.arrays import Bools
from offbeat.core.errors import InputError
from offbeat.core.phrases import quoted
from offbeat.core.series import Series
from offbeat.engine.rows.occasions import Occasions
from offbeat.engine.rows.rows import Rows, clock_of


@dataclass(frozen=True)
class Incidents:
    column: str | None = None
    periods: Occasions | None = None

    @classmethod
    def of(cls, column: str | None, table: str | None) -> Self:
        try:
            return cls(column, Occasions.of(None, table) if table else None)
        except InputError as error:
            raise _as_planned(error) from None

    def __bool__(self) -> bool:
        return self.column is not None or self.periods is not None

    def read(self, path: str, reading: io.ReadOptions) -> Iterator[tuple[Series, Bools]]:
        """The input's series, without the column of labels, and which of their rows are in an incident."""
        labelled: Mapping[str | None, Series] = {}
        if self.column is not None:
            if path == "-" or self.column.casefold() in map(str.casefold, reading.get("columns") or ()):
                raise InputError("--labels takes a column of a file, and one that is not among --columns.")
            labelled = io.read_each(path, **reading | io.ReadOptions(columns=[self.column], ignore=None))
            if not reading.get("columns"):
                reading = reading | io.ReadOptions(ignore=[*(reading.get("ignore") or ()), self.column])
        for id, series in io.read_each(path, **reading).items():
            yield series, self._in_column(series, labelled.get(id)) | self._in_periods(series, path)

    def _in_column(self, series: Series, labels: Series | None) -> Bools:
        flags = np.zeros(len(series), bool)
        if labels is not None:
            values = np.where(labels.missing, 0, labels.values)[:, 0]
            if not 0 <= values.min() <= values.max() <= 1:  # rows with the same time were averaged
                raise InputError(
                    f"Column {quoted(self.column)} must hold 0 for normal and 1 for an incident."
                )
            marked = labels.input_rows[values[labels.row_of_input] > 0]
            flags[series.row_of_input[np.isin(series.input_rows, marked)]] = True
        return flags

    def _in_periods(self, series: Series, path: str) -> Bools:
        if self.periods is None:
            return np.zeros(len(series), bool)
        places = Rows.of(series, clock := clock_of(series)).places
        try:
            for name in series.id, path, f"{path}:{series.id}":  # as `detect` may have named it
                self.periods.mark(places, name, series.zone, clock.step)
        except InputError as error:
            raise _as_planned(error) from None
        return places["occasion"] != 0


def _as_planned(error: InputError) -> InputError:
    return InputError(f"--incidents is read like --planned: {error}")
