"""What the verdict makes of each part of a detector's evidence."""

import numpy as np
import pytest

from offbeat import io
from offbeat.core.evidence import Evidence
from offbeat.detectors import Detector
from tests.findings import findings_of

BEAT = np.sin(np.arange(16) * np.pi / 8)
ODD_BEAT = 0.6 * np.sin(np.arange(16) * np.pi / 2)


def heartbeats():
    """Sharp beats at uneven times in the second channel, one of which flutters."""
    rng = np.random.default_rng(0)
    x = 0.02 * rng.normal(size=(8000, 2))
    rows = 20 + np.cumsum(rng.integers(40, 90, 100))
    for row in rows:
        x[row : row + 16, 1] += ODD_BEAT if row == rows[50] else BEAT
    return x[: rows[-1] + 40], rows


def scores_high_at(x, *rows):
    scores = np.random.default_rng(1).normal(size=len(x))
    for row in rows:
        scores[row - 4 : row + 20] += 30
    return scores


class Told(Detector):
    def __init__(self, evidence):
        self.evidence = evidence

    def _fit(self, history):
        pass

    def _score(self, x):
        return self.evidence.scores

    def _explain(self, x):
        return self.evidence


def found(x, scores, **evidence):
    return findings_of(x, detector=Told(Evidence(scores, **evidence))).incidents


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1, 0), (1e6, 0), (1, -1000)])
def test_bare_scores_get_blame_and_expected_values(scale, offset):
    x, rows = heartbeats()
    assert found(x[:, 1], scores_high_at(x) * scale + offset) == []
    (incident,) = found(x[:, 1], scores_high_at(x, rows[50]) * scale + offset)
    assert incident.start <= rows[50] + 8 <= incident.end and incident.observed != incident.expected


def test_the_detectors_expected_stretch_is_told_for_an_odd_shape():
    x, rows = heartbeats()
    usual = x[:, 1:].copy()
    usual[rows[20] : rows[20] + 16, 0] = 3 * BEAT
    (incident,) = found(x[:, 1], scores_high_at(x, rows[20]), expected=lambda start, stop: usual[start:stop])
    assert incident.kind == "pattern" and incident.expected in 3 * BEAT


def test_the_detectors_channel_scores_weigh_in_the_blame():
    x = np.random.default_rng(0).normal(size=(4000, 2))
    x[2000:2016] += [20, 15]
    scores, names = scores_high_at(x, 2000), io.read(x).channels
    blame = np.ones(x.shape)
    assert [i.channels for i in found(x, scores, channel_scores=blame)] == [names]
    blame[2000:2016, 1] = 3
    assert [i.channels for i in found(x, scores, channel_scores=blame)] == [names[::-1]]


def test_surroundings_that_are_part_of_the_fault_are_not_called_usual():
    x = np.random.default_rng(0).normal(size=8000)
    x[4000:4021] += 30 * np.hanning(23)[1:-1]
    x[4010] += 500
    (incident,) = findings_of(x).incidents
    assert (incident.observed, incident.expected) == (x[4010], pytest.approx(0, abs=3))


def test_neighbors_finds_the_wrong_beat():
    x, rows = heartbeats()
    (incident,) = findings_of(x[:, 1]).incidents
    assert incident.start <= rows[50] + 8 <= incident.end
