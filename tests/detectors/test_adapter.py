import sys
from pathlib import Path

import numpy as np
import pytest
from pyod.models.knn import KNN
from sklearn.cluster import KMeans

import offbeat
from offbeat.detectors import windowed
from offbeat.detectors.adapter import SlidingWindow
from offbeat.testing import check_detector

X = np.sin(np.arange(900) / 4) + np.random.default_rng(0).normal(0, 0.05, 900)
X[700:720] = 2.5

PLUGINS = """
import offbeat

class Native(offbeat.Detector):
    def __init__(self, gain=1): self.gain = gain
    def _fit(self, history): self.mean_ = history.mean()
    def _score(self, x): return self.gain * abs(x[:, 0] - self.mean_)

class Plain:
    def __init__(self, gain=1): self.gain = gain
    def fit(self, history): self.mean = history.mean()
    def score(self, x):
        x -= self.mean
        return self.gain * abs(x[:, 0])

class Short(Plain):
    def score(self, x): return x[1:, 0]

class Blank(Plain):
    def score(self, x): return x[:, 0] * float("nan")

class Needy(Plain):
    def __init__(self, depth): pass
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own.py").write_text(PLUGINS)
    Path("broken.py").write_text("def (")
    yield
    sys.modules.pop("own", None)


@pytest.mark.parametrize(
    "name",
    [
        "sklearn.ensemble:IsolationForest",
        "sklearn.neighbors:LocalOutlierFactor",
        "sklearn.cluster:KMeans",
        "sklearn.decomposition:PCA",
        "sklearn.svm:OneClassSVM",
        "pyod.models.iforest:IForest",
        "pyod.models.lof:LOF",
        "pyod.models.pca:PCA",
    ],
)
def test_classical_models_score_an_anomaly_highest_and_repeat_themselves(name):
    scores = offbeat.detector(name, window=10).scan(X, normal=500)
    assert 695 <= scores.argmax() < 725
    assert np.array_equal(scores, offbeat.detector(name, window=10).scan(X, normal=500))


def test_a_row_gets_the_mean_of_its_windows_in_any_batch_size(monkeypatch):
    monkeypatch.setattr(windowed, "VALUES_PER_BATCH", 70)
    x = np.column_stack([X, 1000 * X[::-1]])[:100]
    standard = (x - x[:60].mean(axis=0)) / x[:60].std(axis=0)
    windows = np.array([standard[start : start + 5].ravel() for start in range(96)])
    nearest = np.linalg.norm(windows[:, None] - windows[:56], axis=2).min(axis=1)
    expected = [nearest[max(0, row - 4) : row + 1].mean() for row in range(100)]
    assert SlidingWindow(KNN(n_neighbors=1), 5).fit(x[:60]).score(x) == pytest.approx(expected, abs=1e-6)


def test_in_a_scan_a_training_window_is_not_its_own_neighbour():
    scores = offbeat.detector("pyod.models.knn:KNN", n_neighbors=1, window=30).scan(X)
    assert scores.min() > 0.01 and 690 <= scores.argmax() < 730


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_the_adapters_pass_the_checks_of_every_detector(plugins):
    model = KMeans(2)
    check_detector(SlidingWindow(model, max_windows=200))
    check_detector(offbeat.detector("own:Plain"))
    assert model.random_state is None and not hasattr(model, "cluster_centers_")


@pytest.mark.parametrize("name", ["own:Native", "own:Plain", "own.py:Native", "./own.py:Plain"])
def test_a_users_class_plugs_in(plugins, name):
    assert offbeat.detector(name, gain=2).scan(X) == pytest.approx(2 * abs(X - X.mean()))


@pytest.mark.parametrize("name", ["own:Native", "sklearn.cluster:KMeans"])
def test_detect_takes_plug_ins(plugins, name):
    result = offbeat.detect(X, detector=name, normal_until=500)
    assert 690 <= result.scores.argmax() < 730


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("absent:Thing", {}, "Cannot import absent"),
        ("absent.py:Thing", {}, "Cannot import absent.py"),
        ("broken:Thing", {}, "SyntaxError"),
        ("own:Thing", {}, "has no class 'Thing'"),
        ("pathlib:Path", {}, "is not a detector"),
        ("own:Plain", {"depth": 1}, "no parameter 'depth'; choose from gain"),
        ("own:Needy", {}, "Cannot make the detector"),
        ("own:Short", {}, r"shaped \(899,\) for 900 rows"),
        ("own:Blank", {}, "NaN or infinite"),
        ("sklearn.cluster:KMeans", {"k": 1}, "choose from window, max_windows, n_clusters"),
        ("sklearn.cluster:KMeans", {"n_clusters": -1}, "The model KMeans failed"),
        ("sklearn.cluster:KMeans", {"window": 900}, "from 1 to 899"),
        ("sklearn.cluster:KMeans", {"max_windows": "all"}, "whole number"),
        ("sklearn.preprocessing:StandardScaler", {}, "it has none of"),
    ],
)
def test_mistakes_are_named(plugins, name, parameters, message):
    with pytest.raises(offbeat.InputError, match=message):
        offbeat.detector(name, **parameters).scan(X)
