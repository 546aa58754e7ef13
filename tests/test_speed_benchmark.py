"""The speed benchmark runs, and compares like with like. Nothing here depends on a time."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.speed import calls
from benchmarks.speed.cases import PARTS, Call
from benchmarks.speed.sizes import SIZES


def test_a_part_prints_its_rows():
    command = [sys.executable, "-m", "benchmarks.speed", "reading", "--small"]
    _, _, row = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True).splitlines()
    cells = [cell.strip() for cell in row.split("|")[1:-1]]
    assert (cells[0], cells[1], cells[4]) == ("`read`, CSV", "4,000", "pandas")
    assert float(cells[-1]) > 0


def test_every_case_names_a_size_and_calls_that_exist():
    for case in (case for cases in PARTS.values() for case in cases):
        assert case.size in SIZES
        assert all(
            hasattr(calls, way.words.split()[0]) for way in (case.ours, case.peer) if isinstance(way, Call)
        )


@pytest.mark.parametrize("size", ["small", "live-5"])
def test_plain_numpy_gives_the_spectral_scores(size):
    np.testing.assert_allclose(calls.spectral(size)(), calls.plain_spectral(size)(), rtol=1e-3, atol=1e-6)
