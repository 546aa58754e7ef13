"""Synthetic anomalies in a user's table, with everything else left as it was."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TextIO, Unpack

import numpy as np
import pandas as pd

from offbeat import io, synthetic
from offbeat.arrays import Bools, Floats
from offbeat.errors import InputError
from offbeat.incidents import Options
from offbeat.io.channels import as_numbers
from offbeat.io.table import Table
from offbeat.series import Series

LABEL = "Label"
_TEXT = pd.StringDtype("pyarrow")
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$|[+-]?(?i:inf)$"
_FORMULA = r"\s*([=@]|[+-].*[^\d\s.,:%+-])"
_KEY = ["series", "type", "start_row", "end_row", "channels"]


class Injected(NamedTuple):
    table: pd.DataFrame
    key: pd.DataFrame
    """A row per anomaly."""
    notes: list[str]


def inject(
    data: Any,
    *,
    seed: int = 0,
    mix: str | None = None,
    types: Sequence[str] | None = None,
    fraction: float | None = None,
    normal_until: Any = None,
    **reading: Unpack[io.ReadOptions],
) -> pd.DataFrame:
    """A copy of `data` with synthetic anomalies, as a pandas frame whose last column, `Label`, marks them.

    `data` and the other keywords are as in `offbeat.read`. Rows keep their order, and unlabelled ones their
    values.

    Args:
        mix: "univariate" or "multivariate"; by default, the one for the number of channels.
        types: The types of anomaly to draw, in place of the mix's.
        fraction: The share of the rows to label, in place of the mix's.
        normal_until: A time or a count of rows, before which nothing is injected.

    >>> frame = inject({"load": np.sin(np.arange(1000) / 9)}, types=["extremum"], fraction=0.003)
    >>> list(frame), int(frame["Label"].sum())
    (['load', 'Label'], 3)
    """
    return into_table(data, reading, seed, mix, types, fraction, normal_until, as_written=False).table


def into_table(
    data: Any,
    reading: io.ReadOptions,
    seed: int,
    mix: str | None,
    types: Sequence[str] | None,
    fraction: float | None,
    normal_until: Any,
    as_written: bool = True,
) -> Injected:
    """With `as_written`, the cells of a text file stay text, so that they keep their spelling."""
    rng, options = synthetic.random_source(seed), Options(normal_until=normal_until)
    synthetic.choose_mix(1, mix, types, fraction)  # a slip is refused before the data is read
    read, cells = io.read_with_cells(data, **reading)
    everything = list(read.values()) if isinstance(read, dict) else [read]
    notes = list(dict.fromkeys(note for series in everything for note in series.notes))
    channels = dict.fromkeys(name for series in everything for name in series.channels)
    labels = _earlier_labels(cells, LABEL in channels, notes)
    numbers = {name: np.array(as_numbers(cells, name, [], insist=True)) for name in channels}
    changed = {name: np.zeros(len(cells), bool) for name in channels}

    key, failures = [], []
    for series in everything:
        try:
            start = options.normal_rows(series)
            planted = synthetic.inject(
                series.values,
                rng,
                mix=mix,
                types=types,
                fraction=fraction,
                start=start,
                missing=series.missing,
            )
        except InputError as error:
            failures.append(str(error) if series.id is None else f"Nothing went into {series.id!r}: {error}")
            continue
        labels[series.input_rows] |= planted.labels[series.row_of_input]
        for name, old, new in zip(series.channels, series.values.T, planted.values.T, strict=True):
            hit = np.flatnonzero((new != old)[series.row_of_input])
            numbers[name][series.input_rows[hit]] = new[series.row_of_input[hit]]
            changed[name][series.input_rows[hit]] = True
        key += _key_rows(series, planted.anomalies)
    if not key:
        raise InputError(failures[0])

    frame = _frame(data, cells)
    first = len(cells.columns) - frame.shape[1]  # a frame's index comes first among the cells
    for at, name in enumerate(list(cells.columns)[first:]):
        if name in channels:
            frame.isetitem(
                at, _with_numbers(frame.iloc[:, at], numbers[name], changed[name], as_written).array
            )
        elif not as_written and not isinstance(data, pd.DataFrame):
            frame.isetitem(at, _whole_numbers(frame.iloc[:, at]).array)
    frame = frame.drop(columns=LABEL, errors="ignore").assign(**{LABEL: labels.astype(np.int64)})
    if as_written and len(cells.unnamed) < len(cells.columns):
        frame = frame.rename(columns=dict.fromkeys(cells.unnamed, ""))
    return Injected(frame, pd.DataFrame(key, columns=_KEY), notes + failures)


def write_csv(frame: pd.DataFrame, file: TextIO, defuse: Callable[[str], str]) -> None:
    """`defuse` gets the text that could be a formula; a signed number or a lone dash is left alone."""
    frame = frame.copy(deep=False)
    for at in range(frame.shape[1]):
        if pd.api.types.is_string_dtype((column := frame.iloc[:, at]).dtype):
            text = column.astype(_TEXT)
            if (risky := _matches(text, _FORMULA) & ~_matches(text, _NUMBER)).any():
                frame.isetitem(at, text.mask(risky, text[risky].map(defuse)).array)
    frame.to_csv(file, index=False, header=[defuse(str(name)) for name in frame.columns], lineterminator="\n")


def _matches(text: "pd.Series[Any]", pattern: str) -> Bools:
    return text.str.match(f"(?:{pattern})", na=False).to_numpy(bool)


def _earlier_labels(cells: Table, is_channel: bool, notes: list[str]) -> Bools:
    if LABEL not in cells.columns:
        return np.zeros(len(cells), bool)
    earlier = None if is_channel else as_numbers(cells, LABEL, [])
    if earlier is None or not np.isin(earlier[~np.isnan(earlier)], (0, 1)).all():
        raise InputError(f"The data has a column {LABEL!r} that is not labels of 0 and 1; rename it.")
    notes.append(f"Kept the {int((earlier == 1).sum()):,} rows that {LABEL!r} already marked.")
    return earlier == 1


def _key_rows(series: Series, anomalies: list[synthetic.Anomaly]) -> list[tuple[Any, ...]]:
    input_row = np.empty(len(series), np.int64)
    input_row[series.row_of_input] = series.input_rows
    return [
        (
            series.id,
            one.type,
            input_row[one.rows[0]],
            input_row[one.rows[-1]],
            ";".join(series.channels[channel] for channel in one.channels),
        )
        for one in anomalies
    ]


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
        column = column.astype(_TEXT)
        plain = column.where(_matches(column, _NUMBER)).astype("float64[pyarrow]")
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
