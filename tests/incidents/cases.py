"""Made-up series and the incidents that each should give: (first row, last row, kind, channel[, slack])."""

import numpy as np
import pandas as pd

DAY = 288
ROWS = 14 * DAY
CASES = {}


def case(make):
    CASES[make.__name__] = make
    return make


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


CASES |= {
    "daily": lambda rng: (table(base(rng)), []),
    "noise": lambda rng: (table(rng.normal(size=ROWS)), []),
    "heavy_tails": lambda rng: (table(rng.standard_t(3, size=ROWS)), []),
    "skewed": lambda rng: (table(rng.lognormal(size=ROWS)), []),
    "sparse_counts": lambda rng: (table(rng.poisson(rng.choice([0.003, 0.05, 0.5]), size=ROWS)), []),
    "constant": lambda rng: (table(np.full(ROWS, rng.normal())), []),
    "random_walk": lambda rng: (table(rng.normal(size=ROWS).cumsum()), []),
    "noiseless_sine": lambda rng: (table(np.sin(np.arange(ROWS) / rng.uniform(3, 60))), []),
    "growth": lambda rng: (table(base(rng) + np.arange(ROWS) * rng.uniform(0.002, 0.03)), []),
    "quiet_weekends": lambda rng: (table(weeks(rng)[0]), []),
    "two_weekends": lambda rng: (table(weeks(rng)[0][2 * DAY : 16 * DAY]), []),
    "nightly_spike": lambda rng: (table(base(rng) + 30 * (np.arange(ROWS) % DAY == 24)), []),
    "one_day": lambda rng: (table(base(rng, DAY)), []),
    "short": lambda rng: (table(rng.normal(size=60)), []),
    "a_few_hundred_rows": lambda rng: (table(rng.normal(size=rng.integers(100, 600))), []),
    "many_channels": lambda rng: (table(np.column_stack([base(rng) for _ in range(8)])), []),
}


@case
def irregular_feed(rng):
    pauses = np.where(rng.random(ROWS) < 0.03, rng.exponential(7200, ROWS), rng.exponential(60, ROWS))
    time = pd.Timestamp("2025-01-06") + pd.to_timedelta(np.ceil(pauses).cumsum(), unit="s")
    return table(rng.normal(size=ROWS)).assign(time=time), []


@case
def clock_change(rng):
    start = str(rng.choice(["2025-03-18", "2025-03-23", "2025-10-14", "2025-10-20"]))
    time = pd.date_range(start, periods=ROWS, freq="5min", tz="Europe/Berlin")
    return table(base(rng)).assign(time=time if rng.random() < 0.5 else time.tz_localize(None)), []


@case
def two_spikes(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 700]] += [10, 40]
    return table(x), [(row, row, "spike", "a"), (row + 700, row + 700, "spike", "a")]


@case
def huge_then_small(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 1000]] += [1000, 20]
    return table(x), [(row, row, "spike", "a"), (row + 1000, row + 1000, "spike", "a")]


@case
def at_both_ends(rng):
    x = base(rng)
    x[[0, -1]] += [25, -25]
    return table(x), [(0, 0, "spike", "a"), (ROWS - 1, ROWS - 1, "dip", "a")]


@case
def same_fault_thrice(rng):
    x, starts = base(rng), somewhere(rng) + np.array([-500, 230, 1111])
    for start in starts:
        x[start : start + 20] -= 12
    return table(x), [(start, start + 19, "dip", "a") for start in starts]


@case
def same_fault_in_many_places(rng):
    x, rows = base(rng), 20 + rng.integers(70, 150, 26).cumsum()
    x[rows] += 40
    return table(x), [(row, row, "spike", "a") for row in rows]


@case
def burst_in_a_spiky_channel(rng):
    x, row = rng.lognormal(size=ROWS), somewhere(rng)
    x[row : row + 8] += 60 * np.hanning(10)[1:-1]
    return table(x), [(row, row + 7, "spike", "a")]


@case
def nightly_spike_late_once(rng):
    x, row = base(rng) + 30 * (np.arange(ROWS) % DAY == 24), int(rng.integers(1, 13)) * DAY + 24
    x[[row, row + rng.integers(1, 4)]] += [-30, 30]
    return table(x), []


