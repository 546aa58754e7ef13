"""Putting labelled anomalies into an array."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from offbeat.core.arrays import Bools, finite_matrix
from offbeat.core.errors import InputError
from offbeat.research.synthetic.mixes import Mix, choose_mix, place
from offbeat.research.synthetic.shapes import POINT, SHAPES, Site, decimals, robust_sigma

Seed = int | np.random.Generator
_ATTEMPTS = 40


@dataclass(frozen=True)
class Anomaly:
    type: str
    rows: range
    """The labelled rows."""
    channels: tuple[int, ...]


def random_source(seed: Seed) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator) and not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return np.random.default_rng(seed)


class Injection:
    """A copy of some values, and the anomalies planted in it so far.

    New values are rounded as their channel is, or their digits would give them away. Cells that are
    `missing` stay as they are.

    Args:
        clean: Finite numbers, shaped (rows,) or (rows, channels).
        seed: The same seed gives the same anomalies.
        missing: True for each cell that must stay as it is.

    Examples:
        >>> planted = Injection(np.sin(np.arange(200) / 9))
        >>> planted.plant("flatline", range(100, 120), [0])
        True
        >>> planted.anomalies[0].rows
        range(100, 120)
    """

    def __init__(self, clean: ArrayLike, seed: Seed = 0, missing: Bools | None = None) -> None:
        self._clean = finite_matrix(clean)
        self._known = np.ones(self._clean.shape, bool) if missing is None else ~missing
        self._rng = random_source(seed)
        self._measures: dict[int, tuple[float, int | None]] = {}
        self.values = self._clean.copy()
        self.labels = np.zeros(len(self.values), bool)
        self.anomalies: list[Anomaly] = []

    def plant(self, type: str, rows: range, channels: Sequence[int], size: float | None = None) -> bool:
        """Add one anomaly, unless it would change nothing. With no `size`, each channel draws its own."""
        shape, changed = SHAPES[type], []
        if type == POINT:
            rows = rows[int(self._rng.integers(len(rows))) :][:1]
        span = slice(rows.start, rows.stop)
        for channel in channels:
            sigma, places = self._measure(channel)
            site = Site(self._clean[:, channel], rows.start, rows.stop, sigma)
            new = shape.apply(site, shape.draw_size(self._rng) if size is None else size, self._rng)
            new = new if places is None else new.round(places) + 0.0  # adding 0 turns -0 into 0
            # On a flat stretch, some types leave only rounding error.
            known = self._known[span, channel]
            if (np.abs(new - site.window)[known] > 1e-9 * sigma).any():
                self.values[span, channel] = np.where(known, new, site.window)
                changed.append(channel)
        if changed:
            self.labels[span] = True
            self.anomalies.append(Anomaly(type, rows, tuple(changed)))
        return bool(changed)

    def scatter(self, mix: Mix, start: int = 0) -> None:
        """Plant a mix in the rows from `start`. A draw that changes nothing is drawn again."""
        if start < 0:
            raise InputError(f"The start must be a row from 0 up, not {start}.")
        rng, count = self._rng, self.values.shape[1]
        for kind, rows in place(range(start, len(self.values)), mix, rng):
            is_joint = rng.random() < mix.joint
            others = [other for other in mix.types if other != POINT] or [POINT]
            for attempt in range(_ATTEMPTS):
                # Other channels come first, so that the types keep their shares where they can.
                chosen = kind if attempt < _ATTEMPTS // 2 else others[rng.integers(len(others))]
                if self.plant(chosen, rows, range(count) if is_joint else [int(rng.integers(count))]):
                    break
        if not self.anomalies:
            raise InputError("These types of anomaly change nothing in values so flat; choose others.")

    def _measure(self, channel: int) -> tuple[float, int | None]:
        if channel not in self._measures:
            known = self._clean[:, channel][self._known[:, channel]]
            self._measures[channel] = (robust_sigma(known), decimals(known)) if len(known) else (1, None)
        return self._measures[channel]


def inject(
    values: ArrayLike,
    seed: Seed = 0,
    *,
    mix: str | None = None,
    types: Sequence[str] | None = None,
    fraction: float | None = None,
    start: int = 0,
    missing: Bools | None = None,
) -> Injection:
    """Plant anomalies in a copy of an array.

    Args:
        values: Finite numbers, shaped (rows,) or (rows, channels).
        seed: The same seed gives the same anomalies.
        mix: "univariate" or "multivariate"; by default, the one for the number of channels.
        types: The types of anomaly to draw, in place of the mix's.
        fraction: The share of the rows to label, in place of the mix's.
        start: The first row that may be changed.
        missing: True for each cell that must stay as it is.

    Returns:
        The new `values`, with their `labels` and `anomalies`.

    Examples:
        >>> planted = inject(np.sin(np.arange(2000) / 9), types=["flatline"])
        >>> [anomaly.type for anomaly in planted.anomalies], planted.values.shape
        (['flatline', 'flatline', 'flatline'], (2000, 1))
    """
    injection = Injection(values, seed, missing)
    injection.scatter(choose_mix(injection.values.shape[1], mix, types, fraction), start)
    return injection
