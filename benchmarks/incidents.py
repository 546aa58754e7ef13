"""How good the incidents are, with no labels and no normal prefix.

    python -m benchmarks.incidents DATA [--only PART] [--sensitivity LEVEL] [--detector NAME]

DATA holds bench/uni and bench/multi in the TSB-AD layout; causes.csv, with the columns file, start, end
(inclusive) and channels (0-based, separated by spaces); and exports/nab, with its windows.json.
"""

import argparse
import json
import time
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import offbeat
from benchmarks import fleet_data
from benchmarks.judge.examples import NOISE
from offbeat import metrics
from offbeat.core.arrays import runs
from offbeat.research.bench.layout import find_files
from tests.engine.cases import CASES, base, mismatch, table, watched
from tests.findings import findings_of


def univariate(folder, check):
    rows = []
    for file in find_files(folder / "bench" / "uni")[0]:
        values, labels = file.load()
        spans = check(values).spans
        quiet = metrics.quiet_rows(labels)
        silent = np.nan if quiet is None else metrics.silence([len(check(values[:quiet]).spans)])
        scores = metrics.incident_scores(labels, spans)._asdict()
        rows.append({"family": file.family, **scores, "incidents": len(spans), "silence": silent})
    files = pd.DataFrame(rows)
    families = pd.concat([files, files.assign(family="all files")]).groupby("family")
    summary = families.mean().round(3).assign(files=families.size(), cuts=families["silence"].count())
    print(summary.to_string(na_rep="-"))


def blame(folder, check):
    causes = pd.read_csv(folder / "causes.csv", dtype={"channels": str})
    causes["culprits"] = [set(map(int, text.split())) for text in causes["channels"]]
    files = [file for file in find_files(folder / "bench" / "multi")[0] if file.name in set(causes["file"])]
    verdicts = {"offbeat": [], "largest z-score": [], "most often blamed channel": []}
    events = incidents = 0
    for file in files:
        values, _ = file.load()
        own = causes[causes["file"] == file.name]
        checked = check(values)
        z = np.abs(values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)
        # This baseline is told the file's answers, and names the commonest.
        commonest = Counter(channel for culprits in own["culprits"] for channel in culprits).most_common(1)[
            0
        ][0]
        named = (
            [checked.series.channels.index(incident.channels[0]) for incident in checked.incidents],
            [int(z[start:stop].max(axis=0).argmax()) for start, stop in checked.spans],
            [commonest] * len(checked.spans),
        )
        spans = np.column_stack([own["start"], own["end"] + 1])
        for right, channels in zip(verdicts.values(), named, strict=True):
            right += metrics.blame(spans, own["culprits"].tolist(), checked.spans, channels)
        events += len(own)
        incidents += len(checked.spans)
    print(f"\nBlame: {incidents} incidents overlap {len(verdicts['offbeat'])} of {events} events")
    for name, right in verdicts.items():
        print(f"  {name:28}{np.mean(right) if right else np.nan:.3f}")


def nab(folder, check):
    """Beside PyOD's TimeSeriesOD at its defaults, each of whose runs of flagged rows is an incident."""
    from pyod.models.ts_od import TimeSeriesOD

    totals = {}
    for name, windows in json.loads((folder / "exports/nab/windows.json").read_text()).items():
        path = next((folder / "exports/nab").glob(f"{name}*"))
        series, checked = offbeat.read(path), check(path)
        labels = np.zeros(len(series), dtype=bool)
        for start, end in np.array(windows, "datetime64[s]"):
            labels |= (series.time >= start) & (series.time <= end)
        found = {"offbeat": checked.spans}
        for seed in range(3):
            np.random.seed(seed)  # noqa: NPY002 - its forest draws from the global generator
            flagged = TimeSeriesOD().fit(series.values).labels_ > 0
            found[f"TimeSeriesOD, seed {seed}"] = list(zip(*runs(flagged), strict=True))
        for tool, spans in found.items():
            counts = totals.setdefault(tool, Counter())
            false = sum(not labels[start:stop].any() for start, stop in spans)
            counts["on the clean files" if "NoAnomaly" in name else "false incidents"] += false
            counts["windows"] += len(windows)
            for start, end in np.array(windows, "datetime64[s]"):
                inside = (series.time >= start) & (series.time <= end)
                counts["windows found"] += any(inside[first:last].any() for first, last in spans)
    print("\nNAB:", pd.DataFrame(totals).T.to_string(), sep="\n")


def healthy(_folder, check, count=200, fleet=1000):
    """The share of made-up healthy series that raise anything, on seeds that the judge was not fitted on."""
    noise = {
        kind: np.mean(
            [bool(check(table(make(np.random.default_rng(seed), 2016))).spans) for seed in range(count)]
        )
        for kind, make in NOISE.items()
    }
    raised = pd.Series(
        {name: bool(check(table(values)).spans) for name, values in map(fleet_data.series, range(fleet))}
    )
    sorts = raised.groupby(raised.index.str.split("-").str[0]).mean()
    print(
        "\nHealthy series with an incident:",
        pd.Series(noise).round(3).to_string(),
        sorts[sorts > 0].to_string(),
        sep="\n",
    )
    print(f"all noise: {np.mean(list(noise.values())):.4f}; the whole fleet: {raised.mean():.4f}")


def cases(_folder, _check, seeds=range(1000, 1020)):
    """At the defaults, on seeds that neither the tests nor the judge's fit use."""
    held = Counter()
    for (name, case), seed in product(CASES.items(), seeds):
        frame, wanted = case(np.random.default_rng(seed))
        held[name] += mismatch(offbeat.detect(frame).incidents, wanted) is None
        if case.history:
            history, rows, wanted = case.live(np.random.default_rng(seed))
            held[f"{name}, live"] += mismatch(watched(history, rows), wanted) is None
    failing = {name: count for name, count in held.items() if count < len(seeds) - 1}
    print(
        f"\n{len(held) - len(failing)} of {len(held)} hold on {len(seeds) - 1} or more of {len(seeds)} seeds"
    )
    print(*(f"  {name:56}{count}" for name, count in failing.items()), sep="\n")


def speed(_folder, _check):
    print("\nA million rows, best of three:")
    rng = np.random.default_rng(0)
    spiky = base(rng, 10**6) + 30 * (rng.random(10**6) < 2e-5)
    inputs = {"clean array": base(rng, 10**6), "table with times and 20 spikes": table(spiky)}
    inputs["four channels"] = np.column_stack([base(rng, 10**6) for _ in range(4)])
    for name, data in inputs.items():
        jobs = partial(offbeat.detector().scan, offbeat.read(data).values), partial(offbeat.detect, data)
        alone, whole = np.min([[seconds(job) for job in jobs] for _ in range(3)], axis=0)
        print(f"  {name:32}detector {alone:.2f} s, detect {whole:.2f} s: {whole / alone:.2f} times")


def seconds(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def main():
    parts = {part.__name__: part for part in (univariate, blame, nab, healthy, cases, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector")
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    run = partial(findings_of, detector=arguments.detector, sensitivity=arguments.sensitivity)
    for name in arguments.only:
        parts[name](arguments.data, lambda data: run(data).checked[0])


if __name__ == "__main__":
    main()
