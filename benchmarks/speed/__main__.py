"""Time every feature, in Python and as a command, beside the fastest peer. For Linux and macOS.

Prints a Markdown table. The peers need `pip install '.[peers]'` and TSB-AD, and the networks PyTorch.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from benchmarks.speed.cases import PARTS, Call
from benchmarks.speed.repeats import fastest
from benchmarks.speed.sizes import SIZES, SMALL

FILE = r"\{([\w.]+)\}"
HEADER = "| what | rows | offbeat | peak MB | beside | takes | peak MB | times as fast |\n" + "|---" * 8 + "|"
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]),
    "PYTHONDONTWRITEBYTECODE": "",  # an installed package has its bytecode
}


class NotInstalledError(Exception):
    pass


def python(words, **environment):
    """Wall and CPU seconds, peak megabytes, and the last line that it printed."""
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as said:
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *words], stdout=printed, stderr=said, env=ENVIRONMENT | environment
        )
        _, status, used = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - began, status
        printed.seek(0), said.seek(0)
        if status:
            if re.search("ModuleNotFoundError|pip install", why := said.read()):
                raise NotInstalledError
            sys.exit(f"python {' '.join(words)} failed:\n{why}")
        peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return seconds, used.ru_utime + used.ru_stime, peak, printed.read().strip().rpartition("\n")[2]


def whole_process(words, compiles):
    with tempfile.TemporaryDirectory() as empty:
        return python(words, **({"NUMBA_CACHE_DIR": empty} if compiles else {}))[:3]


@cache
def measure(way, size):
    """Wall and CPU seconds and peak megabytes, from processes of its own."""
    for form in re.findall(FILE, way.words):
        if not Path(f"{size}.{form}").exists():
            python(["-m", "benchmarks.speed.inputs", size, form])
    words = re.sub(FILE, rf"{size}.\1", way.words).split()
    if isinstance(way, Call):
        *_, peak, printed = python(["-m", "benchmarks.speed.calls", size, *words])
        return [*map(float, printed.split()), peak]
    return fastest(partial(whole_process, words, way.compiles), size)


def figure(number):
    return f"{float(f'{number:.2g}' if number < 10 else round(number)):,g}"


def row(case, clock):
    cells, seconds = [], []
    for way in filter(None, [case.ours, case.peer]):
        try:
            *times, peak = measure(way, case.size)
        except NotInstalledError:
            cells += ["not installed", ""]
            continue
        seconds.append(taken := times[clock])
        cells += [f"{figure(taken * 1000)} ms" if taken < 1 else f"{figure(taken)} s", figure(peak)]
    ratio = figure(seconds[1] / seconds[0]) if len(seconds) == 2 else ""
    cells = [case.name, str(SIZES[case.size]), *cells[:2], case.peer_name, *(cells[2:] or ["", ""]), ratio]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of: {' '.join(PARTS)}")
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    parser.add_argument("--no-peers", action="store_true", help="leave out the peers, which take longest")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for case in (case for part in given.parts or PARTS for case in PARTS[part]):
            if case.size in SMALL or not given.small:
                alone = replace(case, peer_name="", peer=None)
                print(row(alone if given.no_peers else case, int(given.cpu)), flush=True)


if __name__ == "__main__":
    main()
