from datetime import UTC, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from offbeat.core.errors import InputError
from offbeat.io import read

TIMES = pd.date_range("2024-03-12 22:00", periods=16, freq="h")


def table(cells, header="time"):
    return f"{header};x\n" + "".join(f"{cell};{i * i}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M:%S,000",
        "%d.%m.%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y, %I:%M%p",
        "%d-%b-%y %H:%M:%S",
        "%A, %B %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%d %H:%M:%S CET",
        "%Y-%m-%d %H",
        "%Y年%m月%d日 %H:%M",
        "%a %b %d %H:%M:%S %Y",
        "%Y%m%d %H:%M",
        "%Y%m%dT%H%M%S",
        "%Y%m%d%H%M%S",
        "%Y%m%d%H",
        "%d %b %Y %I %p",
        "%H:%M %d/%m/%Y",
        "%b %d, %Y at %I:%M %p",
        "%b %d, %Y @ %H:%M:%S.000",
        "%d.%m.%Y %H:%M - %d.%m.%Y %H:59",
        "%d.%m.%Y %H.%M",
        "%d/%m/%Y %Hh%M",
    ],
)
def test_spellings(read_text, spelling):
    series = read_text(table(TIMES.strftime(spelling)))
    assert series.time.tolist() == TIMES.tolist()
    assert (series.channels, series.step) == (["x"], np.timedelta64(1, "h"))


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Date;Time", "%d/%m/%Y;%H:%M:%S"),
        ("Uhrzeit;Datum", "%H:%M;%d.%m.%Y"),
        ("Date;Time", "%d/%m/%Y;%H.%M.%S"),
        ("Date;Time", "%Y-%m-%d;%H%M"),
        ("Date;Time", "%Y%m%d;%H%M%S"),
        ("Date;Time", "%m/%d/%Y;%I %p"),
        ("Date;Time", "%Y-%m-%d;%H:%M:%SZ"),
        ("Datum;Uhrzeit", "%d.%m.%Y;%H:%M - %H:59"),
        ("date;hour", "%Y-%m-%d;%H"),
        ("year;month;day;hour", "%Y;%m;%d;%H"),
    ],
)
def test_times_in_several_columns(read_text, header, spelling):
    series = read_text(table(TIMES.strftime(spelling), header))
    assert (series.time.tolist(), series.channels) == (TIMES.tolist(), ["x"])


@pytest.mark.parametrize("per_second", [1, 1.0, 10**3, 10**6, 10**9])
@pytest.mark.parametrize("header", ["timestamp", "created_at", "", "clock"])
def test_epochs(read_text, per_second, header):
    series = read_text(table([int(t.timestamp()) * per_second for t in TIMES], header))
    assert (series.time.tolist(), series.zone) == (TIMES.tolist(), UTC)


@pytest.mark.parametrize("header", ["time", "Datum/Zeit", ""])
def test_spreadsheet_serial_numbers(read_text, header):
    serials = [round(t.timestamp() / 86400 + 25569, 6) for t in TIMES]
    assert read_text(table(serials, header)).time.tolist() == TIMES.tolist()


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%b %Y", "%b-%y", "%YM%m", "%Y%m", "%m/%Y", "%d/%m/%Y", "%m/%d/%Y"]
)
def test_months(read_text, spelling):
    months = pd.date_range("2021-01-01", periods=30, freq="MS")
    assert read_text(table(months.strftime(spelling))).time.tolist() == months.tolist()


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%y-%m-%d %H:%M"])
def test_the_even_step_tells_day_from_month(read_text, spelling):
    times = pd.date_range("2024-03-04", periods=60, freq="h")
    series = read_text(table(times.strftime(spelling)))
    assert series.time.tolist() == times.tolist()
    assert "even step" in series.notes[-1]


def test_ambiguous_dates_are_asked_about(read_text):
    text = table(["03/04/2024 09:00", "03/04/2024 10:00"])
    with pytest.raises(InputError, match="--time 'time:dmy' or --time 'time:mdy'"):
        read_text(text)
    assert read_text(text, time="time:dmy").time[0] == np.datetime64("2024-04-03T09:00")
    assert read_text(text, time="time:mdy").time[0] == np.datetime64("2024-03-04T09:00")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], "not '01/15/2024'"),
        (["2024-01-01 09:00+01:00", "2024-01-01 10:00"], "no UTC offset"),
        (["2024-01-01", "2024-02-30", "2024-02-31", "2024-03-01"], "no readable time in 2 rows"),
    ],
)
def test_inconsistent_times_are_refused(read_text, cells, message):
    with pytest.raises(InputError, match=message):
        read_text(table(cells))


