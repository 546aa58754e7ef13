"""The verdict on whole kinds of input, at the defaults."""

import numpy as np
import pandas as pd
import pytest

from offbeat import pipeline
from offbeat.synthetic import example
from tests.incidents.cases import CASES, DAY, base, mismatch, table
from tests.incidents.promises import PROMISES, a_million_clean_rows

SEEDS = 8


@pytest.mark.parametrize("name", PROMISES)
def test_each_promise_holds(name):
    """A threshold on random data is wrong now and then, so one seed may be."""
    wrong = [PROMISES[name](np.random.default_rng(seed)) for seed in range(SEEDS)]
    assert wrong.count(None) >= SEEDS - 1, wrong


def test_a_million_clean_rows_are_silent():
    assert a_million_clean_rows(np.random.default_rng(0)) is None


@pytest.mark.parametrize(
    "name", ["two_spikes", "lasting_step", "tuesday_like_sunday", "broken_relation", "growth_starts"]
)
def test_the_expected_values_agree_with_the_incident_and_follow_the_rest(name):
    (checked,) = pipeline.run(CASES[name](np.random.default_rng(0))[0]).checked
    values, outside = checked.series.values, np.ones(len(checked.series), dtype=bool)
    assert checked.incidents
    for incident, (start, stop) in zip(checked.incidents, checked.spans, strict=True):
        k = checked.series.channels.index(incident.channels[0])
        row = start + values[start:stop, k].tolist().index(incident.observed)
        assert checked.expected[row, k] == pytest.approx(incident.expected)
        outside[start:stop] = False
    assert ((values - checked.expected)[outside].std(axis=0) < 0.95 * values.std(axis=0)).all()


def test_severity_is_comparable_across_series():
    severities = []
    for seed, (level, noise) in enumerate([(0, 1), (1e6, 300), (-5, 0.001)]):
        x = np.random.default_rng(seed).normal(size=4000)
        x[2000] = 30
        (incident,) = pipeline.run(level + noise * x).incidents
        severities.append(incident.severity)
    assert max(severities) < 1.3 * min(severities)


@pytest.mark.parametrize(
    "name", ["daily", "heavy_tails", "huge_then_small", "lasting_step", "broken_relation"]
)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (3, -500)])
def test_units_do_not_matter(name, scale, offset):
    frame, _ = CASES[name](np.random.default_rng(0))
    changed = (frame.drop(columns="time") * scale + offset).assign(time=frame["time"])
    plain, other = (pipeline.run(data, detector="zscore").incidents for data in (frame, changed))
    assert [(i.kind, i.start, i.end, i.channels) for i in other] == [
        (i.kind, i.start, i.end, i.channels) for i in plain
    ]
    assert [i.severity for i in other] == pytest.approx([i.severity for i in plain], rel=0.02)


