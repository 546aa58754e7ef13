from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.report import axis, channel_map
from offbeat.report.channel_map import KEY, NO_DATA, SOME_MISSING, USUAL
from tests.report.made_up import checked, wide, with_pause


def words(codes):
    return [KEY[code][0] for code in codes]


@given(st.integers(30, 400), st.integers(1, 500), st.integers(0, 99))
def test_each_cell_has_the_strongest_code_among_its_rows(rows, cells, seed):
    random, one = np.random.default_rng(seed), wide(2, rows, spikes=(), timed=False)
    one.series.values[:] += random.standard_cauchy((rows, 2))
    one.series.missing[:] = random.random((rows, 2)) < [0.1, 0.8]
    drawn = channel_map.build(one, [], cells, [(5, 25)], 10)
    assert (drawn.edges[0], drawn.edges[-1]) == (-0.5, rows - 0.5)
    for column, codes in enumerate(drawn.codes):
        by_row = channel_map.row_codes(one, column, np.ones(rows, bool), judged=True)
        for code, left, right in zip(codes, drawn.edges[:-1], drawn.edges[1:], strict=True):
            inside = set(by_row[int(left + 0.5) : int(right + 0.5)])
            assert code == (SOME_MISSING if inside == {USUAL, NO_DATA} else max(inside))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_departures_are_in_the_channels_own_units(scale, offset):
    one = checked(spikes=(), timed=False)
    one.series.values[[100, 200, 300], 0] = 55, 42, 80
    one = replace(one, series=replace(one.series, values=one.series.values * scale + offset))
    one.expected[:] = 50 * scale + offset
    assert words(channel_map.build(one, [], 2000).codes[0, [99, 100, 200, 300]]) == [
        "as expected",
        "4 or more typical units above",
        "6 or more typical units below",
        "20 or more typical units above",
    ]


def test_neither_a_long_incident_nor_an_overload_value_hides_a_departure():
    one = replace(checked(spikes=()), spans=[(1000, 1800)])
    one.series.values[1000:1800, 0] += 15
    one.series.values[10, 0] = 9.9e37
    codes = channel_map.build(one, [], 2000).codes[0]
    assert set(words(codes[1000:1800])) == {"10 or more typical units above"}


def test_habitual_bursts_are_typical_and_a_larger_one_is_not():
    one = checked(20_000, spikes=())
    one.series.values[::150, 0] += 30
    one.series.values[10_001, 0] += 300
    assert np.flatnonzero(channel_map.build(one, [], 100).codes[0]).tolist() == [50]


def test_a_constant_channel_is_calm_but_for_its_one_blip():
    one = checked(100_000, spikes=())
    one.series.values[:] = 50
    one.series.values[50_001, 1] = 51
    assert np.argwhere(channel_map.build(one, [], 100).codes).tolist() == [[1, 50]]


def test_a_pause_and_an_unchecked_channel_have_no_data():
    one = with_pause(checked(spikes=()), 1000, 500)
    drawn, x = channel_map.build(one, ["memory"], 50), axis.coordinates(one.series)
    (cell,) = np.flatnonzero(drawn.codes[0] == NO_DATA)
    assert drawn.edges[[cell, cell + 1]].tolist() == [x[999] + 30_000, x[1000] - 30_000]
    assert (drawn.codes[1] == NO_DATA).all()


def test_cells_stay_in_order_when_the_clocks_go_back():
    one = checked(spikes=(), zone=ZoneInfo("Europe/Berlin"))
    time = one.series.time + (np.datetime64("2025-10-25T12:00") - one.series.time[0])
    drawn = channel_map.build(replace(one, series=replace(one.series, time=time)), [], 4000)
    assert (np.diff(drawn.edges) > 0).all()
    assert NO_DATA not in drawn.codes
