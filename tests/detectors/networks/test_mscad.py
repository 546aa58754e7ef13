import random

import numpy as np
import pytest
import torch

import offbeat
from offbeat.core import gpu
from offbeat.core.errors import InputError
from offbeat.detectors.networks import CARE, MSCAD
from offbeat.testing import check_detector
from tests.detectors.networks.plain import Plain

TINY = {"window": 32, "patch_sizes": [4, 16], "steps": 60}


def waves(rows=600, channels=1):
    t = np.arange(rows)[:, None]
    return np.sin(t / (4 + np.arange(channels))) + np.random.default_rng(0).normal(0, 0.05, (rows, channels))


def rank_agreement(first, second):
    return np.corrcoef(first.argsort().argsort(), second.argsort().argsort())[0, 1]


@pytest.fixture(scope="module")
def fitted():
    return MSCAD("small", **TINY).fit(waves(400, 3))


def test_the_paper_preset_passes_the_checks():
    check_detector(MSCAD("paper", width=8, window=16, patch_sizes=[8, 16], steps=1, stride=16), channels=(2,))


def test_the_default_preset_follows_the_device(monkeypatch):
    for has_gpu, device, width in [(False, None, 32), (True, None, 256), (True, "cpu", 32)]:
        monkeypatch.setattr(gpu, "is_usable", lambda has_gpu=has_gpu: has_gpu)
        assert MSCAD(device=device).settings().width == width


def test_the_paper_preset_scores_as_the_plain_one_and_bfloat16_keeps_the_ranking():
    x = waves(260)
    detector = MSCAD("paper", width=16, steps=5, batch=8, bfloat16=False).fit(x[:200])
    expected = Plain(16).like(detector.network).errors((x[:, 0] - x[:200].mean()) / x[:200].std())
    np.testing.assert_allclose(detector.errors(x)[:, 0], expected, rtol=1e-4)
    rounded = MSCAD(bfloat16=True).restore(detector.state()).score(x)
    assert not np.array_equal(rounded, detector.score(x))
    assert rank_agreement(rounded, expected.mean(1)) > 0.999


def test_errors_by_channel_and_scale_find_the_fault_and_average_to_the_score(fitted):
    x = waves(600, 3)
    x[500, 1] += 4
    errors, evidence = fitted.errors(x), fitted.explain(x)
    assert errors.shape == (600, 3, 2)
    np.testing.assert_allclose(errors.mean(2), evidence.channel_scores, rtol=1e-5)
    np.testing.assert_allclose(errors.mean((1, 2)), fitted.score(x), rtol=1e-5)
    row, channel = np.unravel_index(evidence.channel_scores.argmax(), x.shape)
    assert (abs(row - 500) <= 4, channel) == (True, 1)


def test_chosen_windows_score_as_they_do_in_a_series(fitted):
    window = waves(32, 3)
    np.testing.assert_allclose(fitted.score_windows(window[None])[0], fitted.score(window), rtol=1e-5)


@pytest.mark.parametrize("fault", [5, 1e38, -1e300])
def test_the_last_row_is_seen_and_distant_rows_do_not_feel_it(fitted, fault):
    x = waves(403, 3)
    usual = fitted.score(x)
    x[-1, 0] = fault
    scores = fitted.score(x)
    assert usual.max() < scores[-1] < np.inf
    np.testing.assert_array_equal(scores[:-32], usual[:-32])


def test_units_do_not_matter():
    detector = MSCAD("small", **TINY | {"steps": 3})
    np.testing.assert_allclose(detector.scan(waves() * 1e-12), detector.scan(waves() + 1e6), rtol=1e-3)


def test_the_seed_decides_and_global_generators_are_left_alone(capfd):
    def generators():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002

    def scores(seed):
        backend = MSCAD("small", **TINY | {"steps": 2}, dropout=0.1, seed=seed)
        return CARE(backend, min_steps=0, gate_min_steps=0, epochs=1, gate_epochs=1, seed=seed).scan(
            waves(200)
        )

    before, first = generators(), scores(1)
    assert generators() == before
    torch.rand(1)
    with torch.inference_mode():
        np.testing.assert_array_equal(scores(1), first)
    assert not np.array_equal(scores(2), first)
    assert capfd.readouterr() == ("", "")


def test_weights_of_another_shape_are_refused(fitted):
    with pytest.raises(InputError, match="do not fit"):
        MSCAD().restore(fitted.state() | {"weights.branches.0.positions": np.zeros((2, 2))})


@pytest.mark.parametrize(
    "slip",
    [
        {"preset": "big"},
        {"bridge": "attention"},
        {"window": 32},
        {"patch_sizes": 4},
        {"patch_sizes": [4, 4]},
        {"width": 30, "heads": 4},
        {"stride": 200},
        {"steps": 0},
        {"steps": 2.5},
        {"rate": float("nan")},
        {"device": "tpu"},
    ],
)
def test_a_slip_is_refused_by_name(slip):
    with pytest.raises(InputError, match=next(iter(slip))):
        offbeat.detector("mscad", **slip)


@pytest.mark.skipif(not gpu.is_usable(), reason="needs a GPU")
def test_what_a_gpu_trains_finds_the_fault_and_scores_alike_on_the_cpu():
    x = waves(1600)
    x[1400] += 4
    before = torch.cuda.get_rng_state()
    care = CARE(MSCAD(epochs=10), min_steps=500).fit(x[:1200])
    assert torch.equal(torch.cuda.get_rng_state(), before)
    assert all(
        weights.is_cuda
        for net in (care.prefilter, care.fitted_backend.network)
        for weights in net.parameters()
    )
    assert abs(care.score(x).argmax() - 1400) < 64
    on_cpu = MSCAD(device="cpu", bfloat16=False).restore(care.fitted_backend.state())
    assert rank_agreement(on_cpu.score(x), care.fitted_backend.score(x)) > 0.99
