import subprocess
import sys

import pytest


@pytest.fixture
def start():
    """Runs `offbeat` as a process, which ends with the test."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "offbeat", *map(str, arguments)]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
