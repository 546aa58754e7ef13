"""The series on all the sheets of a workbook, as those of one input."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from offbeat.core.errors import InputError
from offbeat.core.notes import Note, about_series
from offbeat.core.phrases import listed
from offbeat.core.series import Series
from offbeat.io.tables.channels import NoChannelError
from offbeat.io.tables.table import NoColumnError, Table

FEWEST_ROWS = 10
"""A sheet with fewer, such as a summary, holds no series."""


@dataclass(eq=False)
class Sheets(Mapping[Any, Series]):
    """A series is named by its sheet, and by its id there. The input's rows count through the sheets."""

    places: dict[str | None, tuple[Mapping[Any, Series], Any, int] | InputError]
    """For each name, its sheet's series, its id among them, and the rows before that sheet."""
    rows: int
    notes: list[Note]

    @classmethod
    def of(cls, largest: Table, read: Callable[[Table], Mapping[Any, Series]]) -> Mapping[Any, Series]:
        found: dict[str, tuple[Mapping[Any, Series], int] | InputError] = {}
        for title, sheet in largest.sheets.items():
            try:
                if isinstance(sheet, InputError):
                    raise sheet
                if len(sheet) >= FEWEST_ROWS:
                    found[title] = read(sheet), len(sheet)
            except NoColumnError as error:
                if error.option == "--ignore":  # the other options pick the sheets that have their columns
                    found[title] = error
            except NoChannelError:
                continue
            except InputError as error:
                found[title] = error
        if not found:
            return read(largest)
        rest = [title for title in largest.sheets if title not in found]
        notes = [Note(f"Left out the sheet{'s' * (len(rest) > 1)} {listed(rest)} (no such table to check).")]
        sheets = cls({}, 0, notes * bool(rest))
        for title, outcome in found.items():
            if isinstance(outcome, InputError):
                sheets.places[title] = outcome
                continue
            for id in outcome[0]:
                name = id if len(found) == 1 else title if id is None else f"{title}:{id}"
                sheets.places[name] = outcome[0], id, sheets.rows
            sheets.rows += outcome[1]
        return sheets

    def __getitem__(self, name: str | None) -> Series:
        if isinstance(place := self.places[name], InputError):
            raise place
        everything, id, before = place
        series = everything[id]
        notes = self.notes + about_series(name, (note.text for note in series.typed_notes))
        rows = series.input_rows + before
        return replace(series, id=name, input_rows=rows, input_length=self.rows, typed_notes=notes)

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)
