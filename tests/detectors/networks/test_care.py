import math

import numpy as np
import pytest
import torch
from scipy import stats

import offbeat
from offbeat.core.errors import InputError
from offbeat.detectors.networks import CARE
from offbeat.detectors.networks.alignment import Alignment
from offbeat.detectors.networks.prefilter import Gate, GateLoss, ResidualAutoencoder, summarise
from offbeat.detectors.windowed import WindowDetector
from offbeat.testing import check_detector

QUICK = {"min_steps": 0, "gate_min_steps": 0, "epochs": 2, "gate_epochs": 2, "batch": 256, "rate": 0.01}
X = np.sin(np.arange(2012) / 3)[:, None] + np.random.default_rng(0).normal(0, 0.1, (2012, 2))


class Spy(WindowDetector):
    """A user's own backend, which keeps what it is shown."""

    def __init__(self):
        self.seen = []

    def _fit(self, history):
        self.window_, self.stride_ = 16, 4

    def score_windows(self, windows):
        self.seen.extend(windows)
        return np.abs(windows).max(axis=(1, 2))


def shown(care, x):
    care.fitted_backend.seen = []
    evidence = care.explain(x)
    return care.fitted_backend.seen, evidence


@pytest.fixture(scope="module")
def state():
    return CARE(Spy(), **QUICK | {"min_steps": 200}).fit(X).state()


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        # The risky windows are the last two. Their shortfalls are 0 and 0.15, then 0.05 and 0.3.
        ((1, 0, 0), 0.5 / 16),
        # Only the middle two lie within 0.1 of the quantile.
        ((0, 1, 0), 0.15 / 16),
        ((0, 0, 1), (0.1**2 + 0.35**2 + 0.3**2 + 0.15**2) / 4),
        ((1, 2, 0.05), 0.5 / 16 + 0.3 / 16 + 0.05 * 0.06125),
    ],
)
def test_each_loss_on_a_worked_example(weights, expected):
    loss = GateLoss(0.7, 0.1, 0.1, *weights)
    confidence, ranks = torch.tensor([0.9, 0.65, 0.7, 0.85]), torch.tensor([0.1, 0.65, 0.75, 0.95])
    assert loss(confidence, ranks).item() == pytest.approx(expected)


def test_the_reconstruction_loss_and_the_features_on_a_worked_example():
    autoencoder, gate = ResidualAutoencoder(6, 16, 5), Gate(2, 3, structure_attention=True)
    assert sum(weights.numel() for weights in autoencoder.parameters()) == 112 + 544 + 528 + 85 + 96 + 102
    autoencoder.leave.load_state_dict({"weight": torch.zeros(6, 16), "bias": torch.ones(6)})
    errors = autoencoder(torch.tensor([[[6.0, 3, 2], [1, 3, 0]]]))
    assert errors.tolist() == [[[25, 4, 1], [0, 4, 1]]]
    assert [summarise(errors, stride)[1].item() for stride in (1, 2)] == [1, 4]
    features = []
    gate.attention.data = torch.tensor([math.log(3), 0])
    gate.first.register_forward_pre_hook(lambda _, given: features.extend(given[0][0].tolist()))
    gate(*summarise(errors, 1))
    assert features == pytest.approx([35 / 6, 1, 0.75 * 10 + 0.25 * 5 / 3])


@pytest.mark.parametrize("routing", ["gate", "error", "random"])
@pytest.mark.parametrize(("share", "count"), [(0.2, 100), (0.05, 25), (1, 500), (0, 1)])
def test_by_the_papers_rule_the_backend_receives_exactly_the_share(state, routing, share, count):
    care = CARE(Spy(), share=share, cut="batch", routing=routing).restore(state)
    seen, evidence = shown(care, X)
    assert len(seen) == len({window.tobytes() for window in seen}) == count
    assert care.share_routed_ == count / 500
    assert f"{count} of 500 windows" in evidence.notes[0]


def test_by_default_the_cut_is_the_historys_whatever_else_the_batch_holds(state):
    care, faulty = CARE(Spy()).restore(state), X.copy()
    faulty[400:] *= 4
    seen, usual = shown(care, X)
    assert 70 < len(seen) < 130
    seen, evidence = shown(care, faulty)
    assert len(seen) > 400
    np.testing.assert_allclose(evidence.scores[:380], usual.scores[:380], rtol=1e-5)


