"""The verdict on whole kinds of input, at the defaults."""

import numpy as np
import pandas as pd
import pytest

import offbeat
from offbeat.research.synthetic import example
from tests.engine.cases import CASES, DAY, ROWS, base, mismatch, somewhere, table, watched
from tests.findings import findings_of

SEEDS = 5
INEXACT = {"a_night_hour_at_a_tenth"}
INEXACT_LIVE = {"a_beat_that_flutters", "last_rows_noisy", "noisy_spell"}
"""Their faults are found, but too often with a wider span, in pieces, or under another kind."""


def overlooked(incidents, wanted):
    missed = [
        (first, last)
        for first, last, *_ in wanted
        if not any(one.start_row <= last and first <= one.end_row for one in incidents)
    ]
    return missed or None


def seeds_of(name):
    return map(np.random.default_rng, range(2 if "year" in name else SEEDS))


@pytest.mark.parametrize("name", CASES)
def test_each_case_looking_back(name):
    """A threshold on random data is wrong now and then, so one seed may be."""
    wrong = []
    for frame, wanted in map(CASES[name], seeds_of(name)):
        result = offbeat.detect(frame)
        assert (
            np.isfinite(result.scores[frame.drop(columns="time").notna().any(axis=1)]).sum()
            >= len(frame) - 320
        )
        wrong.append((overlooked if name in INEXACT else mismatch)(result.incidents, wanted))
    assert wrong.count(None) >= len(wrong) - 1, wrong


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.history])
def test_each_case_live(name):
    wrong = [
        (overlooked if name in INEXACT_LIVE else mismatch)(watched(history, rows), wanted)
        for history, rows, wanted in map(CASES[name].live, seeds_of(name))
    ]
    assert wrong.count(None) >= len(wrong) - 1, wrong


def test_a_million_clean_rows_are_silent():
    assert offbeat.detect(table(base(np.random.default_rng(0), 10**6))).incidents == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("counter_that_resets", "is a counter"),
        ("a_meter_that_drops_out", "dropped out 3 times"),
        ("one_day", "daily pattern is not yet known"),
        ("quiet_decembers", "December"),
        ("month_ends_tripled", "the last day of the month"),
        ("a_motor_that_is_on_or_off", "2 operating modes, at about 0 and 40"),
        ("bursts_by_nature", "taken as its habit"),
        ("a_job_that_wanders_and_once_runs_wild", "taken as routine"),
    ],
)
def test_what_is_excused_is_noted_by_detect_and_by_fit(name, words):
    frame, _ = CASES[name](np.random.default_rng(0))
    for notes in offbeat.detect(frame).notes, offbeat.fit(frame).notes:
        assert any(words in note for note in notes), notes


def test_one_blank_cell_changes_nothing():
    x, row = base(rng := np.random.default_rng(0)), somewhere(rng)
    x[row] += 30
    x[row + 500] = np.nan
    result = offbeat.detect(table(x))
    assert mismatch(result.incidents, [(row, row, "spike", "a", 0)]) is None and "missing" in result.notes[0]


def test_a_plateau_is_told_against_the_level_around_it():
    [incident] = offbeat.detect(CASES["a_plateau"](np.random.default_rng(0))[0]).incidents
    assert incident.expected == pytest.approx(0.22, abs=0.02)


@pytest.mark.parametrize("direction", ["up", "down"])
def test_one_direction_only_live(direction):
    x = base(np.random.default_rng(0), 2 * ROWS)
    x[[ROWS + 100, ROWS + 800]] += [30, -30]
    found = watched(table(x)[:ROWS], table(x)[ROWS:], direction=direction)
    assert [event.start_row for event in found] == [100 if direction == "up" else 800]


