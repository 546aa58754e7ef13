"""Made-up series and the incidents that each should give, looking back and live.

An incident is (first row, last row, kind, channel[, slack]). A kind of None is any, and MAYBE may be absent.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import offbeat

DAY = 288
ROWS = 14 * DAY
MAYBE = "maybe"
CASES = {}


class Case(NamedTuple):
    make: Callable
    history: Callable | float | None
    """For a monitor: what makes clean rows before the series, or the share of its own that is history."""

    def __call__(self, rng):
        return self.make(rng)

    def live(self, rng):
        """A history, the rows that follow it, and their incidents."""
        frame, wanted = self.make(rng)
        if callable(self.history):
            values, step = self.history(rng), frame["time"].diff().median()
            return table(values, frame["time"].iloc[0] - len(values) * step, step), frame, wanted
        cut = int(self.history * len(frame))
        later = [(first - cut, last - cut, *rest) for first, last, *rest in wanted if first >= cut]
        return frame[:cut], frame[cut:].reset_index(drop=True), later


def case(history):
    def register(make):
        CASES[make.__name__] = Case(make, history)
        return make

    return register


def watched(history, rows, **options):
    """A monitor's incidents, each as it was last told."""
    monitor = offbeat.fit(history).monitor(**options)
    latest = {event.id: event for event in monitor.update(rows) + monitor.finish() + monitor.open}
    return sorted(latest.values(), key=lambda event: event.start_row)


def table(values, start="2025-01-06", step="5min"):
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    frame = pd.DataFrame(values, columns=list("abcdefgh")[: values.shape[1]])
    return frame.assign(time=pd.date_range(start, periods=len(values), freq=step))


def sine(rows=ROWS):
    return 10 * np.sin(2 * np.pi * np.arange(rows) / DAY)


def base(rng, rows=ROWS):
    return 50 + sine(rows) + rng.normal(size=rows)


