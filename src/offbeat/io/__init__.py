"""Turn files, arrays and tables into clean series."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from offbeat.arrays import Floats
from offbeat.errors import InputError
from offbeat.series import Series


def _frame(data: Any) -> pd.DataFrame:
    if isinstance(data, str | os.PathLike):
        try:
            return pd.read_csv(sys.stdin if data == "-" else data, sep=None, engine="python")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {data} ({error}); check the path.") from None
    frame = pd.DataFrame(data).rename(columns=str)
    return frame.reset_index(drop=not isinstance(frame.index, pd.DatetimeIndex))


def read_columns(data: Any) -> dict[str, Floats]:
    """Every numeric or true/false column, labels included, in the input's row order; NaN where missing."""
    return {str(n): c.to_numpy(float) for n, c in _frame(data).select_dtypes(["number", "bool"]).items()}


def read(
    data: Any,
    *,
    time: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    id: str | None = None,
    timezone: str | None = None,
) -> Series | dict[str, Series]:
    """Read one series, or a series per id."""
    frame = _frame(data)
    time = time or next((n for n in frame if n.lower() in ("time", "timestamp", "datetime", "index")), None)
    skip = {time, id, "anomaly", "changepoint", "Label", "Unnamed: 0", *(ignore or ())}
    names = list(columns or [n for n in frame.select_dtypes("number") if n not in skip])
    if not names:
        raise InputError("There is no numeric column; give a table with at least one.")

    def build(part: pd.DataFrame, key: str | None) -> Series:
        stamps = pd.to_datetime(part[time], utc=True).dt.tz_localize(None) if time else part.index
        distinct, back = np.unique(stamps.to_numpy(), return_inverse=True)
        merged = part[names].astype(float).replace([np.inf, -np.inf], np.nan).groupby(back).mean()
        return Series(
            merged.interpolate(limit_direction="both").to_numpy(),
            names,
            merged.isna().to_numpy(),
            part.index.to_numpy(),
            back,
            len(frame),
            time=distinct if time else None,
            step=np.median(np.diff(distinct)) if time and len(distinct) > 1 else None,
            id=key,
        )

    return {str(k): build(p, str(k)) for k, p in frame.groupby(id)} if id else build(frame, None)
