import numpy as np
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import main
from offbeat.core.evidence import Evidence
from offbeat.detectors import REGISTRY, Detector
from offbeat.testing import check_detector
from tests.engine.monitor.feeds import QUICK


def test_the_help_names_every_detector():
    shown = CliRunner().invoke(main, ["detect", "--help"]).stdout
    assert all(name in shown for name in REGISTRY)


@pytest.mark.parametrize("name", REGISTRY)
def test_every_registered_detector_passes(name):
    check_detector(offbeat.detector(name, **QUICK.get(name, {})))


class Sound(Detector):
    def _fit(self, history):
        self.mean_ = history.mean(axis=0)

    def _score(self, x):
        return np.abs(x - self.mean_).sum(axis=1)


class DropsARow(Sound):
    def _score(self, x):
        return super()._score(x)[1:]


class TransposesChannelScores(Sound):
    def _explain(self, x):
        return Evidence(self._score(x), np.abs(x - self.mean_).T)


class WarmsUpWithNaN(Sound):
    def _score(self, x):
        return np.append(np.nan, super()._score(x)[1:])


class CentresInPlace(Sound):
    def _score(self, x):
        x -= self.mean_
        return np.abs(x).sum(axis=1)


class Unseeded(Sound):
    def _score(self, x):
        return super()._score(x) + np.random.default_rng().random(len(x))


class DividesBySpread(Sound):
    def _score(self, x):
        with np.errstate(all="ignore"):
            return super()._score(x) / x.std()


class NeedsAWholeWindow(Sound):
    def _score(self, x):
        return np.convolve(super()._score(x), np.ones(10), mode="same")


class KeepsAnObject(Sound):
    def _fit(self, history):
        super()._fit(history)
        self.extras_ = {"rows": len(history)}


class LosesPrecision(Sound):
    def state(self):
        return super().state() | {"mean_": self.mean_.round()}


def test_a_sound_detector_passes():
    check_detector(Sound())


@pytest.mark.parametrize(
    ("broken", "rule"),
    [
        (DropsARow, "length"),
        (TransposesChannelScores, "length"),
        (WarmsUpWithNaN, "finiteness"),
        (CentresInPlace, "input untouched"),
        (Unseeded, "seeding"),
        (DividesBySpread, "constant input"),
        (NeedsAWholeWindow, "short input"),
        (KeepsAnObject, "save and load"),
        (LosesPrecision, "save and load"),
    ],
)
def test_each_check_can_fail(broken, rule):
    with pytest.raises(AssertionError, match=f"{broken.__name__} fails the check '{rule}'"):
        check_detector(broken())
