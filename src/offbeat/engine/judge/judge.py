"""The one function from a candidate's features to its severity.

It is a sum of a few votes, each a smooth step in a weighted sum of features. `weights.json` holds what
`python -m benchmarks.judge` fits. The weights' signs keep the severity from falling as a departure grows.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, Self

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.engine.judge.features import FEATURES, INDEPENDENT, Peak, features
from offbeat.engine.rows.rows import Records, Rows
from offbeat.engine.scan.scanner import Scanner
from offbeat.engine.scan.signals import LEVEL, RELATION, SCORE, STUCK, standard_residuals
from offbeat.engine.scan.windows import BASELINE

LOG_ODDS_A_FOLD = 12.0
"""Under 1, severity grows e-fold with so much in the log odds of a real incident."""
CERTAIN = 4.0
"""From about these log odds on, it is only the size that ranks an incident."""
PLAIN = 3.0
"""In tidy noise, a candidate that is so many times the highest ordinary peaks is always an incident."""
SLIGHT = 0.4, 100.0
"""The log of a severity stays under the first, plus the second times the change as a share of the level."""
LARGE = 3.0
"""The size from which a candidate is large."""
ECHO_ROWS = 512
"""A detector's scores stay high over up to so many rows around what disturbed them."""


class Candidate(NamedTuple):
    known: int
    """The row at which it was proposed."""
    start: int
    stop: int
    peak: int
    kind: int
    channel: int
    sign: int
    severity: float
    observed: float
    expected: float
    is_large: bool
    """Whether it lies far enough from the baseline to carry on an incident that is open."""


JUDGED = np.dtype([(name, kind) for name, kind in Candidate.__annotations__.items()])


@dataclass(frozen=True, eq=False)
class Votes:
    weights: Floats
    """(FEATURES, votes)"""
    biases: Floats
    strengths: Floats
    prior: float

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        votes = data["votes"]
        weights = np.array([[vote["weights"].get(name, 0.0) for vote in votes] for name in FEATURES])
        biases, strengths = (np.array([vote[name] for vote in votes]) for name in ("bias", "strength"))
        return cls(weights, biases, strengths, data["prior"])

    def log_odds(self, table: Floats) -> Floats:
        """Sums run in one order, so that no result depends on which candidates come with it."""
        sums = np.add.accumulate(table[:, None] * self.weights[..., None])[-1] + self.biases[:, None]
        return np.add.accumulate(np.tanh(sums) * self.strengths[:, None])[-1] + self.prior


def plainness(table: Floats) -> Floats:
    """Positive for a plain fault. No fit can talk the judge out of what stands far clear of all else."""
    named = dict(zip(FEATURES, table, strict=True))
    doubt = 2 * (named["lone_in_heavy_tail"] + named["grain"]) + named["lone_among_high_peaks"]
    doubt += (
        0.7 * named["shortness"]
        + 1.5 * np.maximum(named["persistence"] - INDEPENDENT, 0)
        + 0.3 * named["channels"]
    )
    return named["beyond_top_clean_peaks"] - np.log(PLAIN) - doubt


@cache
def shipped_votes() -> Votes:
    return Votes.from_data(json.loads(resources.files(__package__).joinpath("weights.json").read_text()))


