"""Rows that do not belong together are never averaged or chained, and none is lost."""

import numpy as np
import pandas as pd
import pytest

from offbeat.core.errors import InputError
from offbeat.io import read

ROWS = 100
RANDOM = np.random.default_rng(0)
TIMES = pd.date_range("2024-01-30", periods=ROWS, freq="h")
LOW, HIGH = RANDOM.normal(20, 1, ROWS).round(2), RANDOM.normal(900, 5, ROWS).round(2)
UNEVEN = TIMES + pd.to_timedelta(RANDOM.integers(0, 600, ROWS), "s")
ALTERNATING = np.column_stack([LOW, HIGH]).ravel()


def text(columns):
    return pd.DataFrame(columns).to_csv(index=False)


def assert_is_split(found):
    assert {name: one.values[:, 0].tolist() for name, one in found.items()} == {"a": [*LOW], "b": [*HIGH]}


@pytest.mark.parametrize("times", [TIMES, TIMES.strftime("%d.%m.%Y %H:%M"), TIMES.as_unit("s").asi8])
def test_calendar_columns_beside_a_full_time(read_text, times):
    parts = {"year": TIMES.year, "month": TIMES.month, "day_of_week": TIMES.day_of_week, "hour": TIMES.hour}
    series = read_text(text({"timestamp": times, **parts, "x": LOW}))
    np.testing.assert_array_equal(series.time, TIMES)
    assert series.channels == ["x"]


def test_calendar_columns_beside_the_date_of_export():
    series = read({"exported": ["2024-05-01"] * 3, "year": [2020] * 3, "month": [1, 2, 3], "x": LOW[:3]})
    assert series.time.astype("M8[M]").astype(str).tolist() == ["2020-01", "2020-02", "2020-03"]


@pytest.mark.parametrize("name", ["room", "entity_id"])
def test_series_logged_at_different_instants(name):
    times = np.column_stack([TIMES, TIMES + pd.Timedelta("3s")]).ravel()
    assert_is_split(read({"time": times, name: ["a", "b"] * ROWS, "x": ALTERNATING}))


@pytest.mark.parametrize("states", [RANDOM.choice(["x", "y"], ROWS), np.where(LOW > 20, "warm", "cold")])
def test_a_state_beside_one_uneven_series_is_no_id(states):
    assert len(read({"time": UNEVEN, "state": states, "x": LOW})) == ROWS


def test_a_long_table_with_elapsed_time():
    assert_is_split(
        read({"time": np.arange(ROWS).repeat(2) / 10, "run": ["a", "b"] * ROWS, "x": ALTERNATING})
    )


def test_an_index_of_two_levels_without_times():
    assert_is_split(read(pd.concat({"a": pd.Series(LOW), "b": pd.Series(HIGH)})))


def test_elapsed_time_newest_first():
    assert read({"Time (s)": np.arange(ROWS)[::-1] / 10, "x": LOW[::-1]}).values[:, 0].tolist() == [*LOW]


def test_elapsed_time_that_starts_again_is_not_merged():
    series = read({"millis": np.tile(np.arange(ROWS), 2), "x": np.concatenate([LOW, HIGH])})
    assert series.values.ravel().tolist() == [*LOW, *HIGH]


def test_an_index_of_durations_orders_the_rows():
    shuffled = pd.Series(LOW, TIMES - TIMES[0]).sample(frac=1, random_state=0)
    assert read(shuffled).values[:, 0].tolist() == [*LOW]


def test_a_dict_of_pandas_series_is_matched_by_index():
    series = read({"low": pd.Series(LOW, TIMES), "high": pd.Series(HIGH, TIMES)[::-1]})
    np.testing.assert_array_equal(series.values, np.column_stack([LOW, HIGH]))
    np.testing.assert_array_equal(series.time, TIMES)


@pytest.mark.parametrize("columns", [["time", "a", "b"], ["a", "b"]])
def test_files_joined_end_to_end(read_text, columns):
    frame = pd.DataFrame({"time": TIMES, "a": LOW, "b": HIGH})[columns]
    series = read_text(text(frame[:50]) + text(frame[50:]))
    assert series.input_length == ROWS
    np.testing.assert_array_equal(series.values, frame[["a", "b"]])
    with pytest.raises(InputError, match="Another table starts at data row 51, with 'b' in place of 'a'"):
        read_text(text(frame[:50]) + text(frame[50:].rename(columns={"a": "b", "b": "a"})))


def test_a_time_column_for_each_tag():
    pairs = {"Pump Time": TIMES, "Pump Value": LOW, "Fan Time": TIMES, "Fan Value": HIGH}
    assert read(pairs).channels == ["Pump Value", "Fan Value"]
    pairs["Fan Time"] = UNEVEN
    with pytest.raises(InputError, match="--time 'Pump Time' --columns 'Pump Value'"):
        read(pairs)
    np.testing.assert_array_equal(read(pairs, time="Fan Time", columns="Fan Value").time, UNEVEN)
    assert len(read({"start time": TIMES, "a": LOW, "end time": UNEVEN, "b": HIGH})) == ROWS


@pytest.mark.parametrize("lost", ["", "1706572800", "Invalid date"])
def test_last_rows_without_times_are_not_a_footer(read_text, lost):
    series = read_text(text({"time": [*TIMES[:90], *[lost] * 10], "x": LOW}))
    assert (len(series), series.input_length) == (90, ROWS)
