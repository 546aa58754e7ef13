import os

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from offbeat.cli import main


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """data.csv in an empty working folder: eight series whose values all begin with 7391."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().startswith(("OPENAI_", "ANTHROPIC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    rng = np.random.default_rng(0)
    waves = [739150 + np.sin(np.arange(600) / (2 + k / 4)) + rng.normal(0, 0.02, 600) for k in range(8)]
    frame = pd.DataFrame(
        {"id": np.repeat(list("abcdefgh"), 600), "secret_name": np.concatenate(waves).round(3)}
    )
    frame.insert(0, "time", np.tile(pd.date_range("2025-03-03", periods=600, freq="h"), 8))
    frame.to_csv("data.csv", index=False)
    return frame


@pytest.fixture
def discover():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, ["discover", *map(str, arguments)])
        assert result.exit_code == status and "Traceback" not in result.output, result.output
        return result

    return invoke
