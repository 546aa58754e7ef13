"""Measure the winners in examples/improve beside the default, on real faults that their searches did not see.

    python benchmarks/discovery.py DATA

DATA holds `bench/uni` and `bench/multi`. Each search had every fourth file of its family, by name. This makes
that search again with only its winner, prints its report, and then benchmarks the family's other files.
"""

import sys
import tempfile
from pathlib import Path

from offbeat.cli import main as offbeat

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "improve"
# YAHOO's other files are synthetic.
FAMILIES = {"yahoo": "uni/*_YAHOO_*_WebService_*", "wsd": "uni/*_WSD_*", "skab": "multi/*_SKAB_*"}


def run(*arguments):
    offbeat(list(map(str, arguments)), standalone_mode=False)


def measure(files, winner, work):
    searched, search, unseen = files[::4], work / "search", work / "unseen.csv"
    run("discover", "init", *searched, "--improve", "--labels", "Label", "--dir", search)
    run("discover", "eval", "--dir", search, "--program", winner)
    run("discover", "report", "--dir", search)
    unseen.write_text("\n".join(file.name for file in files if file not in searched))
    run(
        "bench",
        files[0].parent,
        "--list",
        unseen,
        "--detector",
        winner,
        "--detector",
        "neighbors",
        "--jobs",
        1,
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for family, pattern in FAMILIES.items():
        if not (found := sorted(Path(sys.argv[1], "bench").glob(pattern))):
            sys.exit(f"{sys.argv[1]} has no files like bench/{pattern}.")
        print(f"\n# {family}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            measure(found, EXAMPLES / family / "found.py", Path(folder))
