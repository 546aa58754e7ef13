"""Where kernels are kept, and what happens when that place is not to be trusted."""

import logging
import os
import runpy
import tempfile

import numba
import pytest

from offbeat.core import compiled

SOURCE = "from offbeat.core.compiled import kernel\n\n@kernel\ndef twice(x):\n    return 2 * x\n"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Runs a kernel as a new process would, with only the temporary folder to write in. Was it compiled?"""
    (tmp_path / "doubling.py").write_text(SOURCE)
    (tmp_path / "__pycache__").touch()
    tmp_path.chmod(0o700)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, os.devnull)

    def compiles():
        twice = runpy.run_path(str(tmp_path / "doubling.py"), run_name=__name__)["twice"]
        assert twice(21) == 42
        return not twice.stats.cache_hits

    return compiles


@pytest.fixture
def folder(tmp_path):
    return tmp_path / f"offbeat-kernels-{os.geteuid()}"


def test_the_temporary_folder_is_private(compiles, folder):
    assert [compiles(), compiles()] == [True, False]
    assert folder.stat().st_mode & 0o777 == 0o700
    assert numba.config.CACHE_DIR == ""


@pytest.mark.parametrize("flaw", ["open to others", "a link", "another user's", "replaceable"])
def test_a_folder_that_others_could_fill_is_not_used(compiles, folder, monkeypatch, caplog, flaw):
    compiles()
    if flaw == "open to others":
        folder.chmod(0o777)
    elif flaw == "a link":
        folder.symlink_to(folder.rename(folder.with_name("elsewhere")))
    elif flaw == "another user's":
        other = os.geteuid() + 1
        folder.rename(folder.with_name(f"offbeat-kernels-{other}"))
        monkeypatch.setattr(os, "geteuid", lambda: other)
    else:
        folder.parent.chmod(0o777)
    compiled._say_compiling.cache_clear()
    with caplog.at_level(logging.INFO, "offbeat.compiled"):
        assert compiles()
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_another_installation_compiles_anew(compiles, monkeypatch):
    compiles()
    monkeypatch.setattr(compiled, "_INSTALLED", 0)
    assert compiles()
