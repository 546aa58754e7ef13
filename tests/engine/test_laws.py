"""The laws that every verdict obeys, on made-up series of many kinds and on real ones."""

import numpy as np
import pandas as pd
import pytest

import offbeat
from tests.engine.cases import DAY, base, business, scattered, table, wander, watched, weeks

KINDS = {
    "daily": lambda rng: table(base(rng)),
    "noise": lambda rng: table(100 + rng.normal(size=1500), step="h"),
    "weekends": lambda rng: table(weeks(rng)[0][: 22 * DAY]),
    "business": lambda rng: table(business(rng, 730), step="D"),
    "counts": lambda rng: table(rng.poisson(200 + 100 * np.sin(np.arange(1500) * np.pi / 12)), step="h"),
    "slow": lambda rng: table(200 + wander(rng, 5)),
    "growth": lambda rng: table(base(rng) + np.arange(14 * DAY) / 100),
}
REAL = "taxi_half_hourly", "births_daily", "flights_daily", "power_aep_daily"


def drawn(**choices):
    """Three series of each kind. Hypothesis would draw others whenever other modules had been imported."""
    rng = np.random.default_rng(0)
    examples = [
        (kind, int(rng.integers(2**32)), *(own[rng.integers(len(own))] for own in choices.values()))
        for kind in 3 * list(KINDS)
    ]
    return pytest.mark.parametrize(("kind", "seed", *choices), examples)


def made(kind, seed):
    """A healthy frame, a generator, and the size of a plain fault in it."""
    frame = KINDS[kind](rng := np.random.default_rng(seed))
    return frame, rng, plain_size(frame)


def plain_size(frame):
    return 1.5 * np.ptp(frame["a"].quantile([0.005, 0.995])) + 15 * frame["a"].diff().abs().median()


def added(frame, rows, size):
    x = frame["a"].to_numpy().copy()
    x[rows] += size
    return frame.assign(a=x)


def severity_at(incidents, row):
    return max((one.severity for one in incidents if one.start_row <= row <= one.end_row), default=0)


def found_at(frame, row, **options):
    return severity_at(offbeat.detect(frame, **options).incidents, row)


def real(shared, name):
    frame = pd.read_csv(shared / f"data/field/calendar/{name}.csv.gz", parse_dates=["time"])
    return pd.DataFrame({"time": frame["time"], "a": frame["value"].astype(float)})