@pytest.mark.parametrize("row", [0, 5, 1001, 1002, 1003, 1004, 2011])
def test_no_row_goes_unseen(state, row):
    x = X.copy()
    x[row, 1] = 1e6
    assert abs(CARE(Spy(), share=0, cut="batch").restore(state).score(x).argmax() - row) < 16


def test_routing_everything_without_alignment_is_the_backend(state):
    scores = CARE(Spy(), share=1, alignment="none").restore(state).score(X)
    np.testing.assert_allclose(scores, Spy().scan(X))


def test_only_end_to_end_training_lets_the_gate_change_the_autoencoder():
    def weights(part, **changes):
        return next(getattr(CARE(Spy(), **QUICK, **changes).fit(X).prefilter, part).parameters())

    assert torch.equal(weights("autoencoder"), weights("autoencoder", confidence_weight=0))
    assert not torch.equal(*(weights("autoencoder", two_stage=False, confidence_weight=w) for w in (0, 1)))
    assert not torch.equal(weights("gate"), weights("gate", bipartite_weight=0))
    assert weights("gate", structure_attention=False).shape == (5, 2)


def test_structure_attention_learns_the_channel_that_the_backend_cares_for():
    class Second(Spy):
        def score_windows(self, windows):
            return windows[:, :, 1].var(axis=1)

    noise = np.random.default_rng(0).normal(size=(2000, 2))
    care = CARE(Second(), **QUICK | {"gate_min_steps": 200}, confidence_weight=0).fit(noise)
    assert care.prefilter.gate.attention.softmax(0)[1] > 0.6


def test_alignments_are_minus_the_log_survival():
    usual, new = np.sort(np.random.default_rng(0).lognormal(size=500)), np.array([0.1, 1, 5, 30])
    by_scipy = stats.lognorm(*stats.lognorm.fit(usual, floc=0)), stats.norm(*stats.norm.fit(usual))
    for kind, fitted in zip(("log-normal", "gaussian"), by_scipy, strict=True):
        np.testing.assert_allclose(Alignment(kind, usual)(new), -fitted.logsf(new), rtol=1e-6)
    np.testing.assert_allclose(Alignment("empirical", usual)(usual[[0, 250, 450]]), np.log([1, 2, 10]))
    np.testing.assert_array_equal(
        Alignment("log-normal", usual - 1)(new), Alignment("empirical", usual - 1)(new)
    )


@pytest.mark.parametrize("kind", ["log-normal", "gaussian", "empirical"])
@pytest.mark.parametrize("usual", [np.linspace(0.5, 2, 50), np.linspace(-3, 2, 50), np.zeros(9), np.ones(1)])
def test_extreme_scores_stay_finite_and_in_order(kind, usual):
    aligned = Alignment(kind, usual)(np.array([-1, 3, 1e3, 1e10, 1e30]))
    assert np.isfinite(aligned).all()
    assert (np.diff(aligned) > 0).all()


def test_a_pyod_backend_passes_the_checks_and_finds_a_fault():
    care = offbeat.detector("care", backend="pyod.models.knn:KNN", **{"backend.window": 4}, **QUICK)
    check_detector(care, channels=(2,))
    x = X.copy()
    x[1500, 0] += 4
    assert abs(care.scan(x, 1000).argmax() - 1500) < 4


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"backend": "zscore"}, "must score chosen windows"),
        ({"backend.wide": 3}, "no parameter 'wide'"),
        ({"backend": Spy(), "backend.window": 3}, "ready-made"),
        ({"share": 20}, "`share`"),
        ({"cut": "test"}, "history, batch"),
    ],
)
def test_a_slip_is_refused(slip, words):
    with pytest.raises(InputError, match=words):
        offbeat.detector("care", **slip)


@pytest.mark.parametrize("pattern", [[7], [0, 1, 3, 1]])
def test_in_an_unchanging_series_routed_windows_do_not_stand_out(pattern):
    x = np.resize(pattern, 600)
    assert (
        offbeat.detector("care", **{"backend.preset": "small", "backend.steps": 10}, **QUICK).scan(x).max()
        < 15
    )
