"""The command as a process: its first run, a read-only install, Ctrl-C and closed pipes."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import offbeat

NEVER_ENDS = """
import time, offbeat

class Slow(offbeat.Detector):
    def _fit(self, history):
        time.sleep(600)

    def _score(self, x):
        return x[:, 0]
"""


@pytest.fixture(autouse=True)
def spike(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=600) + 30 * (np.arange(600) == 400)
    times = np.datetime64("2025-01-01T00:00") + np.arange(600)
    rows = (f"{time},{value:.2f}" for time, value in zip(times, values, strict=True))
    (tmp_path / "spike.csv").write_text("\n".join(["time,value", *rows]))
    (tmp_path / "slow.py").write_text(NEVER_ENDS)
    monkeypatch.chdir(tmp_path)


@contextmanager
def started(*arguments, **streams):
    """In a process group of its own, as a shell starts it."""
    with subprocess.Popen(
        [sys.executable, "-m", "offbeat", *arguments],
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def finished(*arguments):
    with started(*arguments) as process:
        printed, said = process.communicate(timeout=300)
    return process.returncode, printed, said


def after_ctrl_c(process):
    """The status, and whatever it still said."""
    os.killpg(process.pid, signal.SIGINT)
    return process.wait(timeout=120), process.stderr.read()


def test_a_read_only_install_with_no_home_compiles_once_and_says_so(tmp_path, monkeypatch):
    package = shutil.copytree(
        Path(offbeat.__file__).parent, tmp_path / "site/offbeat", ignore=shutil.ignore_patterns("__pycache__")
    )
    # Permissions do not bind root, but nobody can write inside a plain file.
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "tmp").mkdir(0o700)
    places = {"PYTHONPATH": package.parent, "HOME": os.devnull, "TMPDIR": tmp_path / "tmp"}
    for name, place in places.items():
        monkeypatch.setenv(name, str(place))
    for name in "NUMBA_CACHE_DIR", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)

    first, later = finished("detect", "spike.csv"), finished("detect", "spike.csv")
    assert first[:2] == later[:2] and first[0] == 0 and "spike" in first[1]
    assert (first[2].count("Compiling"), later[2].count("Compiling")) == (1, 0)
    assert list((tmp_path / "tmp").glob("offbeat-kernels-*/neighbors*/*.nbc"))


def test_a_warm_run_loads_no_library_that_it_does_not_need(monkeypatch):
    finished("detect", "spike.csv")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    loaded = {line.rpartition("|")[2].strip() for line in finished("detect", "spike.csv")[2].splitlines()}
    assert "numba" in loaded
    assert not loaded & {"pandas", "plotly", "joblib"}


@pytest.mark.parametrize("library", ["click", "numpy", "numba"])
def test_ctrl_c_during_imports(monkeypatch, library):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with started("detect", "-") as process:
        next(line for line in process.stderr if f" {library}." in line)
        os.killpg(process.pid, signal.SIGINT)
        said = [line for line in process.stderr if not line.startswith("import time:")]
        assert (process.wait(), said) == (130, [])


def test_ctrl_c_is_not_lost_in_an_import_that_swallows_it():
    swallows = (
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept BaseException:\n    pass\n"
    )
    Path("careless.py").write_text(swallows + NEVER_ENDS)
    assert finished("detect", "spike.csv", "--detector", "careless:Slow") == (130, "", "")


def test_ctrl_c_while_compiling(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    with started("detect", "spike.csv", "--scores", "scores.csv") as process:
        assert "Compiling" in process.stderr.readline()
        assert after_ctrl_c(process) == (130, "")
    assert not Path("scores.csv").exists()


@pytest.mark.parametrize("delay", [0, 0.1, 1.5])
def test_ctrl_c_while_workers_start_and_run(delay):
    shutil.copy("spike.csv", "other.csv")
    with started("detect", "spike.csv", "other.csv", "--jobs=2", "--detector=slow:Slow") as process:
        while not (workers := _workers(process)):
            assert process.poll() is None
            time.sleep(0.005)
        time.sleep(delay)
        assert after_ctrl_c(process) == (130, "")
        assert all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers)


def _workers(process):
    with suppress(psutil.Error):
        return [
            child for child in psutil.Process(process.pid).children() if "--process-name" in child.cmdline()
        ]


@pytest.mark.parametrize(
    ("arguments", "streams"),
    [
        ("--help", ["stdout"]),
        ("detect --help", ["stdout"]),
        ("detect spike.csv --format json", ["stdout", "stderr"]),
        ("inject spike.csv -o -", ["stdout"]),
    ],
)
def test_a_closed_pipe(arguments, streams):
    reader, writer = os.pipe()
    os.close(reader)
    with started(*arguments.split(), **dict.fromkeys(streams, writer)) as process:
        os.close(writer)
        said = process.communicate(timeout=300)[1]
    assert (process.returncode, said or "") == (141, "")