@case
def last_rows_high(rng):
    x, rows = base(rng), int(rng.choice([1, 2, 3, 5, 8, 13, 21, 55, 144]))
    x[-rows:] += 14
    return table(x), [(ROWS - rows, ROWS - 1, "spike" if rows <= 30 else "level_shift", "a")]


@case
def last_rows_climb(rng):
    x, rows = base(rng), int(rng.integers(8, 30))
    x[-rows:] += np.linspace(0, 30, rows)
    return table(x), [(ROWS - rows, ROWS - 1, "spike", "a", rows / 2 + 2)]


@case
def last_rows_noisy(rng):
    x, rows = base(rng), int(rng.integers(40, 100))
    x[-rows:] += 6 * rng.normal(size=rows)
    return table(x), [(ROWS - rows, ROWS - 1, "noise", "a", 25)]


@case
def drop_with_an_overshoot(rng):
    x, row = 40 + rng.normal(size=ROWS), somewhere(rng)
    x[row : row + 170] -= 30
    x[row + 170] += 25
    return table(x), [(row, row + 170, "level_shift", "a")]


@case
def four_equal_gaps(rng):
    x, starts = base(rng), somewhere(rng) + np.array([-700, -160, 230, 1111])
    for start in starts:
        x[start : start + 40] = np.nan
    return table(x), [(start, start + 39, "gap", "a") for start in starts]


@case
def lasting_step(rng):
    x, row = base(rng), somewhere(rng)
    x[row:] += 8
    return table(x), [(row, row + 11, "level_shift", "a")]


@case
def two_high_days(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 600] += 12
    return table(x), [(row, row + 599, "level_shift", "a")]


@case
def growth_starts(rng):
    x, row = base(rng), ROWS // 2 + int(rng.integers(-DAY, DAY))
    x[row:] += np.arange(ROWS - row) * rng.uniform(2, 6) / DAY
    return table(x), [(row, row + DAY, "pattern", "a", 1.5 * DAY)]


@case
def tuesday_like_sunday(rng):
    (x, busy), row = weeks(rng), (7 * int(rng.integers(6)) + 1) * DAY
    x[row : row + DAY] -= 0.7 * busy[:DAY]
    return table(x), [(row, row + DAY, "level_shift", "a", DAY / 3)]


@case
def nightly_spike_missing(rng):
    x, row = base(rng) + 30 * (np.arange(ROWS) % DAY == 24), int(rng.integers(1, 13)) * DAY + 24
    x[row] -= 30
    return table(x), [(row, row, "dip", "a")]


@case
def noisy_spell(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 200] += 5 * rng.normal(size=200)
    return table(x), [(row, row + 199, "noise", "a", 25)]


@case
def stuck(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 144] = x[row]
    return table(x), [(row, row + 143, "stuck", "a")]


@case
def rows_missing(rng):
    row = somewhere(rng)
    return table(base(rng)).drop(range(row, row + 300)), [(row - 1, row, "gap", "a")]


@case
def rows_blank(rng):
    x, row = base(rng), somewhere(rng)
    x[row : row + 300] = np.nan
    return table(x), [(row, row + 299, "gap", "a")]


@case
def third_shifted(rng):
    x, row = np.column_stack([base(rng) for _ in range(5)]), somewhere(rng)
    x[row : row + 100, 2] += 8
    return table(x), [(row, row + 99, "level_shift", "c")]


@case
def third_held_at_its_mean(rng):
    x, row = np.column_stack([base(rng) for _ in range(5)]), int(rng.integers(3, 11)) * DAY
    x[row : row + DAY, 2] = 50 + rng.normal(size=DAY)
    return table(x), [(row, row + DAY, "pattern", "c", DAY / 4)]


@case
def broken_relation(rng):
    common, row = wander(rng, memory=5), somewhere(rng)
    x = common[:, None] * [1, 2, -1, 3] + 0.1 * rng.normal(size=(ROWS, 4))
    x[row : row + 60, 1] = 2 * wander(rng, memory=5)[:60]
    return table(x), [(row, row + 59, "relation", "b", 20)]


@case
def new_state(rng):
    switch, row = np.repeat(np.arange(200) % 2, rng.integers(30, 90, 200))[:ROWS], somewhere(rng)
    switch[row : row + 40] = 2
    return table(np.column_stack([base(rng), switch])), [(row, row + 39, "level_shift", "b")]


