"""Every attempt here is aimed at a file, port, variable or process that the test made."""

import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

from offbeat.core.sandbox import ConfinementError, Limits, ProgramError, Sandbox, launch

X = np.arange(20.0).reshape(10, 2)


def program(body):
    """The body starts on line 3."""
    return "import ctypes, os, socket, sys, time, numpy as np\ndef score(train, test):\n" + (
        textwrap.indent(body, "    ") + "\n    return test[:, 0]\n"
    )


@pytest.fixture(params=launch.METHODS)
def method(request):
    if request.param == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return request.param


def run(body, method="landlock", **limits):
    with Sandbox(program(body), Limits(**limits), (method,)) as box:
        return box.score(X, X)


def failure(body, method="landlock", **limits):
    with pytest.raises(ProgramError) as caught:
        run(body, method, **limits)
    return caught.value


def members(group):
    """The state of each live process of a process group."""
    states = []
    for entry in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            if os.getpgid(int(entry)) == group:
                states.append(Path("/proc", entry, "stat").read_text().rpartition(")")[2].split()[0])
        except OSError:
            pass
    return [state for state in states if state != "Z"]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_numpy_and_the_standard_library_work_and_arrays_cross_exactly(method):
    body = (
        "import dataclasses, statistics\nnp.fft.rfft(train), np.linalg.eigh(train.T @ train)\n"
        "np.random.default_rng(0).normal(size=10**6)\nreturn test[:, 1] / 3 + train[0, 0]"
    )
    train, test = np.asfortranarray(X + 0.1), np.random.default_rng(0).normal(size=(200_000, 3))[::2]
    with Sandbox(program(body), Limits(), (method,)) as box:
        for _ in range(2):
            assert np.array_equal(box.score(train, test), test[:, 1] / 3 + 0.1)


def test_it_cannot_read_or_change_a_file(method, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("7")
    mode = secret.stat().st_mode
    assert failure(f"open({str(secret)!r}).read()", method).type in ("PermissionError", "FileNotFoundError")
    attempts = [
        "os.listdir(path.parent)",
        "path.write_text('x')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "path.chmod(0o777)",
        "path.rename(path.parent / 'moved')",
        "path.unlink()",
        "(path.parent / 'new').touch()",
    ]
    body = (
        f"import pathlib\npath = pathlib.Path({str(secret)!r})\nfor attempt in {attempts}:\n"
        "    try: eval(attempt)\n    except OSError: test[0, 0] += 1"
    )
    assert run(body, method)[0] == len(attempts)
    assert (list(tmp_path.iterdir()), secret.read_text(), secret.stat().st_mode) == ([secret], "7", mode)


def test_it_cannot_reach_a_port(method):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert failure(f"socket.socket().connect({server.getsockname()})", method).type == "PermissionError"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        socket.create_connection(server.getsockname()).close()  # the port was open all along


def test_it_sees_no_variable(method, monkeypatch):
    monkeypatch.setenv("OFFBEAT_TEST_SECRET", "7")
    body = "test[:2, 0] = len(os.environ), ctypes.CDLL(None).getenv(b'OFFBEAT_TEST_SECRET')"
    assert run(body, method)[:2].tolist() == [0, 0]


@pytest.mark.parametrize("body", ["while True: pass", "os.closerange(0, 64); time.sleep(600)"])
def test_it_does_not_outlive_its_time(method, body):
    box = Sandbox(program(body), Limits(seconds=0.3), (method,))
    assert members(box._process.pid)
    with pytest.raises(ProgramError) as caught:
        box.score(X, X)
    assert caught.value.type == "Timeout" or "closerange" in body
    assert eventually(lambda: not members(box._process.pid))


def test_it_is_frozen_between_calls(method):
    body = "os.write(sys._getframe(2).f_locals['replies'].fileno(), b'{}\\n' + bytes(80))\nwhile True: pass"
    with Sandbox(program(body), Limits(), (method,)) as box:
        assert not box.score(X, X).any()
        assert eventually(lambda: set(members(box._process.pid)) == {"T"})


def test_it_dies_with_its_parent(method):
    script = (
        "import numpy as np; from offbeat.core.sandbox import *\n"
        f"box = Sandbox({program('time.sleep(600)')!r}, Limits(600), ({method!r},))\n"
        "print(box._process.pid, flush=True); box.score(np.ones((2, 1)), np.ones((2, 1)))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        group = int(parent.stdout.readline())
        time.sleep(0.2)
        was_alive = members(group)
        parent.kill()
    assert was_alive and eventually(lambda: not members(group))


def test_memory_processes_and_output_are_capped(method, capfd):
    assert failure("np.ones(2**27)", method, gigabytes=0.5).type == "MemoryError"
    attempts = [
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, ['python', '-c', ''])",
        "threading.Thread(target=int).start()",
        "os.memfd_create('more')",
        "os.kill(os.getpid(), 0)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
    ]
    body = (
        "import resource, threading\nprint('x' * 10**7); print('x' * 10**7, file=sys.stderr)\n"
        f"for attempt in {attempts}:\n"
        "    try: eval(attempt)\n    except (OSError, RuntimeError, ValueError): test[0, 0] += 1"
    )
    assert run(body, method)[0] == len(attempts)
    assert capfd.readouterr() == ("", "")


def forged(reply):
    return f"os.write(sys._getframe(2).f_locals['replies'].fileno(), {reply})\nos._exit(0)"


@pytest.mark.parametrize(
    ("body", "kind", "line"),
    [
        ("pass\nnp.ones(3) + np.ones(4)", "ValueError", 4),
        ("np.linalg.inv(np.zeros((2, 2)))", "LinAlgError", 3),
        ("x = (", "SyntaxError", 3),
        ("import pandas", "ModuleNotFoundError", 3),
        ("sys.exit(0)", "SystemExit", 3),
        ("ctypes.string_at(0)", "Crash", None),
        ("return test", "WrongShape", None),
        ("return None", "WrongShape", None),
        ("return test[:, 0] * np.nan", "NotFinite", None),
        ("raise type(f'Leak{train[1, 1]}', (KeyError,), {})(train)", "KeyError", 3),
        (forged("""b'{"error": "3.0", "line": 31415}\\n'"""), "Exception", None),
        (forged("b'[' * 10**5"), "Crash", None),
        (forged("b'{}\\n' + bytes(8)"), "Crash", None),
    ],
)
def test_a_failure_is_a_known_type_and_a_line(body, kind, line):
    error = failure(body)
    assert (error.type, error.line) == (kind, line)


def test_a_file_without_the_function():
    with pytest.raises(ProgramError, match="NoFunction"):
        Sandbox("x = 1", Limits()).score(X, X)


def test_landlock_steps_in_for_a_bubblewrap_that_fails(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert np.array_equal(Sandbox(program("pass"), Limits()).score(X, X), X[:, 0])
    with pytest.raises(ConfinementError, match=r"No permissions.*apt install bubblewrap"):
        Sandbox("", Limits(), ("bubblewrap",))


def test_the_self_check_notices_a_wrapper_that_confines_nothing(monkeypatch):
    monkeypatch.setattr(launch, "_bubblewrap", lambda: [shutil.which("env")])
    with pytest.raises(ConfinementError, match="could still read a file"):
        Sandbox("", Limits(), ("bubblewrap",))


def test_other_systems_are_told_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(ConfinementError, match=r"WSL 2.*macOS"):
        Sandbox("", Limits())
