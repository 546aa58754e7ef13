"""Fields, options and refusals."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.core.errors import InputError
from offbeat.core.evidence import Evidence
from offbeat.detectors import detector
from tests.engine.cases import DAY, base, sine, table
from tests.engine.test_evidence import Told
from tests.findings import findings_of


def planted(**changes):
    x = base(np.random.default_rng(0))
    for name, size in changes.items():
        x[int(name.removeprefix("at"))] += size
    return x


def starts(data, **options):
    return [incident.start_row for incident in findings_of(data, **options).incidents]


def test_every_field_of_a_spike():
    x = planted(at1000=15, at2500=40)
    small, large = findings_of(table(x)).incidents
    assert 1 < small.severity < large.severity
    assert json.loads(json.dumps(large.to_dict())) == {
        "series": None,
        "kind": "spike",
        "severity": large.severity,
        "start": "2025-01-14T16:20:00",
        "end": "2025-01-14T16:20:00",
        "start_row": 2500,
        "end_row": 2500,
        "channels": ["a"],
        "observed": x[2500],
        "expected": pytest.approx(50 + sine()[2500], abs=1.5),
        "reason": f"a rose {x[2500] / large.expected - 1:.0%} to {x[2500]:.3g}, "
        f"where about {large.expected:.3g} is usual at this time of day",
    }


def test_rows_and_scores_are_the_inputs_own_in_any_order():
    frame = table(planted(at1000=40))
    order = np.random.default_rng(0).permutation(len(frame))
    findings = findings_of(frame.iloc[order])
    assert [order[incident.start_row] for incident in findings.incidents] == [1000]
    np.testing.assert_array_equal(findings.scores, findings_of(frame).scores[order])


def test_times_keep_their_zone():
    (incident,) = findings_of(table(planted(at12=40)), timezone="Europe/Berlin").incidents
    assert incident.start == "2025-01-06T01:00:00+01:00"


def test_a_blank_cell_is_noted_has_no_score_and_changes_no_incident():
    findings = findings_of(table(planted(at500=np.nan, at1000=40)))
    assert [incident.start_row for incident in findings.incidents] == [1000]
    assert np.flatnonzero(np.isnan(findings.scores)).tolist() == [500]
    assert findings.notes


def test_direction():
    frame = table(planted(at1000=30, at2500=-30))
    assert [starts(frame, direction=way) for way in ("up", "down", "both")] == [[1000], [2500], [1000, 2500]]


def test_sensitivity_moves_the_limit():
    frame = table(planted(**{f"at{300 + 410 * k}": size for k, size in enumerate([6, 7, 8, 9, 10, 12, 40])}))
    low, normal, high = (set(starts(frame, sensitivity=level)) for level in ("low", "normal", "high"))
    assert set() < low < normal < high


@pytest.mark.parametrize(
    "least", [6, "6", "30m", "0.5h", "20min 600s", timedelta(minutes=30), np.timedelta64(30, "m")]
)
def test_min_duration(least):
    x = planted()
    x[1000:1005] += 30
    x[2500:2506] += 30
    assert starts(table(x), min_duration=least) == [2500]


def test_a_lasting_step_and_a_gap_outlast_min_duration():
    x = planted()
    x[2500:] += 20
    assert starts(table(x).drop(range(1000, 1300)), min_duration="6h") == [999, 2200]
    assert starts(table(x).drop(range(1000, 1300)), min_duration=72) == [999, 2200]


@pytest.mark.parametrize("until", [7 * DAY, str(7 * DAY), "2025-01-13", pd.Timestamp("2025-01-13")])
def test_nothing_in_the_normal_part_is_reported(until):
    frame = table(planted(at1000=30, at3500=90))
    assert starts(frame, normal_until=until, detector="zscore") == [3500]


def test_faults_after_the_normal_part_never_become_habit():
    rows = 2050 + np.random.default_rng(0).integers(14, 24, 100).cumsum()
    frame = table(planted(**{f"at{row}": 30 for row in rows}))
    found = findings_of(frame, normal_until=2000).incidents
    assert all(any(i.start_row <= row <= i.end_row for i in found) for row in rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": "extreme"}, "choose from low, normal, high"),
        ({"direction": "left"}, "choose from up, down, both"),
        ({"min_duration": "soon"}, "like 90s"),
        ({"min_duration": "3 months"}, "like 90s"),
        ({"min_duration": "999999999w"}, "like 90s"),
        ({"min_change": "a lot"}, "such as 30%"),
        ({"min_change": -3}, "such as 30%"),
        ({"holidays": "Narnia"}, "such as US"),
        ({"holidays": "DE-XX"}, "DE-BY"),
        ({"normal_until": 9}, "at least 10"),
        ({"planned": [("2025-01-08", "2025-01-07")]}, "ends before it starts"),
        ({"planned": [("soon", "2025-01-07")]}, "'soon'"),
        ({"planned": [{"when": "2025-01-07"}]}, "start and end"),
        ({"planned": [(5, 9)]}, "as times"),
        ({"planned": [("2025-01-07T00:00Z", "2025-01-08T00:00Z")]}, "no zone"),
        ({"min_duration": -3}, "like 90s"),
        ({"normal_until": "03/04/2025"}, "like 2025-03-10"),
        ({"normal_until": "2025-13-40"}, "like 2025-03-10"),
        ({"normal_until": "2020-01-01"}, "No row comes before"),
        ({"normal_until": "2030-01-01"}, "covers all 4,032 rows"),
        ({"normal_until": "2025-01-10T00:00Z"}, "no zone"),
        ({"detector": 3}, "detector's name"),
        ({"detector": detector("zscore"), "parameters": {"a": 1}}, "Parameters go with"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        findings_of(table(planted()), **options)


@pytest.mark.parametrize("options", [{"min_duration": "5m"}, {"normal_until": "2025-01-10"}])
def test_times_in_options_need_a_time_column(options):
    with pytest.raises(InputError, match="count of rows"):
        findings_of(planted(), **options)


@pytest.mark.parametrize("rows", [1, 9])
def test_too_few_rows_are_refused(rows):
    with pytest.raises(InputError, match="Too few rows"):
        findings_of(table(planted()[:rows]))


def test_one_bad_series_does_not_end_the_run():
    good, bad = table(planted(at1000=40)).assign(host="web"), table(planted()[:5]).assign(host="new")
    findings = findings_of(pd.concat([bad, good]), id="host")
    assert [(incident.series, incident.start_row) for incident in findings.incidents] == [("web", 1005)]
    assert list(findings.unchecked) == ["new"]
    assert np.flatnonzero(np.isnan(findings.scores)).tolist() == [0, 1, 2, 3, 4]


def test_an_id_with_no_values_is_unchecked():
    good = table(planted()).assign(host="web")
    findings = findings_of(pd.concat([good, good.assign(host="dead", a=np.nan)]), id="host")
    assert findings.unchecked == {"dead": "There are no values to check."}


def test_a_channel_with_too_few_values_is_unchecked():
    frame = table(planted()).assign(b=lambda frame: frame["a"].where(frame.index % 500 == 0))
    assert list(findings_of(frame).unchecked) == ["b"]
    assert list(findings_of(frame.assign(host="web"), id="host").unchecked) == ["web:b"]


def test_broken_scores_never_read_as_healthy():
    with pytest.raises(InputError, match="finite score"):
        findings_of(planted(), detector=Told(Evidence(np.full(14 * DAY, np.nan))))


def test_the_callers_detector_keeps_its_history():
    fitted = detector("zscore").fit([1, 2, 3])
    findings_of(planted(), detector=fitted)
    assert fitted.score([2]).tolist() == [0]


PIECES = st.tuples(
    st.sampled_from(["noise", "flat", "blank", "ramp", "counts", "wave"]),
    st.integers(1, 400),
    st.sampled_from([0, 1e-6, 1, -7, 1e3, 1e12]),
)


@pytest.mark.filterwarnings("error")
@given(
    st.lists(PIECES, min_size=1, max_size=8),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([None, 10, 25]),
)
def test_any_patchwork_gives_well_formed_incidents(pieces, channels, timed, normal):
    rng = np.random.default_rng(0)
    make = {
        "noise": lambda n: rng.normal(size=n),
        "flat": np.ones,
        "blank": lambda n: np.full(n, np.nan),
        "ramp": np.arange,
        "counts": lambda n: rng.poisson(0.3, n),
        "wave": lambda n: np.sin(np.arange(n) / 3),
    }
    column = np.concatenate([np.zeros(30), *(make[kind](rows) * size for kind, rows, size in pieces)])
    x = np.column_stack([np.roll(column, 17 * k) for k in range(channels)])
    (checked,) = findings_of(
        table(x, step="1h") if timed else x, detector="zscore", normal_until=normal
    ).checked
    assert checked.spans == sorted(checked.spans)
    for incident, (start, stop) in zip(checked.incidents, checked.spans, strict=True):
        assert 0 <= start == incident.start_row <= incident.end_row == stop - 1 < len(x)
        assert incident.severity >= 1 and incident.channels and stop > (normal or 0)
        json.dumps(incident.to_dict(), allow_nan=False)