def test_the_wrong_order_is_refused(read_text):
    with pytest.raises(InputError, match="month first, but not '13/03/2024'"):
        read_text(table([f"{day}/03/2024" for day in range(5, 14)] + ["12/03/2024"]), time="time:mdy")


def test_a_row_without_a_time_is_not_checked(read_text):
    series = read_text(table(["2024-01-01", "soon", "2024-01-03"]))
    assert (series.input_rows.tolist(), series.input_length) == ([0, 2], 3)
    assert "data row 2, 'soon'" in series.notes[-1]


@pytest.mark.filterwarnings("error")
def test_an_impossible_hour_is_no_time(read_text):
    cells = [f"2024-01-01;{hour}" for hour in (1, 2, -1e300, 4, 5)]
    assert read_text(table(cells, "date;hour")).input_rows.tolist() == [0, 1, 3, 4]


def test_offsets(read_text):
    series = read_text(table(["2024-01-01T09:00:00+05:30", "2024-01-01T10:00:00+05:30"]))
    assert series.time[0] == np.datetime64("2024-01-01T03:30")
    assert series.zone == timezone(timedelta(hours=5.5))
    apart = read_text(table(["2024-01-01;09:00+05:30", "2024-01-01;10:00+05:30"], "Date;Time"))
    assert (apart.time.tolist(), apart.zone) == (series.time.tolist(), series.zone)
    changing = read_text(table(["27.10.2024 02:30 +02:00", "27.10.2024 02:30 +01:00"]))
    assert changing.step == np.timedelta64(1, "h")


def test_nanoseconds_stay_apart():
    assert len(read({"time": np.arange(5).astype("M8[ns]"), "x": np.ones(5)})) == 5


def test_the_column_that_changes_is_the_time(read_text):
    series = read_text("date,seen,x\n2024-05-05,2024-01-01,1\n2024-05-05,2024-01-02,2\n")
    assert series.time[1] == np.datetime64("2024-01-02")


def test_numbers_can_order_the_rows(read_text):
    series = read_text("step,x\n2,20\n0,0\n1,10\n", time="step")
    assert (series.time, series.values[:, 0].tolist()) == (None, [0, 10, 20])
    assert series.row_of_input.tolist() == [2, 0, 1]


def local_night(zone, day, step):
    true = pd.date_range(day, periods=int(pd.Timedelta("3D") / pd.Timedelta(step)), freq=step, tz="UTC")
    frame = pd.DataFrame({"time": true.tz_convert(zone).tz_localize(None), "x": np.arange(len(true)) / 2})
    return true.tz_localize(None), frame


AUTUMNS = [
    ("Europe/Berlin", "2024-10-26"),
    ("America/Denver", "2024-11-02"),
    ("Australia/Sydney", "2024-04-05"),
]
ARRANGEMENTS = {
    "as logged": lambda frame: frame,
    "newest first": lambda frame: frame[::-1],
    "sorted": lambda frame: frame.sort_values("time", kind="stable"),
}


@pytest.mark.parametrize(("zone", "day"), AUTUMNS)
@pytest.mark.parametrize("step", ["5min", "30min", "1h"])
@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_clocks_go_back(zone, day, step, arrangement):
    true, frame = local_night(zone, day, step)
    given = ARRANGEMENTS[arrangement](frame)
    known, unknown = read(given, timezone=zone), read(given)
    assert known.time.tolist() == true.tolist()
    assert known.values[:, 0].tolist() == unknown.values[:, 0].tolist() == frame.x.tolist()
    assert (np.diff(unknown.time) > np.timedelta64(0)).all()
    assert "--timezone" in " ".join(unknown.notes)


@pytest.mark.parametrize("step", ["5min", "1h"])
def test_clocks_go_forward(step):
    true, frame = local_night("Europe/Berlin", "2024-03-30", step)
    assert read(frame, timezone="Europe/Berlin").time.tolist() == true.tolist()
    unknown = read(frame)
    assert unknown.time[unknown.clock_skips].tolist() == [pd.Timestamp("2024-03-31 03:00")]
    assert not len(read(frame.assign(time=frame.time + pd.Timedelta("2D"))).clock_skips)


def test_a_time_that_the_zone_skipped_is_refused():
    frame = pd.DataFrame({"time": pd.date_range("2024-03-31", periods=6, freq="h"), "x": 1.0})
    with pytest.raises(InputError, match="02:00:00 does not exist in Europe/Berlin"):
        read(frame, timezone="Europe/Berlin")


def test_a_doubled_export_is_no_clock_change():
    frame = pd.DataFrame({"time": pd.date_range("2024-10-26", periods=72, freq="h"), "x": np.arange(72) / 10})
    assert read(pd.concat([frame, frame])).values[:, 0].tolist() == frame.x.tolist()


