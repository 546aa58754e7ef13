"""The columns of a long table that describe a whole series, such as the zone of a host."""

from collections.abc import Container

import numpy as np

from offbeat.core.arrays import Ints
from offbeat.io.tables.ids import spell_id
from offbeat.io.tables.table import Table, kind

_SAMPLE_ROWS = 8


class Labels:
    def __init__(self, table: Table, taken: Container[str]) -> None:
        self._columns = {
            name: column
            for name, column in table.columns.items()
            if name in table.ids or (name not in taken and kind(column) == "U")
        }

    def of(self, rows: Ints) -> dict[str, str]:
        """The cells that are the same in a sample of these rows."""
        sample, labels = [*rows[:: len(rows) // _SAMPLE_ROWS + 1].tolist(), *rows[-1:].tolist()], {}
        for name, column in self._columns.items():
            cells = {column[row] if isinstance(column, np.ndarray) else column[row].as_py() for row in sample}
            if len(cells) == 1 and (label := spell_id(*cells)):
                labels[name] = label
        return labels
