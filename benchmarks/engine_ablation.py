"""What each part of the engine adds: take it out, keep the judge as it is, and measure again.

python -m benchmarks.engine_ablation DATA
"""

import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd

import offbeat
from benchmarks.judge import examples
from offbeat import metrics
from offbeat.engine.baseline import calendar, channel, seasons, spread
from offbeat.engine.judge import features, judge
from offbeat.engine.scan import scanner, units
from tests.engine.cases import CASES, mismatch


def without_features(*names, kind=None):
    """They take their lowest value, and candidates of that kind get no vote."""
    rows = [features.FEATURES.index(name) for name in names]

    def log_odds(votes, table, real=judge.Votes.log_odds):
        table[rows] = np.minimum(table[rows], 0)
        return real(votes, table) - (1e3 * table[features.FEATURES.index(kind)] if kind else 0)

    return patch.object(judge.Votes, "log_odds", log_odds)


def even_spread(residuals, *_):
    return np.zeros(spread.KNOTS), np.full(spread.KNOTS, spread.spread_of(residuals))


PARTS = {
    "nothing": nullcontext,
    "seasons": lambda: patch.object(channel, "choose_seasonality", lambda *_: seasons.Seasonality()),
    "multiplicative baselines": lambda: patch.object(channel, "KNEE", 0),
    "special days": lambda: patch.object(calendar, "ODD_DAY", np.inf),
    "operating modes": lambda: patch.object(channel, "find_modes", lambda _: np.empty(0)),
    "the spread by level and place": lambda: patch.multiple(
        spread, by_level=even_spread, by_place=lambda *_: (np.ones(spread.PARTS), np.zeros(spread.PARTS))
    ),
    "the level's waiting": lambda: patch.object(channel, "GATE", 1e6),
    "masking faults in the thresholds": lambda: patch.object(
        scanner, "fault_mask", lambda standard, *_: np.isnan(standard)
    ),
    "windows of more than one row": lambda: patch.object(units, "SCALES", 1),
    "the detector's score": lambda: without_features("score", "score_beyond_top_peaks", kind="is_score"),
}


def measure(part, data):
    f1, events = [], 0
    with PARTS[part]():
        for path in sorted(data.glob("field/kpi/[mn]*/*.gz")):
            one = next(examples.service_metrics(path))
            if one.labels.any():
                spans = [
                    (i.start_row, i.end_row + 1)
                    for i in offbeat.detect(one.frame).incidents
                    if i.kind != "gap"
                ]
                f1.append(metrics.incident_scores(one.labels, spans).f1)
        for path in sorted(data.glob("field/calendar/*.gz")):
            one = next(examples.calendar_series(path))
            if one.labels.any():
                spans = [(i.start_row, i.end_row + 1) for i in offbeat.detect(one.frame).incidents]
                events += metrics.incident_scores(one.labels, spans).recall * np.sum(
                    np.diff(one.labels, prepend=0) > 0
                )
        made = (case(np.random.default_rng(1000)) for case in CASES.values())
        held = sum(mismatch(offbeat.detect(frame).incidents, wanted) is None for frame, wanted in made)
    return {
        "without": part,
        "F1": round(np.mean(f1), 2),
        "events": round(events),
        f"cases of {len(CASES)}": held,
    }


if __name__ == "__main__":
    rows = joblib.Parallel(n_jobs=-1)(joblib.delayed(measure)(part, Path(sys.argv[1])) for part in PARTS)
    print(pd.DataFrame(rows).to_string(index=False))
