import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from offbeat.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **options: CliRunner().invoke(main, words, catch_exceptions=False, **options)


@pytest.fixture
def folder(tmp_path):
    """Four series in the TSB-AD layout, each with one event: three of family A, and one of B."""
    root = tmp_path / "data"
    root.mkdir()
    for number, (family, channels, suffix) in enumerate(
        [("A", 1, ""), ("A", 1, ".gz"), ("A", 1, ""), ("B", 2, "")]
    ):
        rows = 600 + number
        noise = np.random.default_rng(number).normal(0, 0.2, (rows, channels))
        table = pd.DataFrame(np.sin(np.arange(rows) * 2 * np.pi / 20)[:, None] + noise)
        table.loc[400:419, 0] += 1 + number
        table["Label"] = ((table.index >= 400) & (table.index < 420)).astype(int)
        table.to_csv(root / f"00{number}_{family}_id_1_Sensor_tr_200_1st_400.csv{suffix}", index=False)
    return root
