"""A channel that leaves those that it moves with."""

from collections.abc import Iterator

import numpy as np

from offbeat.arrays import Floats, Ints
from offbeat.incidents.channels import Channel

RELATED = 0.5
"""A channel has a relation when the others explain this share of its variance."""
RIDGE = 1e-3
"""Keeps the regression stable when channels are copies of each other."""
ROWS_PER_CHANNEL = 10
"""Relations are learnt only from at least this many rows for each channel."""


def unexplained(channels: list[Channel]) -> Iterator[tuple[Channel, Floats]]:
    """For each channel that moves with the others, what a regression on them leaves."""
    if len(channels) > 1:
        levels = np.stack([channel.level for channel in channels])
        related, weights = relation_weights(levels, np.array([channel.least for channel in channels]))
        for k, signal in zip(related, weights @ levels, strict=True):
            yield channels[k], signal


def relation_weights(levels: Floats, least: Floats) -> tuple[Ints, Floats]:
    """The channels that move with others, and for each the weights that leave what those do not explain.

    `levels` is (channels, rows). A channel that moves by less than its `least` takes no part.
    """
    sample = levels[:, :: levels.shape[1] // 16384 | 1]
    low, high = np.quantile(sample, [0.01, 0.99], axis=1, keepdims=True)
    moving = np.flatnonzero((high - low)[:, 0] > least)
    if len(moving) < 2 or levels.shape[1] < ROWS_PER_CHANNEL * len(levels):
        return moving[:0], np.zeros((0, len(levels)))
    sample = np.clip(sample, low, high)[moving]
    scale = sample.std(axis=1)
    precision = np.linalg.inv(np.corrcoef(sample / scale[:, None]) + RIDGE * np.eye(len(moving)))
    related = np.flatnonzero(1 / precision.diagonal() < 1 - RELATED)
    weights = np.zeros((len(related), len(levels)))
    weights[:, moving] = (precision / precision.diagonal()[:, None] * scale[:, None] / scale)[related]
    return moving[related], weights