def test_the_hour_that_is_still_running_is_no_dip():
    counts = np.random.default_rng(0).poisson(400, 500)
    counts[-1] = 30
    hour = pd.Timestamp.now("UTC").floor("h")
    frame = pd.DataFrame({"time": pd.date_range(end=hour, periods=500, freq="h"), "orders": counts})
    for result in offbeat.detect(frame), offbeat.detect(frame[400:], model=offbeat.fit(frame[:400])):
        is_running = pd.Timestamp.now("UTC").floor("h") == hour
        assert not is_running or (result.incidents == [] and "incomplete" in " ".join(result.notes))
    ended = offbeat.detect(frame.assign(time=frame["time"] - pd.Timedelta("1h")))
    assert [(incident.kind, incident.start_row) for incident in ended.incidents] == [("dip", 499)]


@pytest.mark.parametrize(
    "name", ["two_spikes", "lasting_step", "tuesday_like_sunday", "broken_relation", "growth_starts"]
)
def test_the_expected_values_agree_with_the_incident_and_follow_the_rest(name):
    (checked,) = findings_of(CASES[name](np.random.default_rng(0))[0]).checked
    values, outside = checked.series.values, np.ones(len(checked.series), dtype=bool)
    assert checked.incidents
    for incident, (start, stop) in zip(checked.incidents, checked.spans, strict=True):
        k = checked.series.channels.index(incident.channels[0])
        row = start + values[start:, k].tolist().index(incident.observed)
        assert checked.expected[row, k] == pytest.approx(incident.expected)
        outside[start:stop] = False
    most = 1.05 if name == "broken_relation" else 0.95  # those channels have no season to follow
    assert ((values - checked.expected)[outside].std(axis=0) < most * values.std(axis=0)).all()


def test_severity_is_comparable_across_series():
    severities = []
    for seed, (level, noise) in enumerate([(0, 1), (1e6, 3e4), (-5, 0.1)]):
        x = np.random.default_rng(seed).normal(size=4000)
        x[2000] = 30
        (incident,) = findings_of(level + noise * x).incidents
        severities.append(incident.severity)
    assert max(severities) < 1.3 * min(severities)


@pytest.mark.parametrize(
    "name", ["daily", "heavy_tails", "huge_then_small", "lasting_step", "broken_relation"]
)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (3, -500)])
def test_an_offset_or_a_scale_loses_no_plain_fault(name, scale, offset):
    frame, _ = CASES[name](np.random.default_rng(0))
    changed = (frame.drop(columns="time") * scale + offset).assign(time=frame["time"])
    plain, other = (findings_of(data, detector="zscore").incidents for data in (frame, changed))
    assert [(i.kind, i.start, i.end, i.channels) for i in other] == [
        (i.kind, i.start, i.end, i.channels) for i in plain
    ]


