"""Plant anomalies in each series of a table, and trace them back to its rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from offbeat import io
from offbeat.core.arrays import Bools
from offbeat.core.errors import InputError
from offbeat.core.series import Series
from offbeat.engine.options import Options
from offbeat.io.tables.channels import as_numbers
from offbeat.io.tables.table import Table
from offbeat.research import synthetic
from offbeat.research.inject.frames import rebuilt

LABEL = "Label"
_KEY = ["series", "type", "start_row", "end_row", "channels"]
KEY_NAMES = [_KEY.index("series"), _KEY.index("channels")]


class Injected(NamedTuple):
    table: pd.DataFrame
    ids: list[int]
    """The positions of the columns that name the series."""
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
    """Copy data, with synthetic anomalies. Rows keep their order, and unlabelled ones their values.

    Args:
        data: A file, an array or a table, as for `offbeat.read`.
        seed: The same seed gives the same anomalies.
        mix: "univariate" or "multivariate"; by default, the one for the number of channels.
        types: The types of anomaly to draw, in place of the mix's.
        fraction: The share of the rows to label, in place of the mix's.
        normal_until: A time or a count of rows, before which nothing is injected.
        **reading: The keywords of `offbeat.read`.

    Returns:
        A pandas frame whose last column, `Label`, marks the anomalies.

    Examples:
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

    frame = rebuilt(data, cells, numbers, changed, as_written)
    frame = frame.drop(columns=LABEL, errors="ignore").assign(**{LABEL: labels.astype(np.int64)})
    ids = [at for at, name in enumerate(frame.columns) if name in cells.ids]
    if as_written and len(cells.unnamed) < len(cells.columns):
        frame = frame.rename(columns=dict.fromkeys(cells.unnamed, ""))
    return Injected(frame, ids, pd.DataFrame(key, columns=_KEY), notes + failures)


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