def check_growing_faults(frame, row, size):
    faults = [(1, 1), (1, 3), (3, 1), (3, 1e4), (20, 1), (len(frame) // 8, 1), (len(frame), 2)]
    assert all(found_at(added(frame, slice(row, row + rows), times * size), row) for rows, times in faults)


@drawn(sign=[-1, 1])
def test_a_larger_or_longer_fault_is_never_lost(kind, seed, sign):
    frame, rng, size = made(kind, seed)
    check_growing_faults(frame, int(rng.integers(len(frame) // 3, len(frame) - 50)), sign * size)


def check_crowding(frame, rng, size, times, share):
    row, *others = rng.permutation(scattered(rng, 1 + int(share * len(frame)), 20, len(frame) - 20, 15))
    crowded = added(added(frame, others, times * size * rng.uniform(0.8, 1.2, len(others))), row, size)
    assert found_at(crowded, row) and found_at(crowded[: max(row + 1, len(frame) // 2)], row)


@drawn(times=[0.1, 1, 30, 1e6], share=[0.002, 0.01, 0.02])
def test_other_departures_and_more_data_never_hide_a_plain_fault(kind, seed, times, share):
    check_crowding(*made(kind, seed), times, share)


def test_mild_spikes_do_not_hide_a_plain_one_in_the_last_row():
    check_crowding(*made("weekends", 6184), times=0.1, share=0.01)


def check_units_and_sensitivities(frame, unit):
    def told(data, sensitivity="normal"):
        found = offbeat.detect(data, sensitivity=sensitivity).incidents
        return {(one.start_row, one.end_row, one.kind): one.severity for one in found}

    low, normal, high = (told(frame, level) for level in ("low", "normal", "high"))
    assert told(frame.assign(a=frame["a"] * unit)) == pytest.approx(normal, rel=0.1)  # ties round anew
    assert low.keys() <= normal.keys() <= high.keys() and normal
    assert [high[key] / normal[key] for key in normal] == pytest.approx([4 / 3] * len(normal), rel=0.01)
    assert [normal[key] / low[key] for key in low] == pytest.approx([1.5] * len(low), rel=0.01)


@drawn(unit=[1e-9, 1e-3, 7.3, 1e9])
def test_units_change_nothing_and_sensitivities_nest(kind, seed, unit):
    frame, rng, size = made(kind, seed)
    rows = scattered(rng, 6, 20, len(frame), 40)
    check_units_and_sensitivities(added(frame, rows, size * np.geomspace(0.05, 2, 6)), unit)


def check_agreement(frame, row, size, rows):
    faulty, cut = added(frame, slice(row, row + rows), size), len(frame) // 2
    severities = [
        found_at(faulty, row, normal_until=cut),
        found_at(faulty[cut:], row - cut, model=offbeat.fit(faulty[:cut])),
        severity_at(watched(faulty[:cut], faulty[cut:]), row - cut),
    ]
    assert 0 < max(severities) <= 1.3 * min(severities)


@drawn(times=[-1, 1, 5], rows=[1, 4, 20])
def test_a_normal_part_a_model_and_a_monitor_agree(kind, seed, times, rows):
    frame, rng, size = made(kind, seed)
    check_agreement(frame, int(rng.integers(len(frame) // 2, len(frame) - 30)), times * size, rows)


@drawn(count=range(3, 8), rows=[1, 5])
def test_a_fault_that_repeats_stays_a_fault(kind, seed, count, rows):
    frame, rng, size = made(kind, seed)
    starts = scattered(rng, count, (cut := len(frame) // 2), len(frame) - 10, 25)
    faulty = added(frame, (starts[:, None] + np.arange(rows)).ravel(), 1.25 * size)
    past, live = offbeat.detect(faulty).incidents, watched(faulty[:cut], faulty[cut:])
    assert all(severity_at(past, row) and severity_at(live, row - cut) for row in starts)


@drawn(share=[0.05, 0.1, 0.2, 0.3, 0.4])
def test_a_return_to_the_earlier_normal_is_no_incident(kind, seed, share):
    frame, _, size = made(kind, seed)
    cut, start = int(0.4 * len(frame)), int(0.45 * len(frame))
    faulty = added(frame, slice(start, stop := start + int(share * len(frame))), size)
    for found, first in (offbeat.detect(faulty).incidents, 0), (watched(faulty[:cut], faulty[cut:]), cut):
        assert severity_at(found, start - first)
        assert not [one for one in found if stop - 5 <= one.start_row + first <= stop + 12]


@drawn(share=[0.003, 0.009, 0.06, 0.15])
def test_what_is_large_is_reported_or_else_named(kind, seed, share):
    frame, rng, size = made(kind, seed)
    rows = rng.choice(len(frame), int(share * len(frame)), replace=False)
    result = offbeat.detect(added(frame, rows, 10 * size * rng.uniform(1, 3, len(rows))))
    missed = [row for row in rows if not severity_at(result.incidents, row)]
    assert not missed or (share > 0.01 and any("times; the largest was" in note for note in result.notes))


@drawn(is_together=[False, True])
def test_a_change_too_small_to_matter_never_outranks_a_large_one(kind, seed, is_together):
    frame, rng, size = made(kind, seed)
    row, other = scattered(rng, 2, 100, len(frame) - 50, 200)
    memory = 8e9 + rng.normal(size=len(frame))
    memory[(row if is_together else other) + np.arange(10)] *= 1.00002
    worst = offbeat.detect(added(frame, slice(row, row + 10), size).assign(memory=memory)).ranked[0]
    assert worst.channels[0] == "a"


@pytest.mark.parametrize("name", REAL)
def test_the_laws_on_real_series(shared, name):
    frame, rng = real(shared, name), np.random.default_rng(0)
    row, size = int(0.62 * len(frame)), plain_size(frame)
    check_growing_faults(frame, row, size)
    for times in 0.1, 30:
        check_crowding(frame, rng, size, times, 0.015)
    check_units_and_sensitivities(added(frame, row, size), 1e-3)
    check_agreement(frame, row, size, 3)