def weeks(rng):
    rows = np.arange(42 * DAY)
    busy = 30 * np.sin(np.pi * rows / DAY) ** 2
    return 20 + busy * np.where(rows // DAY % 7 >= 5, 0.3, 1) + rng.normal(size=len(rows)), busy


def somewhere(rng):
    return int(rng.integers(3 * DAY, 9 * DAY))


def wander(rng, memory=200):
    return np.convolve(rng.normal(size=ROWS + 999), np.exp(-np.arange(1000) / memory), "valid")


def nightly(rng):
    return base(rng) + 30 * (np.arange(ROWS) % DAY == 24)


def five(rng):
    return np.column_stack([base(rng) for _ in range(5)])


def related(rng):
    return wander(rng, memory=5)[:, None] * [1, 2, -1, 3] + 0.1 * rng.normal(size=(ROWS, 4))


def with_switch(rng):
    return np.column_stack([base(rng), np.repeat(np.arange(200) % 2, rng.integers(30, 90, 200))[:ROWS]])


def noise(rng):
    return rng.normal(size=ROWS)


def business(rng, days=364):
    """Daily, from a Monday."""
    return np.where(np.arange(days) % 7 < 5, 1000, 600) * (1 + 0.03 * rng.normal(size=days))


def scattered(rng, count, first, stop, apart):
    """Rows at odd times, at least `apart` from each other."""
    return first + np.sort(rng.integers(stop - first - count * apart, size=count)) + apart * np.arange(count)


def spikes(rows, kind="spike", length=1):
    return [(row, row + length - 1, kind, "a") for row in rows]


def slow_arc(rng):
    """Hourly for a year, so that its yearly season can only be followed as a trend that bends."""
    hours = np.arange(8760)
    days = np.sin(2 * np.pi * hours / 24) * (4 + 4 * np.sin(np.pi * hours / 8760) ** 2)
    return 40 + 25 * np.sin(np.pi * (hours / 8760) ** 1.3) ** 2 + days + rng.normal(0, 0.1, 8760)


HEALTHY = {
    "daily": lambda rng: (table(base(rng)), []),
    "noise": lambda rng: (table(rng.normal(size=ROWS)), []),
    "heavy_tails": lambda rng: (table(rng.standard_t(3, size=ROWS)), []),
    "skewed": lambda rng: (table(rng.lognormal(size=ROWS)), []),
    "sparse_counts": lambda rng: (table(rng.poisson(rng.choice([0.003, 0.05, 0.5]), size=ROWS)), []),
    "constant": lambda rng: (table(np.full(ROWS, rng.normal())), []),
    "random_walk": lambda rng: (table(rng.normal(size=ROWS).cumsum()), []),
    "noiseless_sine": lambda rng: (table(np.sin(np.arange(ROWS) / rng.uniform(3, 60))), []),
    "growth": lambda rng: (table(base(rng) + np.arange(ROWS) * rng.uniform(0.002, 0.03)), []),
    "a_year_of_warming_and_cooling": lambda rng: (table(slow_arc(rng), step="1h"), []),
    "quiet_weekends": lambda rng: (table(weeks(rng)[0]), []),
    "two_weekends": lambda rng: (table(weeks(rng)[0][2 * DAY : 16 * DAY]), []),
    "nightly_spike": lambda rng: (table(base(rng) + 30 * (np.arange(ROWS) % DAY == 24)), []),
    "one_day": lambda rng: (table(base(rng, DAY)), []),
    "short": lambda rng: (table(rng.normal(size=60)), []),
    "a_few_hundred_rows": lambda rng: (table(rng.normal(size=rng.integers(100, 600))), []),
    "many_channels": lambda rng: (table(np.column_stack([base(rng) for _ in range(8)])), []),
}
CASES |= {name: Case(make, 0.5) for name, make in HEALTHY.items()}
CASES["a_year_of_warming_and_cooling"] = CASES["a_year_of_warming_and_cooling"]._replace(history=None)
CASES["two_weekends"] = CASES["two_weekends"]._replace(history=0.6)


@case(0.5)
def irregular_feed(rng):
    pauses = np.where(rng.random(ROWS) < 0.03, rng.exponential(7200, ROWS), rng.exponential(60, ROWS))
    time = pd.Timestamp("2025-01-06") + pd.to_timedelta(np.ceil(pauses).cumsum(), unit="s")
    return table(rng.normal(size=ROWS)).assign(time=time), []


@case(0.3)
def clock_change(rng):
    start = str(rng.choice(["2025-03-18", "2025-03-23", "2025-10-14", "2025-10-20"]))
    time = pd.date_range(start, periods=ROWS, freq="5min", tz="Europe/Berlin")
    return table(base(rng)).assign(time=time if rng.random() < 0.5 else time.tz_localize(None)), []


@case(base)
def two_spikes(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 700]] += [10, 40]
    return table(x), [(row, row, "spike", "a"), (row + 700, row + 700, "spike", "a")]


@case(base)
def huge_then_small(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 1000]] += [1000, 20]
    return table(x), [(row, row, "spike", "a"), (row + 1000, row + 1000, "spike", "a")]


@case(base)
def at_both_ends(rng):
    x = base(rng)
    x[[0, -1]] += [25, -25]
    return table(x), [(0, 0, "spike", "a"), (ROWS - 1, ROWS - 1, "dip", "a")]


@case(base)
def same_fault_thrice(rng):
    x, starts = base(rng), somewhere(rng) + np.array([-500, 230, 1111])
    for start in starts:
        x[start : start + 20] -= 12
    return table(x), [(start, start + 19, "dip", "a") for start in starts]


@case(base)
def same_fault_in_many_places(rng):
    x, rows = base(rng), 20 + rng.integers(30, 190, 26).cumsum()
    x[rows] += 40
    return table(x), [(row, row, "spike", "a") for row in rows]


@case(lambda rng: rng.lognormal(size=ROWS))
def burst_in_a_spiky_channel(rng):
    x, row = rng.lognormal(size=ROWS), somewhere(rng)
    x[row : row + 8] += 60 * np.hanning(10)[1:-1]
    return table(x), [(row, row + 7, "spike", "a")]


