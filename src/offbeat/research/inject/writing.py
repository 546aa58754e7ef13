"""An injected table as CSV."""

from collections.abc import Collection
from contextlib import suppress
from typing import TextIO

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from offbeat.core.escaping import for_spreadsheet, printable
from offbeat.research.inject.frames import NUMBER, TEXT, matches

_SPACE = r"\s\pZ\v\x1c-\x1f\x85"  # RE2's \s is narrower than Python's
_FORMULA = rf"[{_SPACE}]*([=@]|[+-].*[^\p{{Nd}}{_SPACE}.,:%+-])"
_UNQUOTED = arrow_csv.WriteOptions(include_header=False, quoting_style="none", batch_size=2**16)
_ROWS_AT_ONCE = 2**18


def write_csv(frame: pd.DataFrame, file: TextIO, names: Collection[int], is_terminal: bool = False) -> None:
    """Text that could be a formula gets an apostrophe.

    A signed number or a lone dash does only in the columns at `names`, which are written as `detect` would.
    """
    frame = frame.copy(deep=False)
    for at in range(frame.shape[1]):
        is_text = pd.api.types.is_string_dtype((column := frame.iloc[:, at]).dtype)
        if at in names:
            text = column.astype(TEXT)
            frame.isetitem(at, text.map({one: for_spreadsheet(one) for one in text.dropna().unique()}).array)
        elif is_text:
            text = column.astype(TEXT)
            if (risky := matches(text, _FORMULA) & ~matches(text, NUMBER)).any():
                text = text.mask(risky, text[risky].map(for_spreadsheet))
            frame.isetitem(at, (text.map(printable, na_action="ignore") if is_terminal else text).array)
    header = [for_spreadsheet(str(name)) for name in frame.columns]
    frame.iloc[:0].to_csv(file, index=False, header=header, lineterminator="\n")
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        file.write(_lines(frame.iloc[first : first + _ROWS_AT_ONCE]))


def _lines(frame: pd.DataFrame) -> str:
    """Arrow is ten times as fast, and spells text and whole numbers as pandas does."""
    if all(dtype == TEXT or dtype.kind == "i" for dtype in frame.dtypes):
        table = pa.table({str(at): pa.array(column) for at, (_, column) in enumerate(frame.items())})
        with suppress(pa.ArrowInvalid):  # a cell needs quotes, which Arrow would put around all
            arrow_csv.write_csv(table, written := pa.BufferOutputStream(), _UNQUOTED)
            return written.getvalue().to_pybytes().decode()
    return frame.to_csv(index=False, header=False, lineterminator="\n")
