"""What is timed, on which input, and beside what. Only names, so that the timing process stays small.

{csv} and the like stand for the files that inputs.py writes.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """A function of calls.py with its arguments, timed once its libraries and kernels are loaded."""

    words: str


@dataclass(frozen=True)
class Process:
    """Python's arguments, timed from start to exit."""

    words: str
    compiles: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    size: str
    ours: Call | Process
    peer_name: str = ""
    peer: Call | Process | None = None


def command(words, sizes=("small", "large"), peer_name="", peer=None):
    name = " ".join(word for word in words.split() if "{" not in word and "out." not in word and word != "-o")
    return [
        Case(f"`offbeat {name}`", size, Process(f"-m offbeat {words}"), peer_name, peer) for size in sizes
    ]


def call(name, words, sizes=("small", "large"), peer_name="", peer=None):
    return [Case(name, size, Call(words), peer_name, peer and Call(peer)) for size in sizes]


SCRIPT = "the script", Process("-m benchmarks.speed.script {csv}")
DETECT = "-m offbeat detect {csv}"
FORMS = {"european.csv": "European CSV", "jsonl": "JSON lines", "parquet": "Parquet", "long.csv": "long CSV"}
TREES = "HalfSpaceTrees", "trees"

PARTS = {
    "start": [
        *command("--help", ["none"], "Python with click", Process("-c __import__('click')")),
        Case(
            "the first `offbeat detect`",
            "small",
            Process(DETECT, compiles=True),
            "a later one",
            Process(DETECT),
        ),
    ],
    "detect": [
        *command("detect {csv}", ["small", "wide", "large", "plant"], *SCRIPT),
        *call("`detect(frame)`", "detect neighbors", ["week", "wide"], "TimeSeriesOD", "pyod"),
        *call("`detect(frame)`", "detect neighbors", ["large"]),
    ],
    "logs": [
        *command("detect {log.csv} --every=1h --count --by=region,app"),
        *command("explain {log.csv} --at=2025-03-18T12:00 --every=1h --count --by=region,app"),
    ],
    "reading": [
        *call("`read`, CSV", "read {csv}", ["small", "wide", "large"], "pandas", "pandas_read {csv}"),
        *(
            case
            for form, name in FORMS.items()
            for case in call(
                f"`read`, {name}", f"read {{{form}}}", ["large"], "pandas", f"pandas_read {{{form}}}"
            )
        ),
    ],
    "detectors": [
        *call("`neighbors`", "scan neighbors", ["small"], "STUMPY", "peer_scan Stumpy"),
        *call("`neighbors`", "scan neighbors", ["large"], "KMeansAD", "peer_scan KMeansAD"),
        *call("`neighbors`", "scan neighbors", ["wide", "huge"]),
        *call("`spectral`", "spectral", ["small", "wide", "large"], "plain NumPy", "plain_spectral"),
        *call("`zscore`", "scan zscore"),
    ],
    "networks": [
        *call("`mscad`", "scan mscad", ["small", "medium"]),
        *call("`care`", "scan care", ["small", "medium"]),
    ],
    "incidents": call('`detect(frame, detector="zscore")`', "detect zscore", ["small", "wide", "large"]),
    "report": [
        *call("`to_html`", "report"),
        *command("detect {csv} --report out.html --scores out.scores.csv"),
    ],
    "metrics": [
        *call("`metrics.evaluate`", "evaluate", ["small"], "TSB-AD", "tsb_ad"),
        *call("`metrics.evaluate`", "evaluate", ["large", "huge"]),
        *command("evaluate {scores.csv}"),
    ],
    "bench": command("bench {bench} --detector neighbors", ["few", "many"]),
    "inject": [*call("`inject`", "inject"), *command("inject {csv} -o out.csv")],
    "fit": [*call("`fit`", "fit"), *command("fit {csv} -o out.model"), *call("`load`", "load {model}")],
    "watch": [
        *call("`update`, a dict a row", "update_rows", ["live-1", "live-5"], *TREES),
        *call("`update`, frames of 1,000 rows", "update_frames", ["live-1", "live-5"], *TREES),
        *command("watch --model={early.model} --once {late.csv}"),
        *command("watch --once {csv}"),
    ],
    "fleets": [
        *call("`detect(table)`", "fleet", ["few"], "TimeSeriesOD", "pyod_fleet"),
        *command("detect {fleet.parquet}", ["few", "fleet"]),
    ],
    "discover": command("discover eval --dir={search}", ["search"]),
}