@case(base)
def last_rows_high(rng):
    x, rows = base(rng), int(rng.choice([1, 2, 3, 5, 8, 13, 21, 55, 144]))
    x[-rows:] += 14
    return table(x), [(ROWS - rows, ROWS - 1, "spike" if rows <= 30 else "level_shift", "a")]


@case(base)
def last_rows_climb(rng):
    x, rows = base(rng), int(rng.integers(8, 30))
    x[-rows:] += np.linspace(0, 30, rows)
    return table(x), [(ROWS - rows, ROWS - 1, "spike", "a", rows / 2 + 2)]


@case(base)
def last_rows_noisy(rng):
    x, rows = base(rng), int(rng.integers(40, 100))
    x[-rows:] += 6 * rng.normal(size=rows)
    return table(x), [(ROWS - rows, ROWS - 1, "noise", "a", 25)]


@case(lambda rng: 40 + noise(rng))
def drop_with_an_overshoot(rng):
    x, row = 40 + rng.normal(size=ROWS), somewhere(rng)
    x[row : row + 170] -= 30
    x[row + 170] += 25
    return table(x), [(row, row + 170, "level_shift", "a")]


@case(base)
def four_equal_gaps(rng):
    x, starts = base(rng), somewhere(rng) + np.array([-700, -160, 230, 1111])
    for start in starts:
        x[start : start + 40] = np.nan
    return table(x), [(start, start + 39, "gap", "a") for start in starts]


@case(base)
def lasting_step(rng):
    x, row = base(rng), int(rng.integers(3 * DAY, 5 * DAY))
    x[row:] += 8
    return table(x), [(row, row + 11, "level_shift", "a")]


@case(base)
def two_high_days(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 600] += 12
    return table(x), [(row, row + 599, "level_shift", "a")]


@case(base)
def growth_starts(rng):
    x, row = base(rng), ROWS // 2 + int(rng.integers(-DAY, DAY))
    x[row:] += np.arange(ROWS - row) * rng.uniform(2, 6) / DAY
    return table(x), [(row, ROWS - 1, None, "a", ROWS / 2)]


@case(lambda rng: weeks(rng)[0][:ROWS])
def tuesday_like_sunday(rng):
    (x, busy), row = weeks(rng), (7 * int(rng.integers(6)) + 1) * DAY
    x[row : row + DAY] -= 0.7 * busy[:DAY]
    return table(x), [(row, row + DAY, "level_shift", "a", DAY / 3)]


@case(nightly)
def nightly_spike_missing(rng):
    x, row = base(rng) + 30 * (np.arange(ROWS) % DAY == 24), int(rng.integers(1, 13)) * DAY + 24
    x[row] -= 30
    return table(x), [(row, row, "dip", "a")]


@case(base)
def noisy_spell(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 200] += 5 * rng.normal(size=200)
    return table(x), [(row, row + 199, "noise", "a", 25)]


@case(base)
def stuck(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 144] = x[row]
    return table(x), [(row, row + 143, "stuck", "a")]


@case(base)
def rows_missing(rng):
    row = somewhere(rng)
    return table(base(rng)).drop(range(row, row + 300)), [(row - 1, row, "gap", "a")]


@case(base)
def rows_blank(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 300] = np.nan
    return table(x), [(row, row + 299, "gap", "a")]


@case(five)
def third_shifted(rng):
    x, row = np.column_stack([base(rng) for _ in range(5)]), somewhere(rng)
    x[row : row + 100, 2] += 8
    return table(x), [(row, row + 99, "level_shift", "c")]


@case(five)
def third_held_at_its_mean(rng):
    x, row = np.column_stack([base(rng) for _ in range(5)]), int(rng.integers(3, 11)) * DAY
    x[row : row + DAY, 2] = 50 + rng.normal(size=DAY)
    return table(x), [(row, row + DAY, "pattern", "c", DAY / 4)]


