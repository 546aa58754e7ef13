"""What the judge is told of a candidate. No feature has a unit, and most are logarithms."""

from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.engine.rows.rows import Records
from offbeat.engine.scan.scanner import Scanner
from offbeat.engine.scan.signals import JOINT, LEVEL, NOISE, RELATION, SCORE
from offbeat.engine.scan.windows import AROUND, BASELINE, BEFORE

DEPARTURE = (
    "size",  # in the view that shows it best, as a multiple of what few healthy windows reach
    "size_against_baseline",
    "size_against_before",
    "size_against_around",
    "beyond_extremes",  # of healthy windows
    "beyond_clean_peaks",  # of the blocks of rows, without the series' plain faults
    "beyond_top_clean_peaks",
    "beyond_peaks",  # with them
    "beyond_top_peaks",
    "beyond_peaks_of_its_length",
    "beyond_top_peaks_of_its_length",
    "fall",  # as a ratio to the expected value
    "rise",
    "share_of_range",
    "novelty",  # how far it lies beyond the values of most blocks
    "score",  # the detector's
    "score_beyond_top_peaks",
    "joint_beyond_peaks",  # how far other channels share it
    "length",
)
"""The severity never falls as one of these grows ..."""
DOUBT = (
    "lone_in_heavy_tail",  # it is one row, and such rows come singly and far out
    "lone_among_high_peaks",
    "shortness",  # of the series
    "grain",  # the channel seldom moves, and then by one step
)
"""... and never rises with one of these."""
CONTEXT = (
    "height_of_peaks",
    "tail",
    "tail_of_channel",
    "smoothness",
    "persistence",
    "roughness",  # just before it
    "level_nearby",  # for a score: how far any channel departs there
    "rows",
    "channels",
    "step",
    "scale",
    "is_rise",
    "is_live",
    "is_seasonal",
    "follows_calendar",
    "is_noise",
    "is_relation",
    "is_joint",
    "is_score",
)
FEATURES = *DEPARTURE, *DOUBT, *CONTEXT
FEATURE_RANGE = -2.0, 4.0
LIGHT_TAIL, LOW_PEAKS, INDEPENDENT = 1.15, 0.75, 0.12
"""What normal noise stays under: in `tail`, in `height_of_peaks` and in `persistence`."""


class Peak(NamedTuple):
    """Each candidate's channel at the row where it departs most."""

    observed: Floats
    expected: Floats
    spread: Floats


def features(
    found: Records, peak: Peak, scanner: Scanner, channels: Records, is_live: bool, step: int
) -> Floats:
    """(FEATURES, candidates)"""
    signal, channel, scale, kind, sign = (
        found[name] for name in ("signal", "channel", "scale", "kind", "sign")
    )
    up, sizes, each = (sign > 0).astype(int), found["sizes"], np.arange(len(found))
    view, own, units = (
        sizes.argmax(axis=1),
        channels[["floor", "period", "is_calendar", "modes"]][channel],
        scanner.signals["unit"],
    )
    usual, extreme = scanner.usual[signal, scale, up], scanner.extreme[signal, scale, up]
    tail = np.log(extreme / scanner.typical[signal, scale, up])[each, view]

    def beyond(peaks: Floats) -> Floats:
        return _log((sizes[..., None] / peaks).max(axis=1)).T

    clean = scanner.clean_peaks[signal, -1, up]
    persistence = scanner.persistence[channel]
    is_lone = (scale == 0) * np.clip(2 - persistence / INDEPENDENT, 0, 1)

    is_level, span = kind == LEVEL, scanner.ranges[channel] + 2 * peak.spread
    change = np.clip(found["height"] * peak.spread, 0, np.abs(peak.observed - peak.expected))
    base = np.maximum(peak.expected, 0) + span / 20
    ratio = np.abs(np.log(np.maximum(base + sign * change, span / 20) / base)) * (
        is_level & (own["floor"] == 0)
    )
    score, joint = (
        found[name] / scanner.usual[k, 0, 1, BASELINE] for name, k in (("score", -1), ("joint", -2))
    )
    columns = (
        *_log([sizes.max(axis=1), sizes[:, BASELINE], sizes[:, BEFORE], sizes[:, AROUND]]),
        _log((sizes * usual / extreme).max(axis=1)),
        *beyond(clean),
        *beyond(scanner.peaks[signal, -1, up]),
        *beyond(scanner.peaks[signal, scale, up]),
        ratio * (1 - up),
        ratio * up,
        _log(change / span) * is_level,
        np.arcsinh(4 * sign * (peak.observed - scanner.extremes[channel, up]) / span) * is_level,
        found["score"] / 2,
        np.log(np.maximum(score / scanner.peaks[-1, 0, 1, BASELINE, 1], np.exp(-1))),
        np.log(np.maximum(joint / scanner.peaks[-2, 0, 1, BASELINE, 0], np.exp(-1))),
        np.log(found["stop"] - found["start"]),
        np.maximum(tail - LIGHT_TAIL, 0) * is_lone,
        np.maximum(np.log(scanner.clean_peaks[signal, 0, up, view, 1]) - LOW_PEAKS, 0) * is_lone,
        np.log1p(100 / scanner.rows),
        scanner.grains[channel],
        np.log(clean[each, view, 1]),
        tail,
        np.log(
            scanner.extreme[channel, 0, :, BEFORE].max(axis=1)
            / scanner.typical[channel, 0, :, BEFORE].max(axis=1)
        ),
        np.clip(np.log(units[channel] / units[len(channels) + channel]), 0, 2),
        persistence,
        found["roughness"],
        _log(found["level"]) * (kind == SCORE),
        np.log(scanner.rows / 4000) / 2,
        np.log(len(channels)),
        np.log(max(step / 3e8, 1)) / 2,
        scale / 4,
        up,
        is_live,
        own["period"] > 1,
        (own["is_calendar"] > 0) | (own["modes"] > 1),
        *(kind == one for one in (NOISE, RELATION, JOINT, SCORE)),
    )
    table = np.empty((len(FEATURES), len(found)))
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    return np.fmin(np.fmax(table, FEATURE_RANGE[0]), FEATURE_RANGE[1])


def _log(ratios: Floats | list[Floats]) -> Floats:
    return np.log(np.maximum(ratios, np.exp(FEATURE_RANGE[0])))