@dataclass(frozen=True, eq=False)
class Judge:
    """For candidates among `rows`, whose expected values and spreads are in `baseline`."""

    rows: Rows
    baseline: Floats
    scanner: Scanner
    channels: Records
    is_live: bool
    step: int

    def __call__(self, found: Records, offset: int = 0) -> Records:
        """The candidates as JUDGED records. `offset` is the number of the first of the rows."""
        judged = np.empty(len(found), JUDGED)
        for name in "known", "start", "stop", "peak":
            judged[name] = found[name] + offset
        judged["kind"], judged["sign"], judged["channel"] = (
            found["kind"],
            found["sign"],
            self._channels(found),
        )
        judged["is_large"] = (found["kind"] == LEVEL) & (found["sizes"][:, BASELINE] >= LARGE)
        for first in range(0, len(found), 4096):
            some, own = found[first : first + 4096], judged[first : first + 4096]
            peak = self._peak(some)
            own["observed"], own["expected"], own["severity"] = (
                peak.observed,
                peak.expected,
                self._severity(some, peak),
            )
        judged["is_large"] &= judged["severity"] > 0
        return judged

    def features(self, found: Records) -> Floats:
        return features(found, self._peak(found), self.scanner, self.channels, self.is_live, self.step)

    def _severity(self, found: Records, peak: Peak) -> Floats:
        kind, is_run = found["kind"], found["kind"] >= STUCK
        thresholds = self.scanner.runs["thresholds"][found["channel"], np.maximum(kind - STUCK, 0)]
        if is_run.all():
            return found["height"] / thresholds
        table = features(found, peak, self.scanner, self.channels, self.is_live, self.step)
        odds, by_size = shipped_votes().log_odds(table), np.log1p(found["sizes"].max(axis=1) / LARGE)
        odds = np.where(kind == LEVEL, np.maximum(odds, LOG_ODDS_A_FOLD * plainness(table)), odds)
        folds = np.where(odds > 0, np.tanh(odds / CERTAIN) * by_size, odds / LOG_ODDS_A_FOLD)
        share = np.abs(peak.observed - peak.expected) / (np.abs(peak.expected) + 1e-200)
        most = np.where(kind == LEVEL, SLIGHT[0] + SLIGHT[1] * np.minimum(share, 1), SLIGHT[1])
        severity = np.exp(folds / (1 + np.maximum(folds, 0) / most)) * ~self._is_artefact(found)
        return np.where(is_run, found["height"] / thresholds, severity)

    def _channels(self, found: Records) -> Ints:
        return np.where(found["kind"] == SCORE, self.rows.places["suspect"][found["peak"]], found["channel"])

    def _peak(self, found: Records) -> Peak:
        row, channel, kind, values = found["peak"], self._channels(found), found["kind"], self.rows.values
        observed, (expected, spread) = values[row, channel], self.baseline[row, channel].T
        expected = expected + (kind == LEVEL) * found["reference"] * spread
        if (related := np.flatnonzero((kind == RELATION) & ~np.isnan(observed))).size:
            weights, at = (
                self.scanner.weights[found["signal"][related] - 2 * len(self.channels)],
                row[related],
            )
            standard = np.nan_to_num(standard_residuals(values[at], self.baseline[at]))
            unexplained = (weights * standard).sum(axis=1) / weights[np.arange(len(at)), channel[related]]
            expected[related] = observed[related] - unexplained * spread[related]
        floor = self.channels["floor"][channel]
        expected = np.where(observed < floor, expected, np.fmax(expected, floor))
        return Peak(np.where(np.isnan(observed), expected, observed), expected, spread)

    def _is_artefact(self, found: Records) -> Any:
        """Of missing values, or of a holiday or a planned period, which the detector does not know of."""
        start, stop, kind, channel = found["start"], found["stop"], found["kind"], found["channel"]
        is_artefact = np.zeros(len(found), bool)
        if (is_missing := np.isnan(self.rows.values)).any():
            missing = np.vstack(
                [np.zeros_like(is_missing[:1], np.int32), is_missing.cumsum(axis=0, dtype=np.int32)]
            )
            is_blank = 2 * (missing[stop, channel] - missing[start, channel]) >= stop - start
            is_artefact |= (is_blank | is_missing[found["peak"], channel]) & (kind <= RELATION)
            related = np.flatnonzero(kind == RELATION)
            weights = np.abs(self.scanner.weights[found["signal"][related] - 2 * len(self.channels)])
            unknown = (weights * is_missing[found["peak"][related]]).sum(axis=1)
            is_artefact[related] |= 4 * unknown > weights.max(axis=1)
        if (special := np.flatnonzero(self.rows.places["occasion"])).size:
            reach = found["known"] + 1 if self.is_live else stop + ECHO_ROWS // 2
            is_artefact |= (kind == SCORE) & (
                special.searchsorted(start - ECHO_ROWS // 2) < special.searchsorted(reach)
            )
        return is_artefact
