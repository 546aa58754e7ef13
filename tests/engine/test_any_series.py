"""Whatever the data, the verdict is well formed."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.cases import table
from tests.findings import findings_of

SHAPES = [
    lambda rng, rows: rng.normal(size=rows),
    lambda rng, rows: rng.standard_cauchy(rows),
    lambda rng, rows: rng.normal(size=rows).cumsum(),
    lambda rng, rows: rng.poisson(0.02, rows) * rng.random(rows),
    lambda rng, rows: np.arange(rows) // rng.integers(1, 50) % rng.integers(2, 6),
    lambda rng, rows: np.sin(np.arange(rows) * np.pi / rng.choice([6, 12, 84])),
    lambda rng, rows: np.arange(rows),
    lambda rng, rows: np.zeros(rows),
]


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([10, 13, 30, 47, 100, 330, 1500]),
    st.lists(st.integers(0, len(SHAPES) - 1), min_size=1, max_size=4),
    st.sampled_from(["1s", "5min", "1h", "12h", "D", "B", "W", "MS"]),
    st.sampled_from(["up", "both"]),
    st.sampled_from([None, 12]),
)
def test_incidents_are_well_formed(seed, rows, shapes, step, direction, normal):
    rng = np.random.default_rng(seed)
    x = np.column_stack([SHAPES[k](rng, rows) * 10.0 ** rng.integers(-12, 12) for k in shapes])
    for start in rng.integers(rows, size=3):
        fault = x[start : start + rng.choice([1, 5, rows // 4]), : rng.integers(1, 5)]
        fault += rng.choice([0, 3, -50, np.nan if rows > 99 else 1]) * np.nanmax(np.abs(x))
    frame = table(x, "1990-01-01", step)
    findings = findings_of(
        frame, detector="zscore", direction=direction, normal_until=normal if rows > 12 else None
    )
    (checked,) = findings.checked
    assert np.isfinite(checked.expected).all()
    for incident in findings.incidents:
        json.dumps(incident.to_dict(), allow_nan=False)
        assert 0 <= incident.start_row <= incident.end_row < rows
        assert incident.severity >= 1
        assert incident.channels and set(incident.channels) <= set(frame.columns)
