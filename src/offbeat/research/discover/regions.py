"""The training regions of the user's series: all that a search ever sees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat import io
from offbeat.core.errors import InputError
from offbeat.core.progress import Listener
from offbeat.core.series import Series
from offbeat.engine.options import Options
from offbeat.engine.rows.counters import as_rates
from offbeat.research.bench.layout import stated_prefix
from offbeat.research.discover.cases import Region
from offbeat.research.discover.incidents import Incidents


def read_regions(
    paths: Sequence[str],
    normal_until: Any,
    least_rows: int,
    max_rows: int,
    reading: io.ReadOptions,
    incidents: Incidents,
    progress: Listener,
) -> tuple[list[Region], list[str]]:
    """Each series up to `normal_until`, or the prefix that a TSB-AD name states, or whole; and notes."""
    regions, notes, short, cut = [], [], 0, 0
    for done, path in enumerate(paths):
        progress(done, len(paths), "Reading")
        prefix = None if normal_until or incidents else stated_prefix(path)
        named = prefix is not None
        options = Options(normal_until=prefix if named else normal_until)
        notes += ["Took only the training prefix of files named as in TSB-AD."] if named else []
        try:
            for series, labels in incidents.read(path, reading):
                stop = min(len(series), options.rows_until(series)) if named or normal_until else len(series)
                if stop < least_rows:
                    short += 1
                    continue
                cut += stop > max_rows
                region, remarks = as_rates(_between(series, max(0, stop - max_rows), stop))
                regions.append(Region(region.values, region.missing, labels[stop - len(region) : stop]))
                notes += series.notes + remarks
        except InputError as error:
            raise InputError(f"{path}: {error}" if len(paths) > 1 else str(error)) from None
    if not regions:
        raise InputError(
            f"No series has {least_rows} rows of training data, which a search needs; give more."
        )
    notes += [f"Left out {short:,} series with under {least_rows} rows of training data."] if short else []
    notes += [f"Took the last {max_rows:,} training rows of {cut:,} series; see --max-rows."] if cut else []
    return regions, list(dict.fromkeys(notes))


def _between(series: Series, start: int, stop: int) -> Series:
    values, missing = series.values[start:stop].copy(), series.missing[start:stop]
    for channel in np.flatnonzero(missing[-1]):  # these were imputed towards a later row
        known = np.flatnonzero(~missing[:, channel])
        first, level = (known[-1], values[known[-1], channel]) if len(known) else (0, 0)
        values[first:, channel] = level
    time = None if series.time is None else series.time[start:stop]
    return replace(series, values=values, missing=missing, time=time)