@case(related)
def broken_relation(rng):
    common, row = wander(rng, memory=5), somewhere(rng)
    x = common[:, None] * [1, 2, -1, 3] + 0.1 * rng.normal(size=(ROWS, 4))
    x[row : row + 60, 1] = 2 * wander(rng, memory=5)[:60]
    return table(x), [(row, row + 59, "relation", "b", 20)]


@case(with_switch)
def new_state(rng):
    switch, row = np.repeat(np.arange(200) % 2, rng.integers(30, 90, 200))[:ROWS], somewhere(rng)
    switch[row : row + 40] = 2
    return table(np.column_stack([base(rng), switch])), [(row, row + 39, "level_shift", "b")]


@case(0.3)
def local_habits_across_a_clock_change(rng):
    start = str(rng.choice(["2025-03-23", "2025-10-19"]))
    time = pd.date_range(start, periods=ROWS, freq="5min", tz="Europe/Berlin")
    office = 30 * ((time.hour >= 9) & (time.hour < 17))
    frame = table(20 + office + rng.normal(size=ROWS))
    return frame.assign(time=time if rng.random() < 0.5 else time.tz_localize(None)), []


@case(None)
def first_weekend(rng):
    return table(weeks(rng)[0][: int(rng.choice([7, 9])) * DAY]), []


