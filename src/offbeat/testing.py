"""The checks that every detector must pass, for offbeat's own and for yours."""

import copy
import io
from collections.abc import Callable

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.core.errors import InputError
from offbeat.detectors import Detector

__all__ = ["check_detector"]

Maker = Callable[[], Detector]
Scores = Floats | Floats32


def check_detector(detector: Detector, *, channels: tuple[int, ...] = (1, 3)) -> None:
    """Raise an AssertionError that names the first rule which `detector` breaks.

    Each check runs, for each count of `channels`, on a new detector made from the same parameters.

    Args:
        detector: The detector to check. It is not changed.
        channels: The counts of channels to try.

    Examples:
        >>> import offbeat
        >>> check_detector(offbeat.detector("zscore"))
    """

    def make() -> Detector:
        return type(detector)(**copy.deepcopy(detector.parameters()))

    for count in channels:
        for rule, check in _CHECKS.items():
            try:
                check(make, _sample(max(1200, 4 * detector.min_rows), count))
            except Exception as error:
                raise AssertionError(
                    f"{type(detector).__name__} fails the check '{rule}' on {count} channel(s): {error}"
                ) from error


def _sample(rows: int, channels: int) -> Floats:
    waves = np.sin(np.arange(rows)[:, None] / (4 + np.arange(channels)))
    x = 10 + waves + np.random.default_rng(0).normal(0, 0.1, waves.shape)
    x[-100:-90, 0] += 5
    return x


def _require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)


def _every_use(make: Maker, x: Floats) -> dict[str, tuple[Scores, tuple[int, ...]]]:
    """What each way of calling a detector returns, and the shape that it should have."""
    half = len(x) // 2
    fitted, new = make().fit(x[:half]), x[half:]
    results: dict[str, tuple[Scores, tuple[int, ...]]] = {
        "score": (fitted.score(new), (len(new),)),
        "scan": (make().scan(x), (len(x),)),
        "scan with a prefix": (make().scan(x, normal=half), (len(x),)),
    }
    for use, evidence, rows in [
        ("explain", fitted.explain(new), new),
        ("explain_scan", make().explain_scan(x), x),
    ]:
        results[use] = (evidence.scores, (len(rows),))
        if evidence.channel_scores is not None:
            results[f"{use}'s channel_scores"] = (evidence.channel_scores, rows.shape)
    return results


def _require_shape(use: str, scores: Scores, shape: tuple[int, ...]) -> None:
    _require(isinstance(scores, np.ndarray) and scores.dtype.kind == "f", f"{use} is not an array of floats")
    _require(scores.shape == shape, f"{use} has the shape {scores.shape}, not {shape}")


def _require_finite(use: str, scores: Scores) -> None:
    _require(np.isfinite(scores).all(), f"{use} holds NaN or infinity")


def _length(make: Maker, x: Floats) -> None:
    for use, (scores, shape) in _every_use(make, x).items():
        _require_shape(use, scores, shape)


def _finiteness(make: Maker, x: Floats) -> None:
    for use, (scores, _) in _every_use(make, x).items():
        _require_finite(use, scores)


def _input_untouched(make: Maker, x: Floats) -> None:
    before = x.copy()
    _every_use(make, x)
    _require(np.array_equal(x, before), "it changed the array that it was given")


def _seeding(make: Maker, x: Floats) -> None:
    first, second = _every_use(make, x), _every_use(make, x)
    for use in first:
        _require(np.array_equal(first[use][0], second[use][0]), f"{use} differs between two equal runs")


def _constant_input(make: Maker, x: Floats) -> None:
    flat_history, flat_channel = x.copy(), x.copy()
    flat_history[: len(x) // 2] = flat_channel[:, -1] = 7
    for data in (np.zeros_like(x), flat_history, flat_channel):
        _finiteness(make, data)


def _short_input(make: Maker, x: Floats) -> None:
    shortest = make().min_rows
    for rows in (shortest, shortest + 1, shortest + 30, len(x)):
        try:
            fitted = make().fit(x[:rows])
        except InputError:  # a clear refusal is right, where the parameters call for more rows
            if rows == len(x):
                raise
            continue
        results = [(fitted.score(x[-batch:]), batch) for batch in (1, 2, 15)] + [
            (make().scan(x[:rows]), rows)
        ]
        for scores, length in results:
            use = f"the score of {length} rows after a history of {rows}"
            _require_shape(use, scores, (length,))
            _require_finite(use, scores)


def _save_and_load(make: Maker, x: Floats) -> None:
    fitted, file = make().fit(x[: len(x) // 2]), io.BytesIO()
    np.savez(file, **fitted.state())  # type: ignore[arg-type]
    file.seek(0)
    with np.load(file, allow_pickle=False) as saved:
        restored = make().restore(dict(saved))
    _require(np.array_equal(restored.score(x), fitted.score(x)), "the restored detector gives other scores")


_CHECKS: dict[str, Callable[[Maker, Floats], None]] = {
    "length": _length,
    "finiteness": _finiteness,
    "input untouched": _input_untouched,
    "seeding": _seeding,
    "constant input": _constant_input,
    "short input": _short_input,
    "save and load": _save_and_load,
}