@pytest.mark.parametrize("rows", [100, 1000, 300_000])
def test_clean_rows_are_silent_and_a_spike_is_found_at_any_size(rows):
    x = np.random.default_rng(0).normal(size=rows)
    assert findings_of(x).incidents == []
    x[rows // 3] += 25
    assert [(i.start, i.end, i.kind) for i in findings_of(x).incidents] == [(rows // 3, rows // 3, "spike")]


def test_a_job_that_runs_at_about_the_same_time_each_night_is_routine():
    rng = np.random.default_rng(0)
    x = rng.normal(size=14 * DAY)
    x[np.arange(14) * DAY + rng.integers(22, 29, 14)] += 40
    x[2000] += 40
    findings = findings_of(table(x))
    assert [incident.start_row for incident in findings.incidents] == [2000]
    assert any("routine" in note for note in findings.notes)


def test_a_counters_incident_is_told_as_a_rate():
    rate = base(np.random.default_rng(0))
    counter = np.concatenate([rate[:2500].cumsum() + 1e6, rate[2500:].cumsum()])
    counter[1000:2500] += 300
    (incident,) = findings_of(table(counter)).incidents
    assert (incident.start_row, incident.observed) == (1000, pytest.approx(rate[1000] + 300))


def test_a_dead_channel_does_not_hide_a_spike_in_another():
    rng = np.random.default_rng(0)
    x = np.column_stack([base(rng), base(rng)])
    x[2000:, 0] = np.nan
    x[3000, 1] += 30
    assert (
        mismatch(findings_of(table(x)).incidents, [(2000, 4031, "gap", "a"), (3000, 3000, "spike", "b")])
        is None
    )


def test_a_long_fault_does_not_swallow_a_brief_one_in_another_channel():
    rng = np.random.default_rng(0)
    x = np.column_stack([base(rng), base(rng), base(rng)])
    x[2000:2600, 0] += 20
    x[2300, 1] += 30
    x[2002, 2] += 15
    assert [incident.channels for incident in findings_of(table(x)).incidents] == [["a", "c"], ["b"]]


def test_a_drop_is_worded_as_one_though_it_ends_in_a_larger_overshoot():
    x = 40 + np.random.default_rng(0).normal(size=4000)
    x[2000:2170] -= 20
    x[2170] += 40
    (incident,) = findings_of(table(x)).incidents
    assert "ran low" in incident.reason
    assert incident.expected == pytest.approx(40, abs=3)


def test_habitual_blanks_are_noted():
    x = base(np.random.default_rng(0))
    for start in range(100, 4000, 170):
        x[start : start + 15] = np.nan
    findings = findings_of(table(x))
    assert findings.incidents == []
    assert any("not reported as gaps (23)" in note for note in findings.notes)


def test_the_demo_finds_its_faults_and_seldom_anything_else():
    wrong = []
    for demo in map(example, range(6)):
        frame = pd.DataFrame(demo.values, columns=demo.channels).assign(time=demo.time)
        wanted = [(fault.rows[0], fault.rows[-1], fault.kind, fault.channel) for fault in demo.faults]
        incidents = findings_of(frame).incidents
        assert overlooked(incidents, wanted) is None
        wrong.append(mismatch(incidents, wanted))
    assert wrong[0] is None and wrong.count(None) >= 5, wrong


def test_every_real_export_is_checked_and_the_clean_ones_are_silent(shared):
    exports = shared / "data" / "exports"
    paths = [
        *exports.glob("nab/*/*.csv*"),
        *exports.glob("skab/*/*.csv*"),
        exports / "gecco-water-quality.csv.gz",
    ]
    counts = {path: len(findings_of(path).incidents) for path in paths}
    assert len(counts) == 34
    assert [count for path, count in counts.items() if path.parent.name == "artificialNoAnomaly"] == [0] * 5
    assert all(count for path, count in counts.items() if path.parent.name == "artificialWithAnomaly")


def test_plain_noise_seldom_raises_anything_even_at_high_sensitivity():
    healthy = np.random.default_rng(0).normal(size=(200, 1000))
    assert sum(bool(findings_of(x, detector="zscore", sensitivity="high").incidents) for x in healthy) <= 3


def test_a_dip_inside_a_longer_one_is_told_whole():
    x = 80 + np.random.default_rng(0).normal(size=6000)
    x[3000:3200] -= 50 * np.hanning(200)
    x[3100:3102] -= [20, 15]
    (incident,) = findings_of(x, detector="zscore").incidents
    assert incident.observed == x.min()
    assert incident.expected > 60


@pytest.mark.parametrize("seed", range(3))
def test_days_that_are_wet_by_chance_are_no_special_days(seed):
    rng = np.random.default_rng(seed)
    rain = (rng.random(1461) < 0.4) * rng.exponential(7, 1461)
    notes = offbeat.detect(table(rain, step="1D")).notes
    assert not [note for note in notes if "more days" in note], "chance may give one or two"


@pytest.mark.parametrize("day", [24, 288])
@pytest.mark.parametrize("days", [4.5, 5.5])
def test_a_near_outage_that_fills_over_a_third_of_the_rows_is_one_fault(day, days):
    usual = 200 + 120 * np.sin(2 * np.pi * np.arange(14 * day) / day)
    first, stop = int(6.2 * day), int(6.2 * day) + int(days * day)
    usual[first:stop] *= 0.1
    frame = table(np.random.default_rng(1).poisson(usual), step=pd.Timedelta("1D") / day)
    assert [(one.start_row, one.end_row) for one in offbeat.detect(frame).incidents] == [(first, stop - 1)]
