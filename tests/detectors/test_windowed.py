import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.core.errors import InputError
from offbeat.detectors.windowed import WindowDetector


class Given(WindowDetector):
    def __init__(self, rule, window=4, stride=1):
        self.rule, self.window, self.stride = rule, window, stride

    def _fit(self, history):
        self.window_, self.stride_ = self.window, self.stride

    def score_windows(self, windows):
        return self.rule(windows)


@given(st.integers(2, 60), st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_a_row_gets_the_mean_of_the_windows_that_hold_it(rows, window, stride, by_row):
    x, window = np.random.default_rng(rows).normal(size=(rows, 2)), min(window, rows)
    stride = min(stride, window)

    def rule(windows):
        return windows[:, :, 0].cumsum(1) if by_row else windows.sum((1, 2))

    said = [[] for _ in x]
    for start in {*range(0, rows - window + 1, stride), rows - window}:
        for row, score in enumerate(np.broadcast_to(rule(x[None, start : start + window])[0], window), start):
            said[row].append(score)
    np.testing.assert_allclose(Given(rule, window, stride).scan(x), [np.mean(scores) for scores in said])


@pytest.mark.parametrize(
    ("detector", "words"),
    [
        (Given(lambda windows: windows.sum()), "give one each"),
        (Given(lambda windows: np.full(len(windows), np.nan)), "finite"),
        (Given(len, stride=5), "stride"),
    ],
)
def test_a_faulty_subclass_is_told_so(detector, words):
    with pytest.raises(InputError, match=words):
        detector.scan(np.arange(20))
