"""Incident F1, spill, silence and blame of offbeat's defaults, with no labels and no normal prefix.

    python benchmarks/incidents.py DATA [--detector NAME] [--sensitivity LEVEL] [--max-rows N] [--only PART]

DATA holds bench/uni and bench/multi in the TSB-AD layout, and causes.csv with the columns file, start, end
(inclusive) and channels (0-based, separated by spaces).
"""

import argparse
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from offbeat import io, metrics, pipeline
from offbeat.bench.layout import find_files
from offbeat.detectors.zscore import ZScore
from offbeat.incidents import judge
from offbeat.rhythm import rhythms


def loaded(files, max_rows):
    for file in files:
        values, labels = file.load()
        if len(values) <= max_rows:
            yield file, values, labels


def univariate(folder, check, max_rows):
    rows = []
    for file, values, labels in loaded(find_files(folder / "bench" / "uni")[0], max_rows):
        spans = check(values).spans
        quiet = metrics.quiet_rows(labels)
        silent = np.nan if quiet is None else metrics.silence([len(check(values[:quiet]).spans)])
        scores = metrics.incident_scores(labels, spans)._asdict()
        rows.append({"family": file.family, **scores, "incidents": len(spans), "silence": silent})
    table = pd.DataFrame(rows)
    table = pd.concat([table, table.assign(family="all files")]).groupby("family")
    summary = table.mean().round(3).assign(files=table.size(), cuts=table["silence"].count())
    print(summary.to_string(na_rep="-"))


def blame(folder, check, max_rows):
    causes = pd.read_csv(folder / "causes.csv", dtype={"channels": str})
    causes["culprits"] = [set(map(int, text.split())) for text in causes["channels"]]
    files = [file for file in find_files(folder / "bench" / "multi")[0] if file.name in set(causes["file"])]
    verdicts = {"offbeat": [], "largest z-score": [], "most often blamed channel": []}
    events = incidents = 0
    for file, values, _ in loaded(files, max_rows):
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


def speed():
    print("\nThe verdict alone, on a clean daily wave:")
    for rows, channels in (10**5, 1), (10**6, 1), (10**4, 25), (10**4, 250):
        wave = 10 * np.sin(2 * np.pi * np.arange(rows) / 288)
        series = io.read(wave[:, None] + np.random.default_rng(0).normal(size=(rows, channels)))
        evidence = ZScore().explain_scan(series.values)
        began = time.process_time()
        found = len(judge(series, evidence, rhythms).incidents)
        print(f"  {rows:>9,} rows x {channels:<4}{time.process_time() - began:5.2f} s, {found} incidents")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector")
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--max-rows", type=float, default=np.inf, help="leave out longer files")
    parser.add_argument("--only", choices=["univariate", "blame", "speed"])
    arguments = parser.parse_args()
    run = partial(pipeline.run, detector=arguments.detector, sensitivity=arguments.sensitivity)
    for part in univariate, blame:
        if arguments.only in (None, part.__name__):
            part(arguments.data, lambda values: run(values).checked[0], arguments.max_rows)
    if arguments.only in (None, "speed"):
        speed()


if __name__ == "__main__":
    main()
