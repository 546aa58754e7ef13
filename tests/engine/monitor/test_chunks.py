"""The events depend on the rows alone: not on their chunks, their form, or a restart."""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offbeat
from tests.engine.monitor.feeds import clean, eventful, long_table


@cache
def case(name):
    """A model, a feed, and the events that the whole feed gives at once."""
    history, rows = eventful()
    if name == "fleet":
        history, rows = map(
            long_table, ({"x": history, "y": eventful(1)[0]}, {"x": rows, "y": eventful(1)[1]})
        )
    elif name == "no times":
        history, rows = (frame.drop(columns="time") for frame in (history, rows))
    elif name == "zone":
        history, rows = (
            frame.assign(time=frame["time"].dt.tz_localize("Asia/Tokyo")) for frame in (history, rows)
        )
    elif name == "related":
        rng = np.random.default_rng(0)
        history, rows = (f.assign(c=f["a"] - f["b"] + 0.1 * rng.normal(size=len(f))) for f in (history, rows))
    model = offbeat.fit(history, detector="zscore" if name == "zscore" else None)
    events = model.monitor().update(rows)
    assert len(events) >= 10
    return model, rows, events


NAMES = ["plain", "fleet", "no times", "zone", "related", "zscore"]


def in_chunks(monitor, rows, cuts):
    edges = [0, *sorted(cuts), len(rows)]
    return [event for a, b in pairwise(edges) for event in monitor.update(rows[a:b])]


@pytest.mark.parametrize("name", NAMES)
def test_chunks_of_one_and_seven(name):
    model, rows, events = case(name)
    one_by_one = model.monitor()
    assert [event for row in rows.to_dict("records") for event in one_by_one.update(row)] == events
    assert in_chunks(model.monitor(), rows, range(7, len(rows), 7)) == events


@settings(max_examples=30)
@given(st.sampled_from(NAMES), st.lists(st.integers(0, 1400), max_size=12))
def test_any_chunks(name, cuts):
    model, rows, events = case(name)
    assert in_chunks(model.monitor(), rows, cuts) == events


@settings(max_examples=40)
@given(st.sampled_from(NAMES), st.integers(0, 1400) | st.sampled_from([1, 41, 160, 320, 470, 600, 601, 870]))
def test_a_restart_at_any_row(tmp_path_factory, name, row):
    model, rows, events = case(name)
    folder = tmp_path_factory.mktemp("restart")
    model.save(folder / "model")
    before = model.monitor()
    told = before.update(rows[:row])
    before.save(folder / "state")
    assert told + offbeat.load(folder / "model").monitor(state=folder / "state").update(rows[row:]) == events


@settings(max_examples=20)
@given(st.integers(0, 2**32 - 1), st.integers(1, 50))
def test_wild_feeds_in_any_chunks(seed, size):
    rng = np.random.default_rng(seed)
    rows = clean(seed % 7, 500)[1]
    for _ in range(8):
        span, channel = slice(first := rng.integers(500), first + rng.geometric(0.05)), rng.choice(["a", "b"])
        rows.loc[span, channel] *= rng.choice([0, np.nan, np.inf, -1, 1.2, 1e200])
    rows = rows.iloc[np.abs(np.cumsum(rng.choice([1, 0, -3, 30], 400, p=[0.95, 0.02, 0.02, 0.01]))) % 500]
    model = case("plain")[0]
    events = model.monitor().update(rows)
    assert in_chunks(model.monitor(), rows, range(size, len(rows), size)) == events
    assert all(np.isfinite(event.severity) and event.start_row <= event.end_row for event in events)
    assert len({(event.id, event.status) for event in events}) == len(events)


def test_looking_at_open_incidents_changes_nothing():
    model, rows, events = case("plain")
    monitor, told = model.monitor(), []
    for first in range(0, len(rows), 20):
        told += monitor.update(rows[first : first + 20])
        opened = {event.id for event in told} - {event.id for event in told if event.status == "closed"}
        assert {event.id for event in monitor.open} == opened
    assert told == events


@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        lambda rows: pl.from_pandas(rows).to_arrow(),
        lambda rows: rows.set_index("time"),
        lambda rows: rows[["time", "b", "a"]].assign(other="text"),
        lambda rows: rows.to_dict("list"),
        lambda rows: rows.astype({"time": str}).to_dict("records"),
    ],
)
def test_the_form_of_the_rows(form):
    model, rows, events = case("plain")
    assert model.monitor().update(form(rows)) == events


def test_bare_arrays_and_numbers():
    model, rows, events = case("no times")
    assert model.monitor().update(rows.to_numpy()) == events
    monitor = model.monitor()
    assert [event for row in rows.to_numpy()[:60] for event in monitor.update(row)] == events[:2]
    single = offbeat.fit(np.random.default_rng(0).normal(size=500)).monitor()
    assert single.update(0.3) == single.update([]) == [] and single.update(40)[0].start == 1


def test_a_row_of_a_frame():
    model, rows, events = case("plain")
    monitor = model.monitor()
    assert [e for _, row in rows[:60].set_index("time").iterrows() for e in monitor.update(row)] == events[:2]


def test_the_state_stays_bounded_and_a_restart_after_refits_changes_nothing(tmp_path):
    history, rows = clean(rows=200_000, channels=1)
    rows.loc[np.arange(500, len(rows), 9973), "a"] += 30
    model = offbeat.fit(history)
    told = []
    for first in range(0, len(rows), 25_000):
        monitor = model.monitor(state=tmp_path / "state")
        told += monitor.update(rows[first : first + 25_000])
        monitor.save(tmp_path / "state")
        assert (tmp_path / "state").stat().st_size < 800_000
    assert told == model.monitor().update(rows) and len(told) >= 42
