"""Every block of shell or Python in the manual runs.

A section gets a folder of its own, and a page's Python blocks share their names. A block that begins with a
file's name in a comment is saved as that file.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from offbeat.cli import main
from tests.docs.pages import commands, each_page, sections
from tests.research.discover.model_server import code as reply_with
from tests.research.discover.model_server import serving

# Installs, tests, measurements and other people's programs. `make wheel` covers installing.
NOT_RUN = re.compile(r"(\w+=\S+ )*(pip |make |pytest |export |python (-m )?benchmarks|dask |shinka_run )")
FIXTURES = {
    r"(http://)?localhost:9090": "prometheus_url",
    r"http://localhost:9093": "alertmanager_url",
    r"tcp://10\.0\.0\.5:8786": "scheduler",
    r"--listen 9464": "listen_option",
}
# So that what would run for long ends, and all paths are our own.
REWRITES = {
    r"tail -F": "tail",
    r"offbeat watch ": "offbeat watch --once ",
    r"--tries 50": "--tries 1",
    r"--once --prometheus": "--once --since 1h --prometheus",
    r"/mnt/lake": "lake",
}
PROGRAM = "import numpy as np\ndef score(train, test):\n    return np.abs(test - train.mean(0)).max(1)"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    """This Python's `offbeat` on the path, and a scripted language model in place of any real one."""
    for name in list(os.environ):
        if name.upper().startswith(("OPENAI_", "ANTHROPIC_", "OFFBEAT_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    sys.modules.pop("mine", None)  # other tests have plug-ins of that name
    with serving(reply_with(PROGRAM)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield
    sys.modules.pop("mine", None)


def on_our_servers(code, request):
    for pattern, fixture in FIXTURES.items():
        if re.search(pattern, code):
            code = re.sub(pattern, request.getfixturevalue(fixture), code)
    assert not re.search(r"localhost|://(?!127\.0\.0\.1:)", code), f"This would reach outside: {code}"
    return code


def run(command):
    for pattern, replacement in REWRITES.items():
        command = re.sub(pattern, replacement, command)
    program, *arguments = shlex.split(command)
    if program == "cd":
        return os.chdir(*arguments)
    if program == "offbeat" and not {"|", ">", "&&"} & set(arguments):  # a process costs a second more
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        status, output = result.exit_code, result.output
    else:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
        status, output = done.returncode, done.stderr
    assert status in ((0, 1) if "--exit-code" in arguments else (0,)), f"{command}\n{output}"
    assert "Traceback" not in output, f"{command}\n{output}"


@each_page
def test_the_examples_run(page, files, tmp_path, monkeypatch, request):
    names = {"__name__": "__main__"}
    for number, blocks in enumerate(filter(None, sections(page))):
        monkeypatch.chdir(shutil.copytree(files, tmp_path / str(number)))
        for language, code in blocks:
            if language == "sh":
                for command in commands(code):
                    if not NOT_RUN.match(command):
                        run(on_our_servers(command, request))
            elif file := re.match(r"# (\w+\.(py|toml))\n", code):
                Path(file[1]).write_text(on_our_servers(code, request) if file[2] == "toml" else code)
            elif language == "python":
                exec(compile(on_our_servers(code, request), page.name, "exec"), names)
