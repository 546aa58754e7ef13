from zoneinfo import ZoneInfo

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offbeat.report import thinning
from offbeat.report.lines import Lines, Shared
from tests.report.made_up import checked, with_pause


@given(st.integers(1, 3000), st.integers(4, 200), st.integers(0, 99))
def test_extremes_keep_both_ends_and_the_range_of_every_neighbourhood(rows, points, seed):
    values = np.random.default_rng(seed).standard_cauchy(rows)
    kept = thinning.extremes(values, points)
    assert len(kept) <= points
    assert (kept[0], kept[-1]) == (0, rows - 1)
    for row in range(0, rows, 7):
        nearby = values[kept[np.abs(kept - row) <= 4 * rows / points + 1]]
        assert nearby.min() <= values[row] <= nearby.max()


def line(one, points=5000):
    return Lines(one, points, 100).channel(0, [], judged=True)


def test_bridged_values_are_not_drawn_and_each_blank_breaks_the_line():
    one = checked(timed=False)
    one.series.missing[[0, 1, 5, *range(400, 500)], 0] = True
    drawn = line(one)
    assert drawn.x[~np.isnan(drawn.y)].tolist() == np.flatnonzero(~one.series.missing[:, 0]).tolist()
    assert drawn.blanks.tolist() == [[0, 2], [4, 6], [399, 500]]
    assert drawn.x[np.isnan(drawn.y)].tolist() == [0, 4, 399]


def test_a_slow_channel_is_blank_only_where_it_breaks_its_own_habit():
    one = checked(5000, timed=False)
    one.series.missing[:, 0] = np.arange(5000) % 10 != 0
    one.series.missing[1001:1200, 0] = True
    assert line(one, 100).blanks.tolist() == [[1000, 1200]]


def test_a_pause_is_a_blank_but_a_change_of_the_clocks_is_not():
    (blank,) = line(with_pause(checked(spikes=()), 700, 30)).blanks
    assert np.diff(blank) == 31 * 60_000
    assert len(line(checked(20_000, zone=ZoneInfo("America/New_York"))).blanks) == 0


def test_a_value_that_is_wrong_only_for_its_time_survives_thinning():
    one = checked(100_000, spikes=(), timed=False)
    one.expected[61_234, 0] = 80
    drawn = line(one, 200)
    assert len(drawn.x) <= 200
    assert drawn.baseline[0, drawn.x == 61_234] == 80


def test_every_line_holds_a_short_incident_whole_and_the_extremes_of_a_long_one():
    one = checked(100_000, spikes=(), timed=False)
    one.series.values[[50_000, 50_900], 1] = 70, 90
    drawn = Lines(one, 24, 24, Shared([(1000, 1100), (49_900, 50_100)], 100, 5)).channel(1, [], judged=True)
    assert {*range(995, 1105), 50_000} <= set(drawn.x)
    assert len(drawn.x) <= 24 + 110 + 100


def test_the_sparkline_keeps_a_spike_marks_its_column_and_is_blank_without_data():
    one = checked(10_000, spikes=(7350,))
    one.series.missing[2000:2200] = True
    heights, flagged = thinning.sparkline(one, 100)
    assert np.flatnonzero(heights > 0.5).tolist() == np.flatnonzero(flagged).tolist() == [73]
    assert np.flatnonzero(np.isnan(heights)).tolist() == [20, 21]