def test_timezone_only_changes_how_absolute_times_are_shown(read_text):
    series = read_text(table(["2024-01-01T09:00:00Z"]), timezone="Asia/Tokyo")
    assert (series.time[0], str(series.zone)) == (np.datetime64("2024-01-01T09:00"), "Asia/Tokyo")


@pytest.mark.parametrize(
    "cells",
    [
        ["1. Jan. 2024", "1. April 2024", "1. Juli 2024", "1. Okt. 2024"],
        ["1 janvier 2024", "1 avril 2024", "1 juillet 2024", "1 octobre 2024"],
        ["2024-Q1", "2024Q2", "Q3 2024", "2024 Q4"],
    ],
)
def test_named_months_and_quarters(read_text, cells):
    assert read_text(table(cells)).time.tolist() == pd.date_range("2024", periods=4, freq="QS").tolist()


@pytest.mark.parametrize("cell", ["1 lutego 2024", "0001-01-01", "9999-12-31"])
def test_what_is_no_date_is_not_made_one(read_text, cell):
    assert read_text(table(["1 Jan 2024", cell, "1 Mar 2024"])).input_rows.tolist() == [0, 2]


def test_a_year_and_the_name_of_a_month(read_text):
    series = read_text(table(["1999 Nov", "1999 Dec", "2000 Jan"], "Month"))
    assert series.time.astype("M8[M]").astype(str).tolist() == ["1999-11", "1999-12", "2000-01"]


@pytest.mark.parametrize("spelling", ["%b %d %H:%M:%S", "%b-%d"])
def test_times_without_a_year_leave_the_rows_in_order(read_text, spelling):
    series = read_text(table(pd.date_range("2024-01-20", periods=40).strftime(spelling)))
    assert (series.time, len(series)) == (None, 40)


@pytest.mark.parametrize("start", ["1975", "1966", "1998"])
def test_years_of_two_digits_stay_together(read_text, start):
    months = pd.date_range(start, periods=60, freq="MS")
    assert read_text(table(months.strftime("%b-%y")[::-1])).time.tolist() == months.tolist()


@pytest.mark.parametrize("spelling", ["%G-W%V", "%GW%V", "%G-W%V-%u"])
def test_iso_weeks(read_text, spelling):
    mondays = pd.date_range("2020-12-07", periods=9, freq="7D")
    assert read_text(table(mondays.strftime(spelling))).time.tolist() == mondays.tolist()


@pytest.mark.parametrize("header", ["date", "created_at"])
def test_numbers_as_times_in_any_order(read_text, header):
    shuffled = TIMES[np.random.default_rng(0).permutation(len(TIMES))].as_unit("s").asi8
    cells = shuffled / 86400 + 25569 if header == "date" else shuffled
    assert read_text(table(cells, header)).time.tolist() == TIMES.tolist()


def test_a_spreadsheet_time_of_day(read_text):
    cells = [f"{t:%Y-%m-%d};{t.hour / 24:.9f}" for t in TIMES]
    assert read_text(table(cells, "Date;Time")).time.tolist() == TIMES.tolist()


def test_elapsed_seconds_are_no_spreadsheet_dates(read_text):
    assert read_text(table(range(40_000, 40_020), "Time (s)")).time is None


def test_an_outage_does_not_swap_day_and_month(read_text):
    times = pd.date_range("2024-03-01", periods=48, freq="h").append(
        pd.date_range("2024-12-01", periods=48, freq="h")
    )
    with pytest.raises(InputError, match="could be"):
        read_text(table(times.strftime("%d/%m/%Y %H:%M")))


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%m/%d/%Y %H:%M"])
@pytest.mark.parametrize("stray", ["1970-01-01", "2204-03-05"])
def test_a_stray_time_spoils_nothing(read_text, spelling, stray):
    times = pd.date_range("2024-03-04", periods=60, freq="h")
    series = read_text(table(times.insert(30, pd.Timestamp(stray)).strftime(spelling)))
    assert (series.time.tolist(), series.input_length) == (times.tolist(), 61)
    assert series.values[series.row_of_input, 0].tolist() == [i * i for i in series.input_rows]
    assert f"far from all others (data row 31, {stray}" in series.notes[-1]


def test_a_long_pause_and_an_old_series_are_no_strays():
    days = [*pd.date_range("2010", periods=20), *pd.date_range("2024", periods=600)]
    assert len(read({"time": days[:60], "x": np.ones(60)})) == 60
    found = read({"host": ["old"] * 20 + ["new"] * 600, "time": days, "x": np.ones(620)})
    assert [len(series) for series in found.values()] == [20, 600]
