"""Rows become buckets as pandas would make them, by the data's own clock."""

import numpy as np
import pandas as pd
import pytest

import offbeat
from benchmarks.made_up_logs import log


def steady(start, end, zone=None, every="1min"):
    return pd.DataFrame({"time": pd.date_range(start, end, freq=every, tz=zone, inclusive="left")})


def values(series):
    return np.where(series.missing, np.nan, series.values)


@pytest.mark.parametrize("seed", range(3))
def test_every_measure_is_what_pandas_gives(seed):
    frame = log(seed, days=3, hourly=6).sample(frac=1, random_state=seed)
    frame = frame[frame["time"].dt.hour != 7].assign(amount=lambda f: f["amount"].where(f["amount"] > 10))
    measures = {"sum": "amount", "mean": "amount", "quantile": "amount:0.9", "ratio": "failed/count"}
    series = offbeat.read(frame, every="1h", count=True, **measures)
    hours = frame.set_index("time").resample("1h")
    amount = hours["amount"]
    plain = [hours.size(), amount.sum(), amount.mean(), amount.quantile(0.9), hours["failed"].mean()]
    assert series.channels == ["count", "sum(amount)", "mean(amount)", "p90(amount)", "failed/count"]
    np.testing.assert_allclose(values(series)[1:-1], np.column_stack(plain)[1:-1])
    assert (series.time[series.row_of_input] == frame["time"].dt.floor("1h").to_numpy()).all()
    assert (hours.size() == 0).sum() >= 3


@pytest.mark.parametrize("is_stated", [False, True])
def test_days_follow_the_wall_clock(is_stated):
    frame, options = steady("2025-10-24", "2025-10-29", "Europe/Berlin"), {"count": True}
    if is_stated:
        frame["time"], options["timezone"] = frame["time"].dt.tz_localize(None), "Europe/Berlin"
    days = offbeat.read(frame, every="1d", **options)
    assert (values(days)[:, 0] / 60).tolist() == [24, 24, 25, 24, 24]
    assert str(days.time[0]).startswith("2025-10-23T22:00")
    assert values(offbeat.read(frame, every="1h", **options))[:, 0].tolist() == [60] * 121


def test_hours_start_on_the_local_hour_and_weeks_on_monday():
    frame = steady("2025-03-05", "2025-04-05", "Asia/Kolkata", "20min")
    assert str(offbeat.read(frame, every="1h").time[0]).startswith("2025-03-04T18:30")
    assert str(offbeat.read(frame, every="1w").time[0]).startswith("2025-03-02T18:30")


@pytest.mark.parametrize("start", ["2025-03-29", "2025-10-25"])
def test_a_clock_change_in_times_without_a_zone_is_no_dip_or_spike(start):
    frame = steady(start, pd.Timestamp(start) + pd.Timedelta("3D"), "Europe/Berlin")
    series = offbeat.read(frame["time"].dt.tz_localize(None).to_frame(), every="1h", count=True)
    assert set(values(series)[:, 0]) == {60}
    assert "--timezone" in series.notes[-1]


def test_partly_covered_buckets_have_no_count_but_keep_their_mean():
    frame = log(0, days=8, hourly=20)
    frame = frame[frame["time"].between("2025-03-03 15:00", "2025-03-10 11:00")]
    series = offbeat.read(frame, every="1d", count=True, mean="amount")
    assert series.missing.T.tolist() == [[True, *[False] * 6, True], [False] * 8]
    assert sum("partly covered" in note for note in series.notes) == 2


def test_a_day_that_always_starts_late_is_whole():
    frame = log(0, days=8, hourly=20)
    assert not offbeat.read(frame[frame["time"].dt.hour.between(9, 17)], every="1d").missing.any()


def test_a_series_that_falls_silent_counts_zero_to_the_end_of_the_log():
    frame = log(0, days=2, hourly=60)
    frame = frame[(frame["app"] != "app-0") | (frame["time"] < "2025-03-04")]
    assert not offbeat.read(frame, every="1h", id="app")["app-0"].values[24:].any()


def test_an_aggregated_table_keeps_its_times_and_the_spelling_of_its_values(tmp_path):
    rows = [f"2025-03-{day:02},{shop},{day}" for day in range(1, 20) if day != 7 for shop in ("007", "1.10")]
    (tmp_path / "sales.csv").write_text("\n".join(["date,shop,sold", *rows]))
    series = offbeat.read(tmp_path / "sales.csv", by="shop")
    assert (series.channels, len(series), series.values[1, 0]) == (["sum(sold)"], 18, 4)
    assert series.events.dimensions["shop"][1] == ["007", "1.10"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"every": "5"}, "such as 5m"),
        ({"every": "1ms"}, "longer step"),
        ({"sum": "amont"}, "did you mean 'amount'"),
        ({"mean": "region"}, "holds no numbers"),
        ({"quantile": "amount:95"}, "latency:0.95"),
        ({"ratio": "amount"}, "errors/requests"),
        ({"by": "regio"}, "for --by"),
        ({"by": "app", "id": "app"}, "out of --by"),
        ({"count": True, "time": "none"}, "--time"),
        ({"count": True, "columns": ["amount"]}, "leave out --columns"),
        ({"every": "1d"}, "shorter --every"),
    ],
)
def test_a_slip_gets_advice(options, advice):
    with pytest.raises(offbeat.InputError, match=advice):
        offbeat.detect(log(0, days=2, hourly=10), **options)
