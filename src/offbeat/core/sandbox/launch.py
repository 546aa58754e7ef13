"""Starting the confined process, under bubblewrap or else under Landlock."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from offbeat.core.sandbox import inside
from offbeat.core.sandbox.failures import ConfinementError

Process = subprocess.Popen[bytes]

METHODS = ("bubblewrap", "landlock")
_SECONDS_TO_START = 60
_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache")
_PYTHON = os.path.realpath(sys.executable)
_LIBRARIES = os.path.realpath(Path(sys.base_prefix, "lib"))
_NUMPY = Path(np.__file__).parent


def start(seconds: float, memory: int, methods: tuple[str, ...] = METHODS) -> Process:
    """A process that has locked itself in and passed its self-check, by the first method that works."""
    if sys.platform != "linux":
        raise ConfinementError(
            "A program can be confined only on Linux, so it was not run; "
            "use WSL 2 on Windows, or a Linux container or virtual machine on macOS."
        )
    reasons = []
    for method in methods:
        try:
            return _start(method, seconds, memory)
        except OSError as error:
            reasons.append(f"{method}: {error}")
    raise ConfinementError(
        f"The program cannot be confined here, so it was not run ({'; '.join(reasons)}); install bubblewrap "
        "and libseccomp (apt install bubblewrap libseccomp2), or use Linux 5.13 or later with Landlock on."
    )


def send(process: Process, number: int) -> None:
    """Signal bubblewrap and the program alike: it cannot leave their process group."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)


def stop(process: Process) -> None:
    send(process, signal.SIGKILL)
    process.wait()
    for pipe in filter(None, (process.stdin, process.stderr)):
        with suppress(BrokenPipeError):
            pipe.close()


@contextmanager
def killed_after(process: Process, seconds: float) -> Iterator[None]:
    """Its death also ends any read or write that waits on it."""
    timer = threading.Timer(seconds, send, (process, signal.SIGKILL))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _readable() -> list[str]:
    """What Python and NumPy need in order to run: nothing else can be opened."""
    standard_library = os.path.realpath(Path(os.__file__).parent)
    wanted = (*_SYSTEM, _LIBRARIES, standard_library, _PYTHON, _NUMPY, f"{_NUMPY}.libs", inside.__file__)
    return list(dict.fromkeys(str(path) for path in wanted if Path(path).exists()))


def _bubblewrap() -> list[str]:
    if not (program := shutil.which("bwrap")):
        raise OSError("it is not installed")
    mounts = [word for path in _readable() for word in ("--ro-bind", path, path)]
    return [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *mounts, "--"]


def _start(method: str, seconds: float, memory: int) -> Process:
    wrapper = _bubblewrap() if method == "bubblewrap" else []
    with tempfile.NamedTemporaryFile(prefix="offbeat-") as decoy:
        settings = {
            "packages": str(_NUMPY.parent),
            "landlock": [] if wrapper else _readable(),
            "seconds": math.ceil(seconds) + 5,
            "memory": memory,
            "decoy": decoy.name,
        }
        process = subprocess.Popen(
            [*wrapper, _PYTHON, "-I", "-S", "-B", inside.__file__, json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={"LD_LIBRARY_PATH": _LIBRARIES},
            cwd="/",
            start_new_session=True,
        )
        assert process.stderr
        try:
            complaint = b"it ended without a word"
            with killed_after(process, _SECONDS_TO_START):
                for line in process.stderr:
                    if line == inside.READY:
                        return process
                    complaint = line
            raise OSError(complaint.decode(errors="replace").strip())
        except BaseException:
            stop(process)
            raise
