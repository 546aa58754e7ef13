"""The networks through the commands, saved models and the progress bar."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import offbeat
from offbeat.cli import bench, detect
from offbeat.core import progress
from offbeat.detectors.networks import CARE, MSCAD, training

BACKEND = {"preset": "small", "window": 32, "patch_sizes": [4, 16], "width": 8, "steps": 20}
CASCADE = {"min_steps": 0, "gate_min_steps": 0, "rate": 0.01, "epochs": 3, "gate_epochs": 1}
SETTINGS = [f"{key}={value}".replace(" ", "") for key, value in CASCADE.items()] + [
    f"backend.{key}={value}".replace(" ", "") for key, value in BACKEND.items()
]
ROWS = np.arange(1200)
X = np.sin(ROWS / 5) + 0.1 * np.sin(ROWS**2) + 6 * (ROWS == 1000)


def test_detect_finds_the_spike_and_notes_the_share_routed(tmp_path):
    pd.DataFrame({"cpu": X}).to_csv(tmp_path / "a.csv", index=False)
    options = ["--detector=care", "--set=backend=mscad", *(f"--set={setting}" for setting in SETTINGS)]
    result = CliRunner().invoke(detect.command, [str(tmp_path / "a.csv"), "--format=json", *options])
    found = json.loads(result.stdout)
    assert [one["start_row"] <= 1000 <= one["end_row"] for one in found["incidents"]] == [True]
    assert any("of 147 windows" in note for note in found["notes"])


def test_bench_takes_a_backends_parameters(tmp_path):
    pd.DataFrame({"cpu": X, "Label": 1 * (abs(ROWS - 1000) < 5)}).to_csv(
        tmp_path / "1_A_tr_600.csv", index=False
    )
    spec, out = " ".join(["care", *SETTINGS]), tmp_path / "out.csv"
    result = CliRunner().invoke(
        bench.command, [str(tmp_path), "--detector", spec, "--jobs=1", f"--out={out}"]
    )
    assert result.exit_code == 0, result.output
    assert pd.read_csv(out)["vus_pr"].item() > 0.5


@pytest.mark.parametrize("cascade", [False, True])
def test_a_saved_model_loads_without_training_and_monitors(tmp_path, monkeypatch, cascade):
    detector = CARE(MSCAD(**BACKEND), **CASCADE) if cascade else MSCAD(**BACKEND)
    model = offbeat.fit(X[:900], detector=detector)
    model.save(tmp_path / "a.model")
    monkeypatch.delattr(training, "adam")
    events = offbeat.load(tmp_path / "a.model").monitor().update(X[900:])
    assert events == model.monitor().update(X[900:])
    assert any(event.start_row <= 100 <= event.end_row for event in events)


def test_a_stored_state_gives_its_stored_scores():
    """Saved models hold this state, so its names and meaning must last."""
    stored = dict(np.load(Path(__file__).with_name("care-state.npz")))
    expected = stored.pop("expected")
    np.testing.assert_allclose(CARE(device="cpu").restore(stored).score(X[800:]), expected, rtol=1e-3)


def test_the_bar_shows_training_when_asked(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress.bar():
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.join(5)
        MSCAD(**BACKEND).fit(X)
    assert "Training MSCAD" in capsys.readouterr().err


def test_without_torch_it_says_what_to_install():
    code = "import sys, offbeat; sys.modules['torch'] = None; offbeat.detector('care')"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert error.splitlines()[-1].endswith("pip install '.[torch]'")
