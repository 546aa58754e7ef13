"""The columns of a long table that describe a whole series, such as the zone of a host."""

from collections.abc import Container

from offbeat.core.arrays import Ints
from offbeat.io.tables.ids import spell_id
from offbeat.io.tables.table import Table, kind

_SAMPLE_ROWS = 8


class Labels:
    def __init__(self, table: Table, taken: Container[str]) -> None:
        names = [
            n
            for n, cells in table.columns.items()
            if n in table.ids or (n not in taken and kind(cells) == "U")
        ]
        self._table = table.part(names, slice(None))

    def of(self, rows: Ints) -> dict[str, str]:
        """The cells that are the same in a sample of these rows."""
        sample, labels = [*rows[:: len(rows) // _SAMPLE_ROWS + 1].tolist(), *rows[-1:].tolist()], {}
        for name in self._table.columns:
            cells = {self._table.cell(name, row) for row in sample}
            if len(cells) == 1 and (label := spell_id(*cells)):
                labels[name] = label
        return labels