@case
def local_habits_across_a_clock_change(rng):
    start = str(rng.choice(["2025-03-23", "2025-10-19"]))
    time = pd.date_range(start, periods=ROWS, freq="5min", tz="Europe/Berlin")
    office = 30 * ((time.hour >= 9) & (time.hour < 17))
    frame = table(20 + office + rng.normal(size=ROWS))
    return frame.assign(time=time if rng.random() < 0.5 else time.tz_localize(None)), []


@case
def first_weekend(rng):
    return table(weeks(rng)[0][: int(rng.choice([7, 9])) * DAY]), []


@case
def outage_over_the_first_weekend(rng):
    x = weeks(rng)[0][: 10 * DAY]
    x[5 * DAY : 7 * DAY] = rng.normal(size=2 * DAY)
    return table(x), [(5 * DAY, 7 * DAY, "level_shift", "a", 2 * DAY)]


@case
def nightly_job_of_varying_height(rng):
    return table(rng.normal(5, 0.5, ROWS) + (np.arange(ROWS) % DAY // 12 == 2) * rng.normal(60, 3, ROWS)), []


@case
def sawtooth_that_keeps_no_time(rng):
    return table(300 + 500 * (rng.gamma(8, 1 / 8, ROWS).cumsum() / rng.uniform(10, 80) % 1)), []


@case
def idle_with_frequent_work(rng):
    return table((rng.random(ROWS) < 0.01) * rng.uniform(5, 10, ROWS)), []


@case
def idle_until_once(rng):
    x, row = np.zeros(ROWS), somewhere(rng)
    x[row] = rng.uniform(0.1, 100)
    return table(x), [(row, row, "spike", "a")]


@case
def several_heavy_tailed_channels(rng):
    return table(rng.standard_t(3, size=(ROWS, 4))), []


@case
def compound_growth(rng):
    return table(base(rng) + 30 * np.exp(np.arange(ROWS) / ROWS * rng.uniform(0.5, 1.5))), []


@case
def an_ordinary_value_in_the_wrong_month(rng):
    x, row = 100 + 40 * (np.arange(120) % 12 >= 10) + rng.normal(size=120), 12 * int(rng.integers(1, 9)) + 4
    x[row] += 40
    return table(x, "2015-01-01", rng.choice(["MS", "ME"])), [(row, row, "spike", "a", 0)]


@case
def working_days_only(rng):
    return table(50 + 20 * (np.arange(400) % 5 == 0) + rng.normal(size=400), step="B"), []


@case
def billing_on_the_first(rng):
    frame = table(rng.normal(50, 1, 250), step="D")
    return frame.assign(a=frame["a"] + 30 * (frame["time"].dt.day == 1)), []


@case
def huge_then_slight(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 1000]] += [1e6, 11]
    return table(x), [(row, row, "spike", "a"), (row + 1000, row + 1000, "spike", "a")]


@case
def spike_in_the_quiet_hours(rng):
    noise, row = 1.1 + sine() / 10, int(rng.integers(2, 12)) * DAY + 216
    x = 50 + noise * rng.normal(size=ROWS)
    x[row] += 5
    return table(x), [(row, row, "spike", "a")]


@case
def step_that_is_undone_days_later(rng):
    x, row = base(rng), int(rng.integers(3 * DAY, 5 * DAY))
    x[row : row + 5 * DAY] += 8
    return table(x), [(row, row + 11, "level_shift", "a")]


@case
def spiky_channels_jump_together(rng):
    x, row = rng.standard_t(3, size=(ROWS, 6)), somewhere(rng)
    x[row, [1, 3, 4]] = [25, 45, 25]
    return table(x), [(row, row, "spike", "d")]


@case
def same_long_fault_at_even_steps(rng):
    x, starts = rng.normal(size=ROWS), int(rng.integers(200, 900)) + 1344 * np.arange(3)
    for start in starts:
        x[start : start + 150] += 10
    return table(x), [(start, start + 149, "level_shift", "a") for start in starts]


def mismatch(incidents, wanted):
    """What is wrong with the incidents, or None."""
    found = [(i.start_row, i.end_row, i.kind, i.channels[0], i.severity) for i in incidents]
    if len(found) != len(wanted):
        return f"found {found}, wanted {wanted}"
    for (start, end, *named, _), (first, last, kind, channel, *slack) in zip(found, wanted, strict=True):
        if max(abs(start - first), abs(end - last)) > (slack[0] if slack else 4) or named != [kind, channel]:
            return f"found {found}, wanted {wanted}"
    return None
