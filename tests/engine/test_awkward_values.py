"""Values that real loggers write, and that must not hide or invent an incident."""

import numpy as np
import pandas as pd
import pytest

import offbeat

TIMES = pd.date_range("2025-01-01", periods=600, freq="h")
seeds = pytest.mark.parametrize("seed", range(3))


def daily(seed):
    return 50 + 10 * np.sin(np.arange(600) * np.pi / 12) + np.random.default_rng(seed).normal(size=600)


def found(**columns):
    incidents = offbeat.detect(pd.DataFrame({"time": TIMES, **columns})).incidents
    return [(incident.start_row, incident.end_row, incident.channels[0]) for incident in incidents]


@seeds
@pytest.mark.parametrize("overload", [9.9e37, -9999])
def test_an_overload_value_hides_no_other_spike(seed, overload):
    x = daily(seed)
    x[100], x[400] = overload, x[400] + 30
    assert found(value=x) == [(100, 100, "value"), (400, 400, "value")]


@pytest.mark.filterwarnings("error")
def test_huge_values_do_not_overflow():
    x = daily(0)
    x[400] += 30
    assert found(value=1e298 * x) == [(400, 400, "value")]


@seeds
def test_a_flag_that_is_raised_once_is_named(seed):
    error = np.zeros(600)
    error[300:310] = 1
    assert found(value=daily(seed), error=error) == [(300, 309, "error")]


@seeds
def test_a_counter_beside_its_own_rate_is_no_broken_relation(seed):
    rate = np.random.default_rng(seed).poisson(50, 600)
    assert found(total=rate.cumsum(), rate=rate) == []


def test_rows_merged_into_too_few_times_name_the_cause():
    with pytest.raises(offbeat.InputError, match="200 rows have only 9 different times"):
        offbeat.detect(pd.DataFrame({"time": TIMES.normalize(), "value": daily(0)})[:200])


def test_the_headline_counts_an_unchecked_channel_as_a_channel():
    sparse = np.full(600, np.nan)
    sparse[::100] = np.arange(6.5, 0, -1)[:6]
    result = offbeat.detect(pd.DataFrame({"time": TIMES, "value": daily(0), "sparse": sparse}))
    assert "1 channel could not be checked" in result.to_html()
