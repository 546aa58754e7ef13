import os

from click.testing import CliRunner

from offbeat.cli import main
from offbeat.core.files import atomic_text


def test_two_writers_of_one_file_leave_each_others_drafts_alone(tmp_path):
    path = tmp_path / "out"
    with atomic_text(path) as slow:
        slow.write("slow")
        slow.flush()
        with atomic_text(path) as quick:
            quick.write("quick")
        assert path.read_text() == "quick"
    assert path.read_text() == "slow" and list(tmp_path.iterdir()) == [path]


def test_a_write_removes_only_its_own_files_abandoned_drafts(tmp_path):
    drafts = {}
    for name in "a", "b":
        with atomic_text(tmp_path / name):
            [drafts[name]] = tmp_path.glob(".*.part")
    for draft in drafts.values():
        draft.touch()
        os.utime(draft, (0, 0))
    with atomic_text(tmp_path / "a"):
        pass
    assert list(tmp_path.glob(".*.part")) == [drafts["b"]]


def test_one_output_does_not_replace_another(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--report", f"{tmp_path}/x", "--data", f"{tmp_path}/./x"])
    assert result.exit_code == 2 and "same file" in result.stderr
