"""What the detector's scores add: which rows deserve a look, and odd shapes that no simple signal shows."""

from collections.abc import Iterator

import numpy as np

from offbeat.arrays import Bools, Floats, runs
from offbeat.evidence import Evidence
from offbeat.incidents import tail
from offbeat.incidents.flag import Flag

PROPOSED = 0.03
"""The detector proposes this share of the rows, its highest scoring. Proposals are judged, not reported."""
SCORE_TAIL = 0.1
"""The heaviest tail believed of scores. It can be light, since a second test follows."""
UNLIKE = 2.0
"""A stretch must differ from its most similar one this many times as much as ordinary ones do ..."""
ORDINARY_SAMPLES = 16
"""... as judged by the second largest difference among this many, spread evenly over the series."""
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
            unlike = _unlikeness(column, *wide) / (strictness * UNLIKE)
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
    size = min(len(values), max(SEARCH_ROWS, 8 * length))
    first = min(max(start - size // 2, 0), len(values) - size)
    level = values[start:stop].mean()
    nearby, wanted = values[first : first + size] - level, values[start:stop] - level
    padded = 1 << (size - 1).bit_length()
    products = np.fft.irfft(np.fft.rfft(nearby, padded) * np.fft.rfft(wanted, padded).conj(), padded)
    energy = np.concatenate([[0], np.cumsum(nearby**2)])
    distances = energy[length:] - energy[:-length] - 2 * products[: size - length + 1]
    distances[max(start - first - length + 1, 0) : stop - first] = np.inf
    best = first + int(distances.argmin()) if np.isfinite(distances).any() else start
    return values[best : best + length]


def _unlikeness(values: Floats, start: int, stop: int) -> float:
    """A stretch's distance from its most similar one, as a multiple of what ordinary stretches reach."""
    length = stop - start

    def distance(first: int) -> float:
        return float(
            np.linalg.norm(values[first : first + length] - most_similar(values, first, first + length))
        )

    starts = np.linspace(0, len(values) - length, ORDINARY_SAMPLES).astype(int).tolist()
    others = sorted(distance(first) for first in starts if abs(first - start) >= length)
    if len(others) < ORDINARY_SAMPLES // 2:
        return 0.0
    negligible = 0.01 * float(values.std()) * length**0.5
    return distance(start) / max(others[-2], negligible, 1e-300)


def _suspects(values: Floats, evidence: Evidence, start: int, stop: int) -> list[int]:
    """The channels with the highest scores, or else those least like their most similar stretch."""
    if evidence.channel_scores is not None:
        blame = evidence.channel_scores[start:stop].max(axis=0)
    else:
        off = [column[start:stop] - most_similar(column, start, stop) for column in values.T]
        blame = np.linalg.norm(off, axis=1) / np.maximum(values.std(axis=0), 1e-300)
    return np.argsort(-blame, kind="stable")[:BLAMED].tolist()
