import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Each of pytest's workers inherits these. With a pool of spinning threads each, they slow one another down.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public development data, which lies beside the checkout and is not part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the development data in ../shared is absent")
    return folder


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """Loading a plug-in adds its folder, where a later test would find the wrong module of that name."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
