"""Which anomalies are drawn, and where they go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offbeat.core.errors import InputError
from offbeat.research.synthetic.shapes import POINT, SHAPES

LEAST_WINDOWS = 3


@dataclass(frozen=True)
class Mix:
    types: tuple[str, ...]
    fraction: float
    """Windows are drawn until this share of the rows is labelled."""
    shortest: int
    longest: int
    gap: int
    joint: float
    """The chance that an anomaly strikes every channel, not one."""

    @property
    def least_rows(self) -> int:
        return LEAST_WINDOWS * (self.shortest + self.gap) - self.gap


MIXES = {
    "univariate": Mix(
        ("discord", "warp", "phase", "flatline", "scramble", "mean", "platform", "extremum"),
        fraction=0.02,
        shortest=4,
        longest=220,
        gap=32,
        joint=0,
    ),
    "multivariate": Mix(
        ("mean", "platform", "trend", "extremum", "amplitude", "variance", "discord", "warp"),
        fraction=0.05,
        shortest=8,
        longest=96,
        gap=16,
        joint=0.25,
    ),
}


def choose_mix(
    channels: int, name: str | None = None, types: Sequence[str] | None = None, fraction: float | None = None
) -> Mix:
    """The named mix, or the one for so many channels, perhaps with other types or another fraction."""
    name = name or ("univariate" if channels == 1 else "multivariate")
    if name not in MIXES:
        raise InputError(f"There is no mix {name!r}; choose from {', '.join(MIXES)}.")
    types = types.replace(",", " ").split() if isinstance(types, str) else types
    for kind in types or ():
        if kind not in SHAPES:
            raise InputError(f"There is no type of anomaly {kind!r}; choose from {', '.join(SHAPES)}.")
    if fraction is not None and not 0 < fraction <= 0.5:
        raise InputError(f"The fraction must be above 0 and at most 0.5, such as 0.05, not {fraction!r}.")
    mix = MIXES[name]
    return replace(mix, types=tuple(types or mix.types), fraction=fraction or mix.fraction)


def place(rows: range, mix: Mix, rng: np.random.Generator) -> list[tuple[str, range]]:
    """Each anomaly's type and window, in order. Every arrangement that keeps the gaps is equally likely."""
    if len(rows) < mix.least_rows:
        raise InputError(
            f"{len(rows)} rows are too few for {LEAST_WINDOWS} anomalies; give at least {mix.least_rows}."
        )
    longest = min(mix.longest, (len(rows) + mix.gap) // LEAST_WINDOWS - mix.gap)
    drawn: list[tuple[str, int]] = []
    labelled, spare = 0, len(rows) + mix.gap
    while len(drawn) < LEAST_WINDOWS or labelled < mix.fraction * len(rows):
        kind, length = mix.types[rng.integers(len(mix.types))], int(rng.integers(mix.shortest, longest + 1))
        if length + mix.gap > spare:
            break
        drawn.append((kind, length))
        labelled += 1 if kind == POINT else length
        spare -= length + mix.gap

    slack = np.sort(rng.choice(spare + len(drawn), len(drawn), replace=False)) - np.arange(len(drawn))
    windows, taken = [], rows.start
    for index, before in zip(rng.permutation(len(drawn)), slack.tolist(), strict=True):
        kind, length = drawn[index]
        windows.append((kind, range(taken + before, taken + before + length)))
        taken += length + mix.gap
    return windows