@case(0.5)
def nightly_job_of_varying_height(rng):
    return table(rng.normal(5, 0.5, ROWS) + (np.arange(ROWS) % DAY // 12 == 2) * rng.normal(60, 3, ROWS)), []


@case(0.5)
def sawtooth_that_keeps_no_time(rng):
    return table(300 + 500 * (rng.gamma(8, 1 / 8, ROWS).cumsum() / rng.uniform(10, 80) % 1)), []


@case(0.5)
def idle_with_frequent_work(rng):
    return table((rng.random(ROWS) < 0.05) * rng.uniform(5, 10, ROWS)), []


@case(lambda rng: np.zeros(ROWS))
def idle_until_once(rng):
    x, row = np.zeros(ROWS), somewhere(rng)
    x[row] = rng.uniform(0.1, 100)
    return table(x), [(row, row, "spike", "a")]


@case(0.5)
def several_heavy_tailed_channels(rng):
    return table(rng.standard_t(3, size=(ROWS, 4))), []


@case(0.5)
def compound_growth(rng):
    return table(base(rng) + 30 * np.exp(np.arange(ROWS) / ROWS * rng.uniform(0.5, 1.5))), []


@case(0.4)
def an_ordinary_value_in_the_wrong_month(rng):
    x, row = 100 + 40 * (np.arange(120) % 12 >= 10) + rng.normal(size=120), 12 * int(rng.integers(4, 9)) + 4
    x[row] += 40
    return table(x, "2015-01-01", rng.choice(["MS", "ME"])), [(row, row, "spike", "a", 0)]


@case(0.5)
def working_days_only(rng):
    return table(50 + 20 * (np.arange(400) % 5 == 0) + rng.normal(size=400), step="B"), []


@case(0.6)
def billing_on_the_first(rng):
    frame = table(rng.normal(50, 1, 250), step="D")
    return frame.assign(a=frame["a"] + 30 * (frame["time"].dt.day == 1)), []


@case(base)
def huge_then_slight(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 1000]] += [1e6, 11]
    return table(x), [(row, row, "spike", "a"), (row + 1000, row + 1000, "spike", "a")]


@case(lambda rng: 50 + (1.1 + sine() / 10) * noise(rng))
def spike_in_the_quiet_hours(rng):
    noise, row = 1.1 + sine() / 10, int(rng.integers(2, 12)) * DAY + 216
    x = 50 + noise * rng.normal(size=ROWS)
    x[row] += 5
    return table(x), [(row, row, "spike", "a")]


@case(base)
def step_that_is_undone_days_later(rng):
    x, row = base(rng), int(rng.integers(3 * DAY, 5 * DAY))
    x[row : row + 6 * DAY] += 8
    return table(x), [(row, row + 3 * DAY, None, "a", 3 * DAY + 4)]


@case(lambda rng: rng.standard_t(3, size=(ROWS, 6)))
def spiky_channels_jump_together(rng):
    x, row = rng.standard_t(3, size=(ROWS, 6)), somewhere(rng)
    x[row, [1, 3, 4]] = [25, 45, 25]
    return table(x), [(row, row, "spike", "d")]


@case(noise)
def same_long_fault_at_even_steps(rng):
    x, starts = rng.normal(size=ROWS), int(rng.integers(200, 900)) + 1344 * np.arange(3)
    for start in starts:
        x[start : start + 150] += 10
    return table(x), [(start, start + 149, "level_shift", "a") for start in starts]


@case(0.5)
def counter_that_resets(rng):
    total, row = np.cumsum(base(rng)), ROWS // 2 + int(rng.integers(DAY, 5 * DAY))
    total[row:] -= total[row - 1]
    return table(total), []


@case(0.5)
def smooth_and_different_every_day(rng):
    weather = np.convolve(rng.normal(size=2 * ROWS + 999), np.hanning(1000), "valid") / 20
    return table(15 + weather + (1 + weather / 5) * sine(2 * ROWS) / 2 + 0.01 * rng.normal(size=2 * ROWS)), []


@case(0.5)
def a_job_that_wanders_and_once_runs_wild(rng):
    x, starts = base(rng), np.arange(14) * DAY + rng.integers(30, 45, 14)
    x[starts] += rng.uniform(25, 35, 14)
    x[starts[10]] += 200
    return table(x), spikes(starts[10:11])


@case(base)
def spike_after_a_new_normal(rng):
    x = base(rng)
    x[500:] += 20
    x[3500] += 12
    return table(x), [(500, 511, "level_shift", "a"), *spikes([3500])]


@case(base)
def down_for_days_and_again(rng):
    x = base(rng)
    for down in slice(300, 1400), slice(3300, 3400):
        x[down] = rng.random(down.stop - down.start)
    return table(x), [(300, 1399, "level_shift", "a"), (3300, 3399, "level_shift", "a")]


@case(0.5)
def another_shape(rng):
    x, row = (
        np.sin(np.arange(12_000) / 7 + 0.02 * rng.normal(size=12_000).cumsum()),
        int(rng.integers(7000, 11_000)),
    )
    x[row : row + 90] = np.clip(x[row : row + 90], -0.5, 0.5)
    return table(x + 0.05 * rng.normal(size=len(x)), step="1s"), [(row, row + 90, None, "a", 150)]


@case(0.5)
def a_beat_that_flutters(rng):
    x, rows, odd = (
        0.02 * rng.normal(size=8000),
        20 + np.cumsum(rng.integers(40, 90, 110)),
        rng.integers(75, 105),
    )
    for row in rows:
        x[row : row + 16] += np.sin(np.arange(16) * np.pi / (2 if row == rows[odd] else 8)) * (
            0.6 if row == rows[odd] else 1
        )
    return table(x[: rows[-1] + 40], step="10ms"), [(rows[odd], rows[odd] + 15, None, "a", 80)]


@case(business)
def two_bad_days_among_mild_ones(rng):
    x, rows = business(rng), rng.permutation(scattered(rng, 12, 5, 360, 8))
    x[rows] *= [0.4] * 2 + [0.85] * 10
    return table(x, step="D"), sorted(spikes(rows[:2], "dip") + spikes(rows[2:], MAYBE))


@case(business)
def last_day_at_zero(rng):
    x, rows = business(rng, 182), scattered(rng, 4, 5, 175, 8)
    x[rows], x[-1] = 0.85 * x[rows], 0
    return table(x, step="D"), [*spikes(rows, MAYBE), (181, 181, "dip", "a", 0)]


@case(0.5)
def a_wednesday_halved(rng):
    x, row = business(rng, 84), 7 * int(rng.integers(6, 12)) + 2
    x[row] /= 2
    return table(x, step="D"), [(row, row, "dip", "a", 0)]


@case(0.5)
def month_ends_tripled(rng):
    frame = table(business(rng, 730), step="D")
    is_last = frame["time"].dt.is_month_end.to_numpy()
    row = int(rng.choice([row for row in range(373, 730, 7) if not is_last[row]]))
    frame["a"] *= np.where(is_last, 3, 1) * np.where(frame.index == row, 0.4, 1)
    return frame, [(row, row, "dip", "a", 0)]


@case(0.76)
def quiet_decembers(rng):
    frame = table(business(rng, 4 * 365 - 4), step="D")
    is_quiet, row = (
        (frame["time"].dt.month == 12) & (frame["time"].dt.day >= 24),
        3 * 365 + int(rng.integers(150, 170)),
    )
    frame["a"] *= np.where(is_quiet, 0.4, 1) * np.where(frame.index == row, 0.5, 1)
    return frame, [(row, row, "dip", "a", 0)]


@case(0.4)
def a_slow_collapse(rng):
    x, row = business(rng, 1460), int(rng.integers(600, 1100))
    x *= np.interp(np.arange(1460), row + np.array([0, 60, 250, 280]), [1, 0.1, 0.1, 0.6])
    return table(x, step="D"), [(row, row + 280, "level_shift", "a", 45)]


@case(0.1)
def an_early_dip_in_a_growing_series(rng):
    x, row = np.linspace(300, 3000, 730) * (1 + 0.08 * rng.normal(size=730)), int(rng.integers(80, 140))
    x[row] /= 10
    return table(x, step="D"), spikes([row], "dip")


@case(0.5)
def a_night_hour_at_a_tenth(rng):
    days = np.repeat(1 + 0.08 * rng.normal(size=28), DAY)
    x = (
        (550 - 500 * np.cos(2 * np.pi * np.arange(28 * DAY) / DAY))
        * days
        * (1 + 0.02 * rng.normal(size=28 * DAY))
    )
    row = int(rng.integers(15, 27)) * DAY + int(rng.integers(-12, 12))
    x[row : row + 12] /= 10
    return table(x), spikes([row], "dip", 12)


@case(0.5)
def counts_at_night_and_at_noon(rng):
    x = rng.poisson(
        np.tile(np.interp(np.arange(24), [0, 5, 12, 16, 20, 23], [1, 1, 150, 150, 400, 1]), 56)
    ).astype(float)
    night, noon = 24 * scattered(rng, 2, 29, 55, 2) + [4, 12]
    x[night], x[noon : noon + 2] = 60, 0
    return table(x, step="h"), [*spikes([night]), *spikes([noon], "dip", 2)]


@case(0.5)
def an_error_rate_of_few_requests_at_night(rng):
    hours, row = np.arange(28 * 96) // 4 % 24, 96 * int(rng.integers(15, 27)) + 48
    requests, rate = np.where((hours >= 7) & (hours < 22), 500, 5), np.full(len(hours), 0.01)
    rate[row : row + 8] = 0.15
    return table(100 * rng.binomial(requests, rate) / requests, step="15min"), spikes([row], "spike", 8)


@case(0.4)
def a_plateau(rng):
    x = np.interp(np.arange(1150), [560, 580, 910, 930], [0.22, 0.64, 0.64, 0.22]) + 0.01 * rng.normal(
        size=1150
    )
    return table(x), [(565, 925, "level_shift", "a", 8)]


def motor(rng):
    is_on = np.repeat(np.arange(10) % 2, rng.integers(300, 1500, 10))
    return is_on * (40 + rng.normal(size=len(is_on)))


@case(motor)
def a_motor_that_is_on_or_off(rng):
    return table(motor(rng)), []


@case(base)
def many_spikes_in_a_year(rng):
    x, rows = base(rng, 365 * DAY), scattered(rng, rng.choice([52, 120]), 10, 365 * DAY, 30)
    x[rows] += 100
    return table(x), spikes(rows)


@case(lambda rng: rng.normal(size=1000))
def seven_spikes(rng):
    x, rows = rng.normal(size=1000), scattered(rng, 7, 5, 1000, 15)
    x[rows] += 10
    return table(x, step="h"), spikes(rows)


@case(noise)
def a_lone_eight(rng):
    x, row = noise(rng), somewhere(rng)
    x[row] = 8
    return table(x), spikes([row])


@case(lambda rng: np.zeros(ROWS))
def zeros_that_step_to_one(rng):
    return table(np.arange(ROWS) >= (row := ROWS - int(rng.integers(40, 200)))), [
        (row, ROWS - 1, "level_shift", "a")
    ]


@case(0.4)
def a_meter_that_drops_out(rng):
    use, (*dropouts, row) = rng.gamma(50, 0.02, 720), rng.permutation(scattered(rng, 4, 300, 700, 30))
    use[row : row + 6] *= 3
    total = 500 + use.cumsum()
    total[dropouts] = 0
    return table(total, step="h"), spikes([row], "spike", 6)


@case(0.3)
def three_long_faults_a_week_apart(rng):
    x, starts = 95 + 3 * rng.normal(size=24 * 7 * int(rng.integers(6, 9))), 24 * (18 + 7 * np.arange(3))
    for start in starts:
        x[start : start + 72] += 500
    return table(x, step="h"), spikes(starts, "level_shift", 72)


@case(base)
def an_outage_on_ten_days_running(rng):
    x, starts = base(rng), (np.arange(10) + rng.integers(1, 4)) * DAY + int(rng.integers(DAY - 9))
    x[starts[:, None] + np.arange(9)] = 0
    return table(x), spikes(starts, "dip", 9)


@case(0.3)
def traffic_that_doubles_and_later_dips(rng):
    hours = np.arange(16 * 168)
    x = (
        (600 - 400 * np.cos(2 * np.pi * hours / 24))
        * np.where(hours // 24 % 7 < 5, 1, 0.6)
        * (1 + 0.03 * rng.normal(size=len(hours)))
    )
    step, rows = 24 * int(rng.integers(38, 50)) + 10, scattered(rng, 5, 10 * 168, len(hours), 24)
    x[step:] *= 2
    x[rows] /= 2
    return table(x, step="h"), [(step, step + 11, "level_shift", "a"), *spikes(rows, "dip")]


@case(lambda rng: rng.normal(size=(ROWS, 3)))
def three_channels_jump_a_little(rng):
    x, row = rng.normal(size=(ROWS, 3)), somewhere(rng)
    x[row] = [4.6, 4.5, 4.5]
    return table(x), [(row, row, None, None)]


@case(0.5)
def one_wild_month(rng):
    x, row = 4 + 0.5 * rng.normal(size=29), int(rng.integers(15, 29))
    x[row] = 1200
    return table(x, "2020-01-01", "MS"), [(row, row, "spike", "a", 0)]


@case(0.5)
def bursts_by_nature(rng):
    is_burst = np.convolve(rng.random(ROWS) < 0.03, np.ones(4), "same") > 0
    x = np.where(is_burst, 10 ** rng.uniform(2, 4, ROWS), rng.gamma(5, 1, ROWS))
    return table(x), []


def mismatch(incidents, wanted):
    """What is wrong with the incidents, or None."""
    found = [(i.start_row, i.end_row, i.kind, i.channels[0], i.severity) for i in incidents]

    def matches(one, first, last, kind, channel, slack=4):
        is_named = kind in (one[2], None, MAYBE) and channel in (one[3], None)
        return is_named and max(abs(one[0] - first), abs(one[1] - last)) <= slack

    extra = [one for one in found if not any(matches(one, *want) for want in wanted)]
    counts = [sum(matches(one, *want) for one in found) for want in wanted]
    wrong = [want for want, count in zip(wanted, counts, strict=True) if count != 1 and want[2] != MAYBE]
    return f"found {extra} besides, and not once each of {wrong}" if extra or wrong else None
