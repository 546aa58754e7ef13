"""Fit the judge's votes.

    python -m benchmarks.judge DATA [--without SOURCE ...] [--out FILE] [--cache FOLDER]

DATA holds field/kpi, field/calendar, bench/uni and bench/multi. A source is aiops, microsoft, nab, calendar,
or a family of TSB-AD. The cache keeps the detector's scores, and the candidates until the engine changes.
"""

import argparse
import json
from pathlib import Path

import joblib

from offbeat import engine

from . import candidates, examples, fitting

ENGINE = Path(engine.__file__).parent
TRIES = 2


def bags_of(recipe, memory):
    return [candidates.bags_of(example, memory.cache(candidates.scores_of)) for example in recipe()]


def gather(data, memory, _code):
    jobs = (joblib.delayed(bags_of)(recipe, memory) for recipe in examples.recipes(data))
    return [one for some in joblib.Parallel(n_jobs=-1)(jobs) for one in some]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="SOURCE")
    parser.add_argument("--out", type=Path, default=ENGINE / "judge" / "weights.json")
    parser.add_argument("--cache")
    arguments = parser.parse_args()
    memory = joblib.Memory(arguments.cache, verbose=0)
    code = joblib.hash([path.read_bytes() for path in sorted(ENGINE.rglob("*.py"))])
    everything = memory.cache(gather, ignore=["memory"])(arguments.data, memory, code)
    if unknown := set(arguments.without) - {one.source for one in everything}:
        parser.error(f"there is no source {min(unknown)}")
    problem = fitting.Problem([one for one in everything if one.source not in arguments.without])
    votes, _ = max((fitting.fit(problem, seed=seed) for seed in range(TRIES)), key=lambda tried: tried[1])
    arguments.out.write_text(json.dumps(votes, indent=1) + "\n")


if __name__ == "__main__":
    main()
