"""What users expect of incidents, as checks that take a generator and say what is wrong, or None."""

from functools import partial

import numpy as np

import offbeat
from tests.incidents.cases import CASES, DAY, ROWS, base, mismatch, somewhere, table


def gives_its_incidents(make, rng):
    frame, wanted = make(rng)
    result = offbeat.detect(frame)
    lost = np.isnan(result.scores) & frame.drop(columns="time").notna().any(axis=1).to_numpy()
    return f"{lost.sum()} rows have no score" if lost.any() else mismatch(result.incidents, wanted)


PROMISES = {name: partial(gives_its_incidents, make) for name, make in CASES.items()}


def promise(check):
    PROMISES[check.__name__] = check
    return check


def noted(result, words):
    return None if any(words in note for note in result.notes) else f"no note says {words!r}"


def a_million_clean_rows(rng):
    return mismatch(offbeat.detect(table(base(rng, 10**6))).incidents, [])


@promise
def a_counter_that_resets_is_a_rate(rng):
    rate, row = base(rng), somewhere(rng)
    result = offbeat.detect(table(np.concatenate([rate[:row].cumsum() + 1e6, rate[row:].cumsum()])))
    return mismatch(result.incidents, []) or noted(result, "counter")


@promise
def the_larger_spike_is_more_severe_and_both_have_values(rng):
    x, row = base(rng), somewhere(rng)
    rows = [row, row + 700]
    usual = x[rows]
    x[rows] += [10, 40]
    incidents = offbeat.detect(table(x)).incidents
    if wrong := mismatch(incidents, [(row, row, "spike", "a", 1) for row in rows]):
        return wrong
    is_right = (
        incidents[0].severity < incidents[1].severity
        and np.array_equal([incident.observed for incident in incidents], x[rows])
        and np.allclose([incident.expected for incident in incidents], usual, atol=4)
    )
    return None if is_right else str(incidents)


@promise
def one_blank_cell_changes_nothing(rng):
    x, row = base(rng), somewhere(rng)
    x[row] += 30
    whole = offbeat.detect(table(x)).incidents
    x[row + 500] = np.nan
    result = offbeat.detect(table(x))
    wanted = [(i.start_row, i.end_row, i.kind, i.channels[0], 0) for i in whole]
    return mismatch(result.incidents, wanted) or noted(result, "missing")


@promise
def a_model_flags_one_outlier_alone_and_500_in_a_row(rng):
    frame = table(base(rng, ROWS + 500))
    model, later = offbeat.fit(frame[:ROWS]), frame[ROWS:]
    high = later.assign(a=later["a"] + 40)
    counts = [len(offbeat.detect(rows, model=model).incidents) for rows in (high[:1], high, later[:1])]
    return None if counts == [1, 1, 0] else f"{counts} incidents for one outlier, 500, and a normal row"


@promise
def one_direction_only(rng):
    x, row = base(rng), somewhere(rng)
    x[[row, row + 700]] += [30, -30]
    return mismatch(offbeat.detect(table(x), direction="up").incidents, [(row, row, "spike", "a")])


@promise
def a_few_rows_are_not_called_healthy(rng):
    for rows in 1, 10:
        try:
            return f"{rows} rows gave {offbeat.detect(table(base(rng, rows))).incidents}"
        except offbeat.InputError as error:
            if "Too few rows" not in str(error):
                return str(error)
    return None


@promise
def one_day_gets_a_note(rng):
    result = offbeat.detect(table(base(rng, DAY)))
    return mismatch(result.incidents, []) or noted(result, "daily pattern is not yet known")
