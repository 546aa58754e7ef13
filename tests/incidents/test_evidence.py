"""What the verdict makes of each part of a detector's evidence."""

import numpy as np
import pytest

from offbeat import io, pipeline
from offbeat.detectors import detector
from offbeat.evidence import Evidence
from offbeat.incidents import Options, judge, survey
from offbeat.rhythm import rhythms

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


def found(x, scores, **evidence):
    return judge(survey(io.read(x), rhythms, Options()), Evidence(scores, **evidence)).incidents


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1, 0), (1e6, 0), (1, -1000)])
def test_bare_scores_get_blame_and_expected_values(scale, offset):
    x, rows = heartbeats()
    assert found(x, scores_high_at(x) * scale + offset) == []
    # Both stand out in the scores, but only one does in the data.
    (incident,) = found(x, scores_high_at(x, rows[50], rows[20]) * scale + offset)
    assert (incident.kind, incident.start) == ("pattern", rows[50] - 4)
    assert incident.channels == io.read(x).channels[1:]
    assert abs(incident.observed - incident.expected) > 0.5


def test_held_out_scores_set_the_limit():
    x, rows = heartbeats()
    scores = scores_high_at(x, rows[50])
    assert len(found(x, scores, held_out=scores_high_at(x))) == 1
    assert found(x, scores, held_out=1.1 * scores_high_at(x, 100)) == []
    # Scores that are high in many places are habit, unless the held-out ones show otherwise.
    everywhere = scores_high_at(x, *rows[::2])
    assert found(x, everywhere) == []
    assert [i.start for i in found(x, everywhere, held_out=scores_high_at(x))] == [rows[50] - 4]


def test_the_detectors_expected_stretch_is_told_and_can_clear_a_stretch():
    x, rows = heartbeats()
    scores, mended = scores_high_at(x, rows[50]), x.copy()
    mended[rows[50] : rows[50] + 16, 1] = 3 * BEAT
    (incident,) = found(x, scores, expected=lambda start, stop: mended[start:stop])
    assert abs(incident.expected) == pytest.approx(3, abs=0.3)
    assert found(x, scores, expected=lambda start, stop: x[start:stop]) == []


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
    (incident,) = pipeline.run(x).incidents
    assert (incident.observed, incident.expected) == (x[4010], pytest.approx(0, abs=3))


def test_neighbors_finds_the_wrong_beat_by_scanning_and_from_a_history():
    x, rows = heartbeats()
    fitted = detector("neighbors").fit(x[: rows[40]])
    later = judge(survey(io.read(x[rows[40] :]), rhythms, Options()), fitted.explain(x[rows[40] :])).incidents
    for (incident,), row in (pipeline.run(x).incidents, rows[50]), (later, rows[50] - rows[40]):
        assert incident.start <= row + 8 <= incident.end
        assert incident.channels == io.read(x).channels[1:]
