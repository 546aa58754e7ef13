"""The verdict's made-up cases, each as a history and the rows that follow it."""

from unittest.mock import ANY

import numpy as np
import pandas as pd

from tests.incidents.cases import CASES, DAY, ROWS, base, sine, table, wander, weeks

BEFORE = "2024-12-23"
SCENARIOS = {}


def scenario(make):
    SCENARIOS[make.__name__] = make
    return make


def halves(frame, share=0.5):
    cut = int(share * len(frame))
    return frame[:cut], frame[cut:].reset_index(drop=True)


def healthy(name, share=0.5):
    return lambda rng: (*halves(CASES[name](rng)[0], share), [])


def after(history, name):
    """The case, after two clean weeks."""
    return lambda rng: (table(history(rng), BEFORE), *CASES[name](rng))


def nightly(rng):
    return base(rng) + 30 * (np.arange(ROWS) % DAY == 24)


def five(rng):
    return np.column_stack([base(rng) for _ in range(5)])


def related(rng):
    return wander(rng, memory=5)[:, None] * [1, 2, -1, 3] + 0.1 * rng.normal(size=(ROWS, 4))


def with_switch(rng):
    return np.column_stack([base(rng), np.repeat(np.arange(200) % 2, rng.integers(30, 90, 200))[:ROWS]])


HEALTHY = [
    *("daily", "noise", "heavy_tails", "skewed", "sparse_counts", "constant", "random_walk"),
    *("noiseless_sine", "growth", "quiet_weekends", "two_weekends", "nightly_spike", "one_day"),
    *("a_few_hundred_rows", "many_channels", "irregular_feed"),
]
SCENARIOS |= {name: healthy(name) for name in HEALTHY}
SCENARIOS |= {
    "clock_change": healthy("clock_change", 0.3),
    "weekends_from_a_fortnight": healthy("quiet_weekends", 1 / 3),
}
AFTER_B = [
    *("two_spikes", "huge_then_small", "at_both_ends", "same_fault_thrice", "last_rows_high"),
    *("last_rows_climb", "four_equal_gaps", "lasting_step", "two_high_days"),
    *("stuck", "rows_missing", "rows_blank"),
]
SCENARIOS |= {name: after(base, name) for name in AFTER_B}
SCENARIOS |= {name: after(nightly, name) for name in ("nightly_spike_late_once", "nightly_spike_missing")}
SCENARIOS["third_shifted"] = after(five, "third_shifted")
SCENARIOS |= {
    "broken_relation": after(related, "broken_relation"),
    "new_state": after(with_switch, "new_state"),
    "drop_with_an_overshoot": after(lambda rng: 40 + rng.normal(size=ROWS), "drop_with_an_overshoot"),
    "tuesday_like_sunday": after(lambda rng: weeks(rng)[0][:ROWS], "tuesday_like_sunday"),
}


@scenario
def growth_starts(rng):
    history, rows, [(start, *_)] = after(base, "growth_starts")(rng)
    return history, rows, [(start, start + DAY, ANY, "a", 3 * DAY)]


@scenario
def third_held_at_its_mean(rng):
    history, rows, [(*found, _)] = after(five, "third_held_at_its_mean")(rng)
    return history, rows, [(*found, DAY / 2)]


@scenario
def counter(rng):
    total = np.cumsum(base(rng, 2 * ROWS))
    total[ROWS + 999 :] -= total[ROWS + 998]
    return *halves(table(total)), []


@scenario
def nightly_job_on_a_flat_channel(rng):
    return *halves(table(rng.normal(size=2 * ROWS) + 30 * (np.arange(2 * ROWS) % DAY == 24))), []


@scenario
def people_across_a_clock_change(rng):
    time = pd.date_range(
        str(rng.choice(["2025-03-10", "2025-10-06"])), periods=2 * ROWS, freq="5min", tz="Europe/Berlin"
    )
    at_work = (time.hour >= 9) & (time.hour < 17)
    written = time if rng.random() < 0.5 else time.tz_localize(None)
    return *halves(table(20 + 30 * at_work + rng.normal(size=len(time))).assign(time=written)), []


@scenario
def smooth_and_different_every_day(rng):
    weather = np.convolve(rng.normal(size=2 * ROWS + 999), np.hanning(1000), "valid") / 20
    return *halves(
        table(15 + weather + (1 + weather / 5) * sine(2 * ROWS) / 2 + 0.01 * rng.normal(size=2 * ROWS))
    ), []


@scenario
def weekends_from_any_hour(rng):
    first, rows = int(rng.integers(7 * DAY)), int(rng.integers(8 * DAY, 20 * DAY))
    frame = table(weeks(rng)[0])[first:]
    return frame[:rows], frame[rows:].reset_index(drop=True), []


@scenario
def months_with_one_odd_july(rng):
    x = 100 + 30 * np.sin(np.arange(360) * np.pi / 6) + rng.normal(size=360)
    x[342] -= 20
    return *halves(table(x, "1990-01-01", "MS"), 0.25), [(252, 252, "dip", "a")]


@scenario
def days_with_quiet_weekends(rng):
    return *halves(table(100 - 40 * (np.arange(400) % 7 > 4) + rng.normal(size=400), step="D"), 0.2), []


@scenario
def a_job_that_wanders_and_once_runs_wild(rng):
    x, starts = base(rng), np.arange(14) * DAY + rng.integers(30, 45, 14)
    x[starts] += rng.uniform(25, 35, 14)
    x[starts[10]] += 100
    return *halves(table(x), 5 / 14), [(starts[10] - 5 * DAY, starts[10] - 5 * DAY, "spike", "a")]


@scenario
def a_month_later(rng):
    x = table(wander(rng, 20).tolist() + wander(rng, 20).tolist() * 3 + 3 * base(rng, 4 * ROWS) - 150)
    return x[:ROWS], x[3 * ROWS + int(rng.integers(DAY)) :].reset_index(drop=True), []


@scenario
def no_times_and_another_phase(rng):
    return pd.DataFrame({"a": base(rng)}), pd.DataFrame({"a": base(rng)[rng.integers(DAY) :]}), []


@scenario
def step_and_its_late_return(rng):
    x = base(rng)
    x[500:2500] += 9
    return table(base(rng), BEFORE), table(x), [(500, 511, "level_shift", "a")]


@scenario
def spike_after_a_new_normal(rng):
    x = base(rng)
    x[500:] += 20
    x[2500] += 12
    return table(base(rng), BEFORE), table(x), [(500, 511, "level_shift", "a"), (2500, 2500, "spike", "a")]


@scenario
def down_for_a_week_and_again(rng):
    x = base(rng)
    for down in slice(300, 2400), slice(3300, 3400):
        x[down] = rng.random(down.stop - down.start)
    return (
        table(base(rng), BEFORE),
        table(x),
        [(300, 2399, "level_shift", "a"), (3300, 3399, "level_shift", "a")],
    )


@scenario
def faults_in_the_history(rng):
    history = base(rng)
    history[[700, 2100]] += 100
    history[3000:3100] -= 30
    return table(history, BEFORE), *CASES["two_spikes"](rng)


@scenario
def another_shape(rng):
    x, row = (
        np.sin(np.arange(12_000) / 7 + 0.02 * rng.normal(size=12_000).cumsum()),
        int(rng.integers(7000, 11_000)),
    )
    x[row : row + 90] = np.clip(x[row : row + 90], -0.5, 0.5)
    history, rows = halves(pd.DataFrame({"a": x + 0.05 * rng.normal(size=len(x))}))
    return history, rows, [(row - 6000, row - 5910, ANY, "a", 100)]
