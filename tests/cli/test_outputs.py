"""No command replaces a file of the user's, or prints a secret."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import offbeat
from tests.service.test_watch import run

COMMANDS = [
    "demo --data mine.csv",
    "demo --report mine.html",
    "detect in.csv --scores mine.csv",
    "detect in.csv --baseline mine.csv",
    "detect in.csv --report mine.html",
    "fit in.csv -o mine.txt",
    "inject in.csv -o mine.csv",
    "inject in.csv -o out.csv --key mine.csv",
    "watch in.csv --once --model m --baseline mine.csv",
    "watch in.csv --once --model m --state mine.txt",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": np.random.default_rng(0).normal(size=300)}).to_csv("in.csv", index=False)
    offbeat.fit("in.csv").save("m")


@pytest.mark.parametrize("command", COMMANDS)
def test_only_its_own_earlier_output_is_replaced(command):
    mine = Path(command.split()[-1])
    mine.write_text(text := "time,requests_per_s,cpu_percent,latency_ms,memory_gb\n2026-01-01,1,2,3,4\n")
    assert (run(*command.split()).exit_code, mine.read_text()) == (2, text)
    mine.unlink()
    for _ in range(2):
        assert "holds data other" not in run(*command.split()).stderr and mine.read_bytes() != text.encode()


@pytest.mark.parametrize(
    "command",
    [
        "detect {}",
        "detect in.csv {}",
        "fit {} -o new",
        "watch {} --model m",
        "evaluate {}",
        "inject {} -o o.csv",
        "detect in.csv --model {}",
        "detect in.csv --planned {}",
        "demo {}",
        "detect in.csv --scores {}",
        "bench {}",
    ],
)
@pytest.mark.parametrize(
    "address", ["http://user:secret@127.0.0.1:9/?api_key=KEY", "user:secret@127.0.0.1:9"]
)
def test_an_address_in_place_of_a_file_is_never_shown(command, address):
    done = run(*command.format(address).split())
    assert done.exit_code == 2 and "secret" not in done.output and "KEY" not in done.output
    assert "--prometheus" in done.output or command.startswith("demo")