@pytest.mark.parametrize("rows", [100, 1000, 300_000])
def test_clean_rows_are_silent_and_a_spike_is_found_at_any_size(rows):
    x = np.random.default_rng(0).normal(size=rows)
    assert pipeline.run(x).incidents == []
    x[rows // 3] += 25
    assert [(i.start, i.end, i.kind) for i in pipeline.run(x).incidents] == [(rows // 3, rows // 3, "spike")]


def test_a_job_that_runs_at_about_the_same_time_each_night_is_routine():
    rng = np.random.default_rng(0)
    x = rng.normal(size=14 * DAY)
    x[np.arange(14) * DAY + rng.integers(22, 29, 14)] += 40
    x[2000] += 40
    findings = pipeline.run(table(x))
    assert [incident.start_row for incident in findings.incidents] == [2000]
    assert any("routine" in note for note in findings.notes)


def test_a_counters_incident_is_told_as_a_rate():
    rate = base(np.random.default_rng(0))
    counter = np.concatenate([rate[:2500].cumsum() + 1e6, rate[2500:].cumsum()])
    counter[1000:2500] += 300
    (incident,) = pipeline.run(table(counter)).incidents
    assert (incident.start_row, incident.observed) == (1000, pytest.approx(rate[1000] + 300))


def test_a_dead_channel_does_not_hide_a_spike_in_another():
    rng = np.random.default_rng(0)
    x = np.column_stack([base(rng), base(rng)])
    x[2000:, 0] = np.nan
    x[3000, 1] += 30
    assert (
        mismatch(pipeline.run(table(x)).incidents, [(2000, 4031, "gap", "a"), (3000, 3000, "spike", "b")])
        is None
    )


def test_a_long_fault_does_not_swallow_a_brief_one_in_another_channel():
    rng = np.random.default_rng(0)
    x = np.column_stack([base(rng), base(rng), base(rng)])
    x[2000:2600, 0] += 20
    x[2300, 1] += 30
    x[2002, 2] += 15
    assert [incident.channels for incident in pipeline.run(table(x)).incidents] == [["a", "c"], ["b"]]


def test_a_drop_is_worded_as_one_though_it_ends_in_a_larger_overshoot():
    x = 40 + np.random.default_rng(0).normal(size=4000)
    x[2000:2170] -= 20
    x[2170] += 40
    (incident,) = pipeline.run(table(x)).incidents
    assert "ran low" in incident.reason
    assert incident.expected == pytest.approx(40, abs=3)


def test_a_spell_of_like_dips_is_one_incident():
    x = np.random.default_rng(0).normal(size=50_000)
    x[20_000:20_600:100] -= 30
    x[40_000] -= 30
    spell, lone = pipeline.run(table(x)).incidents
    assert (spell.kind, spell.start_row, spell.end_row, lone.start_row) == ("dip", 20_000, 20_500, 40_000)
    assert "one of 6 departures" in spell.reason


def test_a_nightly_job_that_runs_hours_late_once_is_still_routine():
    rng = np.random.default_rng(0)
    x, rows = rng.normal(size=14 * DAY), np.arange(14) * DAY + rng.integers(22, 29, 14)
    rows[5] += 30
    x[rows] += 40
    assert pipeline.run(table(x)).incidents == []


def test_habitual_blanks_are_noted():
    x = base(np.random.default_rng(0))
    for start in range(100, 4000, 170):
        x[start : start + 15] = np.nan
    findings = pipeline.run(table(x))
    assert findings.incidents == []
    assert any("not reported as gaps (23)" in note for note in findings.notes)


@pytest.mark.parametrize("seed", range(6))
def test_the_demo_finds_its_faults_and_nothing_else(seed):
    demo = example(seed)
    frame = pd.DataFrame(demo.values, columns=demo.channels).assign(time=demo.time)
    wanted = [(fault.rows[0], fault.rows[-1], fault.kind, fault.channel) for fault in demo.faults]
    assert mismatch(pipeline.run(frame).incidents, wanted) is None


def test_every_real_export_is_checked_and_the_clean_ones_are_silent(shared):
    exports = shared / "data" / "exports"
    paths = [
        *exports.glob("nab/*/*.csv*"),
        *exports.glob("skab/*/*.csv*"),
        exports / "gecco-water-quality.csv.gz",
    ]
    counts = {path: len(pipeline.run(path).incidents) for path in paths}
    assert len(counts) == 34
    assert [count for path, count in counts.items() if path.parent.name == "artificialNoAnomaly"] == [0] * 5
    assert all(count for path, count in counts.items() if path.parent.name == "artificialWithAnomaly")


def test_each_sensitivity_keeps_to_its_share_of_false_alarms():
    healthy = np.random.default_rng(0).normal(size=(300, 1000))
    raised = {
        level: sum(bool(pipeline.run(x, detector="zscore", sensitivity=level).incidents) for x in healthy)
        for level in ("low", "normal", "high")
    }
    assert raised["low"] == 0
    assert raised["normal"] <= 300 / 100 < raised["high"] <= 300 / 4


def test_a_dip_inside_a_longer_one_is_told_whole():
    x = 80 + np.random.default_rng(0).normal(size=6000)
    x[3000:3200] -= 50 * np.hanning(200)
    x[3100:3102] -= [20, 15]
    (incident,) = pipeline.run(x, detector="zscore").incidents
    assert incident.observed == x.min()
    assert incident.expected > 60
