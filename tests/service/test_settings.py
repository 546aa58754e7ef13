import shlex
from pathlib import Path

import pytest

from offbeat.cli.watch import command
from offbeat.service.settings import from_options
from tests.service.test_watch import run

EXAMPLES = Path(__file__).parents[2] / "examples"
TOP, QUERY = 'prometheus = "127.0.0.1:9"\n', '[[query]]\nname = "a"\nquery = "up"\n'


def test_a_query_overrides_the_command_which_overrides_the_top(tmp_path):
    top = TOP + 'step = "5m"\nlag = 90\nstate = "s"\nlabels = {a = "1"}\n'
    (tmp_path / "c").write_text(
        top + QUERY + 'step = "10s"\nlabels = {b = "2"}\n' + QUERY.replace('"a"', '"b"')
    )
    settings = from_options({"step": "2m"}, str(tmp_path / "c"))
    assert [(job.step, job.lag, job.labels) for job in settings.jobs] == [
        ("10s", "90", {"a": "1", "b": "2"}),
        ("2m", "90", {"a": "1"}),
    ]
    assert settings.state_of(settings.jobs[1]) == str(tmp_path / "s.b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TOP + QUERY + "sensitivty = 'low'",
            "'a': there is no key 'sensitivty' here; did you mean 'sensitivity'",
        ),
        (TOP + QUERY + "sensitivity = 'loud'", "key 'sensitivity': There is no sensitivity 'loud'"),
        (TOP + QUERY + "step = 'often'", "key 'step': Give --step as a duration"),
        (TOP + QUERY + "max-series = '5'", "key 'max-series': Give a whole number"),
        (TOP + QUERY + "listen = 9464", "put it above the first"),
        (TOP + QUERY + "labels = {'a b' = 'c'}", "key 'labels'"),
        (TOP + QUERY + "model = 'absent'", "key 'model': Cannot read"),
        (TOP + QUERY + "http-header = 'hunter2'", "key 'http-header': Give an HTTP header"),
        (TOP + "notify = 'nosuch://hunter2'\n" + QUERY, "key 'notify': Apprise does not know"),
        (TOP + "notify = '${OFFBEAT_UNSET}'\n" + QUERY, "OFFBEAT_UNSET is not set"),
        (TOP + "alertmanager = 'ftp://me:hunter2@127.0.0.1'\n" + QUERY, "key 'alertmanager'"),
        (TOP + QUERY + QUERY, "the key 'name' is that of an earlier query"),
        (TOP + QUERY.replace('"a"', '"../a"'), "key 'name'"),
        (TOP + "[[query]]\nquery = 'up'", "[[query]] 1: the key 'name' is missing"),
        (QUERY, "lacks the key 'prometheus'"),
        (TOP + "query = 'up'", "start each with a line [[query]]"),
        (TOP + "[[query", "is not valid TOML"),
    ],
)
def test_a_slip_is_refused_by_its_key(tmp_path, text, message):
    (tmp_path / "c").write_text(text)
    result = run("watch", "--once", "--config", tmp_path / "c")
    assert result.exit_code == 2 and message in result.stderr and "hunter2" not in result.stderr


def test_the_example_unit_starts_the_example_config():
    unit = dict(
        line.split("=", 1) for line in (EXAMPLES / "offbeat.service").read_text().splitlines() if "=" in line
    )
    options = command.make_context("watch", shlex.split(unit["ExecStart"])[2:]).params
    settings = from_options({}, str(EXAMPLES / Path(options["config"]).name))
    assert [job.name for job in settings.jobs] == ["requests", "load"] and settings.alertmanager
