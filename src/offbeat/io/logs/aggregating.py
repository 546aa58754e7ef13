"""From a table's rows to series of counts, sums, means, quantiles and ratios."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

import numpy as np

from offbeat.core.arrays import Ints, imputed
from offbeat.core.errors import InputError
from offbeat.core.events import Events
from offbeat.core.notes import Note
from offbeat.core.phrases import counted, listed, quoted
from offbeat.core.series import Series, microseconds, on_wall_clock
from offbeat.io.logs.buckets import Buckets, in_buckets, sensible_step
from offbeat.io.logs.measures import measures_of, usual_measures
from offbeat.io.logs.options import MEASURES, each, is_aggregated, step_of, step_text
from offbeat.io.logs.recognising import EVEN, evenness, is_log
from offbeat.io.tables.ids import find_ids, stated_ids
from offbeat.io.tables.labels import Labels
from offbeat.io.tables.table import Table
from offbeat.io.times.strays import find_strays
from offbeat.io.times.timeline import Timeline


def aggregated(
    table: Table, timeline: Timeline | None, options: Mapping[str, Any], zone: tzinfo | None, taken: set[str]
) -> Mapping[str | None, Series] | None:
    """A series for each id; None unless the options ask for it, or the table is plainly a log."""
    every, is_asked, notes = options.get("every"), is_aggregated(options), table.notes
    named = table.find_all(options.get("columns"), "--columns")
    if not is_asked and (every == "none" or named):
        return None
    if timeline is None or timeline.values.dtype.kind != "M":
        if is_asked:
            raise InputError(
                "Rows are aggregated by their times, and none were found; name them with --time."
            )
        return None
    by, times = table.find_all(options.get("by"), "--by"), timeline.values
    keys = [] if table.is_none(options.get("id")) else table.find_all(options.get("id"), "--id")
    if clash := [name for name in by if name in (*keys, *timeline.columns)]:
        raise InputError(f"Column {quoted(clash[0])} holds the times or the ids; take it out of --by.")
    free = [name for name in table.columns if name not in taken and name not in by]
    stated = {name: options[name] for name in MEASURES if each(options.get(name))}
    stated = {name: one if isinstance(one, str | bool) else each(one) for name, one in stated.items()}
    if stated and named:
        raise InputError(f"--{next(iter(stated))} says what to check; leave out --columns.")
    is_plain_log = not (every and stated) and is_log(table, times, [*free, *keys, *by], [*keys, *by])
    if not is_asked and not is_plain_log:
        return None

    rows = _timed_rows(times, notes)
    kept: Any = slice(None) if len(rows) == len(table) else rows
    moments = microseconds(np.unique(times[rows[:200_000]]))
    is_table = not is_plain_log and (evenness(moments) > EVEN or len(moments) < 3)
    step = step_of(every) or (None if every == "none" or is_table else sensible_step(times[kept]))
    may_be_long = is_table and not (stated or by) and options.get("id") is None
    ids = find_ids(table, keys, times, taken, False, notes) if keys or may_be_long else None
    table.ids = ids.columns if ids else []
    numbers = named or [name for name in free if is_table and name not in table.ids]
    chosen = stated or usual_measures(table, numbers, bool(by))
    measures = {name: measure[kept] for name, measure in measures_of(table, chosen)}
    if not stated or (step and not every):
        lead = "The rows look like a log of events, so they" if is_plain_log else "The rows"
        how = f"every {step_text(step)}" if step else "at each of their times"
        notes.append(
            f"{lead} were aggregated to {listed(measures)} {how}; change that with --every, --count, --sum, "
            f"--mean, --quantile or --ratio{'' if is_asked else ', or keep the rows with --every none'}."
        )

    zone = zone or timeline.zone
    buckets = in_buckets(times[kept], step, zone, timeline.zone is None, notes)
    if additive := [name for name, measure in measures.items() if measure.weights is None]:
        for start in on_wall_clock(buckets.starts[np.isnan(buckets.shares)], zone).astype("M8[s]"):
            notes.append(f"Did not check {listed(additive)} in the partly covered bucket from {start}.")
    columns = {name: stated_ids(table, [name]) for name in by}
    dimensions = {name: (one.codes[kept], one.labels) for name, one in columns.items()}
    events = Events(
        measures, dimensions, {"every": step_text(step) if step else "none", "by": by or None, **chosen}, {}
    )
    groups: dict[str | None, Any] = {None: slice(None)}
    if ids:
        owners = zip(ids.labels, replace(ids, codes=ids.codes[kept]).groups(), strict=True)
        groups = {id: own for id, own in owners if len(own)}
    like = Series(np.empty((0, 0)), [], np.empty((0, 0), bool), rows, rows, len(table), None, zone)
    like = replace(like, typed_notes=list(map(Note, dict.fromkeys(notes))), day_order=table.day_order)
    return _EachAggregated(like, events, buckets, groups, Labels(table, taken) if ids else None)


def _timed_rows(times: Any, notes: list[str]) -> Ints:
    rows = np.flatnonzero(~np.isnat(times))
    if (strays := find_strays(times if len(rows) == len(times) else times[rows])) is None:
        return rows
    notes.append(f"Did not check {counted(strays.sum(), 'row')} whose time is far from all others.")
    return rows[~strays]


@dataclass(eq=False)
class _EachAggregated(Mapping[str | None, Series]):
    like: Series
    """What all have in common."""
    events: Events
    buckets: Buckets
    groups: dict[str | None, Any]
    labels: Labels | None

    def __getitem__(self, id: str | None) -> Series:
        """From its own first row to the end of the whole log, so that one which falls silent counts 0."""
        own, shares = self.groups[id], self.buckets.shares.copy()
        rows, sources = self.buckets.of_row[own], self.like.input_rows[own]
        is_kept = np.bincount(rows, minlength=len(shares)) > 0
        if self.buckets.step:
            is_kept = (np.cumsum(is_kept) > 0) & (shares != 0)
            shares[is_kept.argmax()] *= np.nan if is_kept.argmax() else 1
        rows = rows if is_kept.all() else (np.cumsum(is_kept) - 1)[rows]
        measures = {name: measure[own] for name, measure in self.events.measures.items()}
        time = self.buckets.starts[is_kept]
        measured = {
            name: measure.by(rows, len(time)) * (shares[is_kept] if measure.weights is None else 1)
            for name, measure in measures.items()
        }
        step = self.buckets.step or (len(time) > 1 and int(np.median(np.diff(microseconds(time)))))
        dimensions = {name: (codes[own], texts) for name, (codes, texts) in self.events.dimensions.items()}
        return replace(
            self.like,
            values=np.column_stack([imputed(np.where(np.isfinite(v), v, np.nan)) for v in measured.values()]),
            channels=list(measured),
            missing=~np.isfinite(np.column_stack(list(measured.values()))),
            input_rows=sources,
            row_of_input=rows,
            time=time,
            step=np.timedelta64(step, "us") if step else None,
            id=id,
            clock_skips=np.flatnonzero(np.roll(shares == 0, 1)[is_kept]),
            labels=self.labels.of(sources) if self.labels else {},
            events=Events(measures, dimensions, self.events.options, measured),
        )

    def __contains__(self, id: object) -> bool:
        return id in self.groups

    def __iter__(self) -> Iterator[str | None]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)
