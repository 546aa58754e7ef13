"""The user's table as a frame, with new numbers in some cells and the rest as it was."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from offbeat.core.arrays import Bools, Floats
from offbeat.io.tables.table import Table

TEXT = pd.StringDtype("pyarrow")
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$|[+-]?(?i:inf)$"


def rebuilt(
    data: Any, cells: Table, numbers: dict[str, Floats], changed: dict[str, Bools], as_written: bool
) -> pd.DataFrame:
    """`numbers` and `changed` are by channel. With `as_written`, text keeps its spelling."""
    frame = _frame(data, cells)
    first = len(cells.columns) - frame.shape[1]  # a frame's index comes first among the cells
    for at, name in enumerate(list(cells.columns)[first:]):
        if name in numbers:
            frame.isetitem(
                at, _with_numbers(frame.iloc[:, at], numbers[name], changed[name], as_written).array
            )
        elif not as_written and not isinstance(data, pd.DataFrame):
            frame.isetitem(at, _whole_numbers(frame.iloc[:, at]).array)
    return frame


def matches(text: "pd.Series[Any]", pattern: str) -> Bools:
    """With an RE2 pattern. pandas would match cell by cell in Python, ten times as slowly."""
    return np.asarray(pc.match_substring_regex(pa.array(text), f"^(?:{pattern})").fill_null(False))


def _frame(data: Any, cells: Table) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.copy() if isinstance(data, pd.DataFrame) else data.to_frame(data.name or "value").copy()
    columns = {}
    for name, column in cells.columns.items():
        if not isinstance(column, np.ndarray):
            columns[name] = column.cast("large_string").to_pandas()
        elif name in cells.zones:
            columns[name] = pd.Series(pd.DatetimeIndex(column, tz="UTC").tz_convert(cells.zones[name]))
        else:
            columns[name] = pd.Series(column)
    return pd.DataFrame(columns)


def _with_numbers(
    column: "pd.Series[Any]", numbers: Floats, changed: Bools, as_written: bool
) -> "pd.Series[Any]":
    if pd.api.types.is_string_dtype(column.dtype) and as_written:
        # New values have a decimal point and no unit, so 1.000,25 and 990 ms cannot stand beside them.
        column = column.astype(TEXT)
        plain = column.where(matches(column, NUMBER)).astype("float64[pyarrow]")
        rewritten = changed | (np.isfinite(numbers) & (plain.to_numpy(float, na_value=np.nan) != numbers))
        spelled = [repr(number).removesuffix(".0") for number in numbers[rewritten].tolist()]
        column[rewritten] = np.array(spelled, object)
        return column
    if column.dtype.kind == "m":
        return column.mask(changed, pd.to_timedelta(numbers, unit="s").to_numpy())
    if column.dtype.kind == "f":
        return pd.Series(numbers).astype(column.dtype)
    if column.dtype.kind in "iu":  # cell by cell, since integers past 2**53 would not survive a float
        new, bounds = numbers[changed], np.iinfo(column.dtype.type)
        fits = ((bounds.min <= new) & (new <= bounds.max)).all()
        column = column.copy().astype(column.dtype if fits else "Int64" if column.hasnans else np.int64)
        column[changed] = new.astype(column.dtype.type)
        return column
    is_whole = (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all()
    return pd.Series(numbers.astype(np.int64) if is_whole else numbers)


def _whole_numbers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Text such as epoch times as integers, where no spelling is lost: 007 stays text."""
    is_text = pd.api.types.is_string_dtype(column.dtype)
    is_plain = is_text and column.str.fullmatch(r"0|-?[1-9]\d{0,17}", na=False).all()
    return column.astype(np.int64) if is_plain else column
