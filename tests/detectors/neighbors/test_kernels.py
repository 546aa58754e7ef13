"""Each kernel of `neighbors` against a slow, obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offbeat.core.windows import around, distance_profile
from offbeat.detectors.neighbors import curves, descriptions, search
from offbeat.detectors.neighbors.lookup import spread_out

seeds = st.integers(0, 2**32 - 1)


def slow_nearest(queries, query_starts, references, reference_starts, varied, apart, rank):
    squared = ((queries[:, :, None].astype(float) - references[:, None]) ** 2).sum(axis=-1)
    if len(queries) > 1:
        squared = np.concatenate([squared, np.tensordot(varied, squared, 1)[None]])
    squared[:, np.abs(query_starts[:, None] - reference_starts) < apart] = np.inf
    total = len(reference_starts)
    count = min(search.ERAS, total)
    eras = [slice(k * total // count, (k + 1) * total // count) for k in range(count)]
    found = np.empty(squared.shape[:2])
    for index in np.ndindex(found.shape):
        offers = sorted(filter(np.isfinite, (squared[index][era].min() for era in eras)))
        found[index] = offers[:rank][-1] if offers else np.inf
    return found


@given(
    seed=seeds,
    channels=st.integers(1, 4),
    queries=st.integers(1, 150),
    references=st.integers(1, 200),
    features=st.sampled_from([1, 7, 32]),
    apart=st.sampled_from([0, 1, 30, 300]),
    rank=st.sampled_from([1, 4, 12]),
    origin=st.sampled_from([0, 10**9]),
)
def test_nearest(seed, channels, queries, references, features, apart, rank, origin):
    random = np.random.default_rng(seed)
    arguments = []
    for count in (queries, references):
        arguments.append(random.normal(size=(channels, count, features)).astype(np.float32))
        arguments.append(origin + np.sort(random.choice(500, count, replace=False)))
    arguments += [random.integers(0, 2, channels).astype(bool), apart, rank]
    np.testing.assert_allclose(search.nearest(*arguments), slow_nearest(*arguments), rtol=1e-5, atol=1e-9)


def windows_of(seed, length):
    random = np.random.default_rng(seed)
    rows, starts = random.normal(size=(2, 700)).cumsum(axis=1), np.sort(random.integers(0, 701 - length, 9))
    return rows, starts, rows[:, starts[:, None] + np.arange(length)]


@given(seeds, st.sampled_from([1, 8, 32, 64, 512]))
def test_statistics(seed, length):
    rows, starts, windows = windows_of(seed, length)
    steps = np.abs(np.diff(windows, prepend=windows[..., :1]))
    sizes = [windows.std(-1), steps.mean(-1), np.sqrt((steps**2).mean(-1)), steps.max(-1)]
    expected = [
        windows.mean(-1),
        windows.max(-1),
        windows.min(-1),
        *np.log(np.add(sizes, descriptions.QUIET)),
    ]
    np.testing.assert_allclose(
        descriptions.statistics(rows, starts, length), np.stack(expected, -1), atol=1e-5
    )


@given(seeds, st.sampled_from([8, 32, 64, 512]), st.booleans())
def test_outline(seed, length, sized):
    rows, starts, windows = windows_of(seed, length)
    amplitude = np.array([3.0, 40.0])
    pooled = windows.reshape(2, len(starts), min(length, descriptions.POINTS), -1).mean(-1)
    size = np.sqrt(pooled.var(-1, keepdims=True) + descriptions.QUIET)
    size = np.sqrt(size * amplitude[:, None, None]) if sized else size
    expected = (pooled - pooled.mean(-1, keepdims=True)) / size
    np.testing.assert_allclose(
        descriptions.outline(rows, starts, length, amplitude, sized), expected, atol=1e-5
    )


@given(seeds, st.integers(1, 60), st.integers(0, 70), st.integers(0, 70), st.booleans())
def test_moving_means(seed, cells, behind, ahead, overhang):
    values = np.random.default_rng(seed).normal(size=(2, cells)).astype(np.float32)
    count = cells + behind * overhang
    expected = [values[:, max(i - behind, 0) : i + ahead + 1].mean(axis=1) for i in range(count)]
    np.testing.assert_allclose(curves.moving_means(values, behind, ahead, count).T, expected, atol=1e-5)


@given(seeds, st.sampled_from([1, 2, 4, 64]), st.integers(64, 300))
def test_add_to_rows(seed, step, count):
    cells = np.random.default_rng(seed).normal(size=(2, -(-count // step))).astype(np.float32)
    rows = np.ones((2, count), np.float32)
    curves.add_to_rows(cells, step, rows)
    middles = np.arange(cells.shape[1]) * step + (step - 1) / 2
    np.testing.assert_allclose(rows, [1 + np.interp(np.arange(count), middles, c) for c in cells], atol=1e-5)


@given(seeds, st.integers(8, 200))
def test_point_curves(seed, count):
    x = np.random.default_rng(seed).normal(size=count)
    longer = np.concatenate([2 * x[0] - x[[2, 1]], x, 2 * x[-1] - x[[-2, -3]]])
    off = np.array([abs(x[i] - np.median(longer[[i, i + 1, i + 3, i + 4]])) for i in range(count)])
    reach = curves.POINT_SURROUNDINGS
    usual = np.array([np.sqrt(off[max(i - reach, 0) : i + reach + 1]).mean() ** 2 for i in range(count)])
    np.testing.assert_allclose(curves.point_curves(x[None])[0], off / (usual + descriptions.QUIET), atol=1e-4)


@given(st.integers(1, 5000), st.integers(1, 600))
def test_spread_out_takes_one_from_each_part(total, count):
    taken = spread_out(total, count)
    edges = np.arange(len(taken) + 1) * total // len(taken)
    assert len(taken) == min(total, count)
    assert ((edges[:-1] <= taken) & (taken < edges[1:])).all()


@given(seeds, st.integers(1, 40), st.integers(0, 100), st.sampled_from([(), (1,), (3,)]))
def test_distance_profile(seed, length, extra, channels):
    random = np.random.default_rng(seed)
    values, wanted = (1e6 + random.normal(size=(rows, *channels)) for rows in (length + extra, length))
    expected = [((values[i : i + length] - wanted) ** 2).sum() for i in range(extra + 1)]
    np.testing.assert_allclose(distance_profile(values, wanted), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("start", "stop", "expected"),
    [(0, 4, (0, 20)), (48, 52, (40, 60)), (98, 100, (80, 100)), (150, 160, (80, 100))],
)
def test_around_stays_inside(start, stop, expected):
    assert around(start, stop, 20, 100) == slice(*expected)
