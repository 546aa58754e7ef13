import sys

import pytest
from click.testing import CliRunner

from offbeat.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *words, **options: CliRunner().invoke(main, words, catch_exceptions=False, **options)
