"""What the detector's scores add: which rows deserve a look, and odd shapes that no simple signal shows."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from offbeat.arrays import Bools, Floats, runs
from offbeat.evidence import Evidence
from offbeat.incidents import tail
from offbeat.incidents.channels import quantum_of
from offbeat.incidents.departures import QUANTA
from offbeat.incidents.flag import Flag
from offbeat.windows import around, distance_profile

PROPOSED = 0.03
"""The detector proposes this share of the rows, its highest scoring. Proposals are judged, not reported."""
SCORE_TAIL = 0.05
"""The heaviest tail believed of scores. It can be light, since a second test follows."""
UNLIKE = 2.0
"""A stretch must differ from its most similar one this many times as much as ordinary ones do ..."""
RIVALS = 16
"""... where those are the highest scoring stretch in each of this many parts of the series ..."""
RIVAL_RANK = 0.8
"""... and this share of them differ less."""
WILD_ROWS = 3
"""The rows that differ most are left out: lone outliers are judged by the level, against their own tail."""
NEGLIGIBLE = 0.1
"""A difference under this share of the channel's standard deviation is no other shape."""
SHORTEST_SHAPE = 16
"""A shorter stretch is compared along with its surroundings."""
SEARCH_ROWS = 2**14
"""The most similar stretch is sought among this many rows nearby, or eight times its length."""
BLAMED = 3
"""How many of the channels with the highest scores are compared."""


def proposals(scores: Floats) -> Bools:
    """The rows that the detector finds most unusual."""
    return (scores >= np.quantile(scores, 1 - PROPOSED)) & (scores > scores.min())


def odd_shapes(
    values: Floats, evidence: Evidence, explained: Bools, strictness: float, normal: int
) -> Iterator[Flag]:
    """Stretches, not yet `explained`, that stand out both in the scores and from the most similar stretch."""
    ordinary = evidence.scores if evidence.held_out is None else evidence.held_out
    centre = float(np.median(ordinary))
    sizes = evidence.scores - centre
    if evidence.held_out is None:
        reached = tail.limit_given_normal(sizes, normal, shortest=SHORTEST_SHAPE, heaviest=SCORE_TAIL)
    else:
        reached = tail.limit(
            ordinary - centre, trials=len(sizes) / len(ordinary), shortest=SHORTEST_SHAPE, heaviest=SCORE_TAIL
        )
    limit = strictness * reached
    if not 0 < limit < sizes.max():
        return
    edges = np.arange(RIVALS + 1) * len(sizes) // RIVALS
    rivals = [int(first + sizes[first:last].argmax()) for first, last in pairwise(edges)]
    for first, last in zip(*runs(sizes > limit / 2), strict=True):
        peak = float(sizes[first:last].max())
        if peak <= limit or last <= normal or explained[first:last].any():
            continue
        core = first + np.flatnonzero(sizes[first:last] >= peak / 2)
        start, stop = int(core[0]), int(core[-1]) + 1
        margin = max(SHORTEST_SHAPE - (stop - start), 0) // 2
        wide = max(start - margin, 0), min(stop + margin, len(values))
        for channel in _suspects(values, evidence, start, stop):
            column = np.ascontiguousarray(values[:, channel])
            unlike = _unlikeness(column, *wide, rivals) / (strictness * UNLIKE)
            if unlike > 1:
                similar = (
                    evidence.expected(*wide)[:, channel] if evidence.expected else most_similar(column, *wide)
                )
                expected = similar[start - wide[0] : stop - wide[0]]
                worst = int(np.abs(column[start:stop] - expected).argmax())
                seen, usual = float(column[start + worst]), float(expected[worst])
                sign = 1 if seen > usual else -1
                yield Flag("shape", channel, start, stop, min(peak / limit, unlike), sign, seen, usual)


def most_similar(values: Floats, start: int, stop: int) -> Floats:
    """The nearby stretch most like `values[start:stop]` that does not overlap it, or else itself."""
    length = stop - start
    nearby = around(start, stop, max(SEARCH_ROWS, 8 * length), len(values))
    first, distances = nearby.start, distance_profile(values[nearby], values[start:stop])
    distances[max(start - first - length + 1, 0) : stop - first] = np.inf
    best = first + int(distances.argmin()) if np.isfinite(distances).any() else start
    return values[best : best + length]


def _unlikeness(values: Floats, start: int, stop: int, rivals: list[int]) -> float:
    """A stretch's distance from its most similar one, level apart, as a multiple of what its rivals reach."""
    length = stop - start

    def distance(first: int) -> float:
        off = values[first : first + length] - most_similar(values, first, first + length)
        return float(np.linalg.norm(np.sort(np.abs(off - np.median(off)))[: length - WILD_ROWS]))

    centred = [min(max(row - length // 2, 0), len(values) - length) for row in rivals]
    others = sorted(distance(first) for first in centred if abs(first - start) >= length)
    if len(others) < RIVALS // 2:
        return 0.0
    sample = np.sort(values[:: len(values) // 8192 | 1])
    negligible = max(NEGLIGIBLE * float(sample.std()) * length**0.5, QUANTA * quantum_of(sample))
    return distance(start) / max(others[int(RIVAL_RANK * len(others))], negligible, 1e-300)


def _suspects(values: Floats, evidence: Evidence, start: int, stop: int) -> list[int]:
    """The channels with the highest scores, or else those least like their most similar stretch."""
    if evidence.channel_scores is not None:
        blame = evidence.channel_scores[start:stop].max(axis=0)
    else:
        off = [column[start:stop] - most_similar(column, start, stop) for column in values.T]
        blame = np.linalg.norm(off, axis=1) / np.maximum(values.std(axis=0), 1e-300)
    return np.argsort(-blame, kind="stable")[:BLAMED].tolist()
