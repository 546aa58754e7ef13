import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offbeat.report import thinning


@given(st.integers(1, 3000), st.integers(4, 200), st.integers(0, 99))
def test_extremes_keep_both_ends_and_the_range_of_every_neighbourhood(rows, points, seed):
    values = np.random.default_rng(seed).standard_cauchy(rows)
    kept = thinning.extremes(values, points)
    assert len(kept) <= points
    assert (kept[0], kept[-1]) == (0, rows - 1)
    for row in range(0, rows, 7):
        nearby = values[kept[np.abs(kept - row) <= 4 * rows / points + 1]]
        assert nearby.min() <= values[row] <= nearby.max()


def test_bridged_values_are_not_drawn_and_a_long_pause_breaks_the_line():
    x, missing = np.arange(1000.0), np.zeros(1000, bool)
    missing[[5, *range(400, 500)]] = True
    drawn_x, drawn_y = thinning.line(x, x, missing, 2000, [], 100)
    assert not np.isin(x[missing], drawn_x).any()
    (hole,) = np.flatnonzero(np.isnan(drawn_y))
    assert (drawn_y[hole - 1], drawn_y[hole + 1]) == (399, 500)


def test_a_lone_point_between_two_pauses_stays_joined():
    x = np.r_[0:100, 500, 900:1000].astype(float)
    _, y = thinning.line(x, x, None, 2000, [], 100)
    assert y[np.flatnonzero(y == 500)[0] + 1] == 900


def test_the_sparkline_keeps_a_spike_and_marks_its_column():
    scores = np.zeros(10_000)
    scores[7350] = 3
    heights, flagged = thinning.sparkline(scores, [(7350, 7351)], 100)
    assert np.flatnonzero(heights).tolist() == np.flatnonzero(flagged).tolist() == [73]
