"""Print a detector's U and M scores and its family means, or compare two detectors.

    python benchmarks/accuracy.py DATA --detector spectral --detector zscore --use all

DATA holds `uni/` and `multi/` in the TSB-AD layout, directly or under `bench/`. The U score weighs the family
means of `uni/` by the families' sizes in TSB-AD-U's Eva list; the M score is the plain mean of the family
means of `multi/`. The whole series is scored, and the VUS window is its period.

Other scripts can import `measure`, `headline` and `smallest_gain`.
"""

import argparse
import sys
import time
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from offbeat import OffbeatError, metrics
from offbeat.cli.options import parameters, split_spec
from offbeat.core.workers import as_finished
from offbeat.detectors import DEFAULT
from offbeat.research.bench import DetectorSpec, find_files

EVA_SIZES = {
    "UCR": 70, "SMD": 33, "Exathlon": 30, "YAHOO": 30, "OPPORTUNITY": 27, "NAB": 23, "WSD": 20, "SVDB": 18,
    "SMAP": 17, "IOPS": 15, "TODS": 13, "LTDB": 8, "MGAB": 8, "NEK": 8, "Stock": 8, "MITDB": 7, "MSL": 7,
    "SED": 2, "TAO": 2,
}  # fmt: skip
SUITES = {"U": "uni", "M": "multi"}
METRICS = ["vus_pr", "vus_pr_every", "auc_pr"]


def cut_prefix(file):
    """50 to 100% of the prefix: the same for every detector and run."""
    return round(file.prefix * np.random.default_rng(zlib.crc32(file.name.encode())).uniform(0.5, 1))


USES = {
    "prefix": lambda detector, x, file: detector.scan(x, normal=file.prefix),
    "no-prefix": lambda detector, x, file: detector.scan(x),
    "fit-score": lambda detector, x, file: detector.fit(x[: file.prefix]).score(x),
    "cut-prefix": lambda detector, x, file: detector.scan(x, normal=cut_prefix(file)),
}


def suite_files(data, suites=tuple(SUITES)):
    """(suite, file) for every series of the suites."""
    root = Path(data) / "bench" if (Path(data) / "bench").is_dir() else Path(data)
    return [(suite, file) for suite in suites for file in find_files(root / SUITES[suite])[0]]


def measure(make, files, uses=("prefix",), jobs=1):
    """A row per use and file of `suite_files`, with each metric and the detector's CPU seconds.

    `make()` gives a new detector: anything with `scan`, and `fit` and `score` for the fit-score use. A
    failure ends the run, since a score over fewer files would not compare.
    """
    batches = as_finished(partial(_measure_file, make, uses), files, jobs, _died)
    return pd.DataFrame([row for _, batch in batches for row in batch]).sort_values("file", kind="stable")


def _measure_file(make, uses, job):
    suite, file = job
    x, labels = file.load()
    window, rows = metrics.period(x), []
    for use in uses:
        began = time.process_time()
        try:
            scores = USES[use](make(), x, file)
            seconds = time.process_time() - began
            figures = {
                "vus_pr": metrics.vus_pr(labels, scores, window),
                "vus_pr_every": metrics.vus_pr(labels, scores, window, thresholds=None),
                "auc_pr": metrics.auc_pr(labels, scores),
            }
        except OffbeatError as error:
            raise OffbeatError(f"{file.name}, {use}: {error}") from error
        about = {"use": use, "suite": suite, "family": file.family, "file": file.name}
        rows.append(about | {"rows": len(x), "seconds": seconds} | figures)
    return rows


def _died(job):
    raise OffbeatError(f"The process died on {job[1].name}.")


def family_means(table, suite, use="prefix"):
    """A row per family, and a column per metric."""
    return table[(table["suite"] == suite) & (table["use"] == use)].groupby("family")[METRICS].mean()


def weighted(means, suite):
    """The suite's score from its family means. A family outside the Eva list has no weight in U."""
    weights = pd.Series(
        [EVA_SIZES.get(family, 0) if suite == "U" else 1 for family in means.index], means.index
    )
    return means.mul(weights / (weights.sum() or np.nan), axis=0).sum(min_count=1).astype(float)


def headline(table, suite, use="prefix"):
    """The U or M score under each metric."""
    return weighted(family_means(table, suite, use), suite)


def smallest_gain(table, baseline, suite, use="prefix"):
    """Per metric: the gain over `baseline`, the least with any one family left out, and that family."""
    gains = family_means(table, suite, use) - family_means(baseline, suite, use)
    without = pd.DataFrame({family: weighted(gains.drop(family), suite) for family in gains.index})
    least = without.idxmin(axis=1) if len(gains) > 1 else None
    return pd.DataFrame({"gain": weighted(gains, suite), "smallest": without.min(axis=1), "without": least})


def show(title, frame):
    print(f"\n{title}\n{frame.to_string(float_format='{:.4f}'.format)}")


def report(label, table, suites, uses):
    for suite in suites:
        means = pd.concat({use: family_means(table, suite, use) for use in uses}, axis=1)
        if suite == "U" and (absent := sorted(set(EVA_SIZES) - set(means.index))):
            print(f"\nThis U score lacks the families {', '.join(absent)}.")
        means.loc[f"{suite} score"] = weighted(means, suite)
        show(f"{label} on {SUITES[suite]}/", means)
        rows = table[table["suite"] == suite]
        print(f"{1e6 * rows['seconds'].sum() / rows['rows'].sum():.2f} CPU microseconds a row")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--detector", action="append", help="NAME or 'NAME KEY=VALUE'; the first meets each other"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for every detector")
    parser.add_argument("--use", action="append", choices=[*USES, "all"], help="default: prefix")
    parser.add_argument("--suite", choices=list(SUITES), help="default: both")
    parser.add_argument("--jobs", type=int, default=1, help="files at once")
    options = parser.parse_args()
    uses = list(USES if "all" in (options.use or ()) else dict.fromkeys(options.use or ["prefix"]))
    suites = [options.suite] if options.suite else list(SUITES)
    common = parameters(None, None, options.set)
    candidates = [DetectorSpec(*split_spec(spec, common)) for spec in options.detector or [DEFAULT]]
    for candidate in candidates:
        candidate.make()  # a mistake in the last should not wait for the others' runs
    files, tables = suite_files(options.data, suites), []
    for candidate in candidates:
        tables.append(measure(candidate.make, files, uses, max(1, options.jobs)))
        report(candidate.label, tables[-1], suites, uses)
    for other, baseline in zip(candidates[1:], tables[1:], strict=True):
        gains = {
            (suite, use): smallest_gain(tables[0], baseline, suite, use) for suite in suites for use in uses
        }
        show(f"{candidates[0].label} over {other.label}, with any one family left out", pd.concat(gains))


if __name__ == "__main__":
    try:
        main()
    except OffbeatError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
