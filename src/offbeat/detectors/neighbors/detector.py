"""The detector itself: it runs the views, and joins their curves by one rule."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from offbeat.arrays import Floats, Floats32
from offbeat.compiled import thread_map
from offbeat.detectors.base import Detector
from offbeat.detectors.neighbors import views
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.curves import add_to_rows
from offbeat.detectors.neighbors.lookup import stride
from offbeat.detectors.neighbors.similar import most_similar_normal
from offbeat.detectors.neighbors.views import View
from offbeat.evidence import Evidence


class Neighbors(Detector):
    """Scores each row by how unlike anything else the windows around it are.

    Windows of 8 to 512 rows are described in three ways and looked up among references. A score is the root
    mean square of the standard scores of those distances: about 1 for an ordinary row.

    It misses a fault that fills much of the series unless normal rows are given, and knows no calendar.

    >>> x = np.sin(np.arange(3000) / 8)
    >>> x[2000:2040] = np.sin(np.arange(40) / 3)
    >>> bool(1990 < Neighbors().scan(x).argmax() < 2050)
    True
    """

    min_rows = 24

    def _fit(self, history: Floats) -> None:
        self.history_ = history.copy()
        self._channels = channels = Channels(history)
        rows = channels.rows(history)
        self._views = views.views_for(channels, len(history), len(history))
        self._held_out = _join(self._views, lambda view: view.learn(rows), channels, len(history)).scores
        self._lone_row = views.lone_row_view(channels, len(history))
        self._lone_row.learn(rows)

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        """The state is the history, which is smaller than its references; fitting it again is exact."""
        return self.fit(state["history_"])

    def _score(self, x: Floats) -> Floats:
        return self._judge(x, by_channel=False).scores

    def _explain(self, x: Floats) -> Evidence:
        found = self._judge(x, by_channel=True)
        expected = partial(
            most_similar_normal, x, normal=self.history_, normal_scores=self._held_out, same_series=False
        )
        return Evidence(found.scores, found.channel_scores, self._held_out, expected)

    def _scan(self, x: Floats, normal: int) -> Floats:
        return _look_back(x, normal, by_channel=False).scores

    def _explain_scan(self, x: Floats, normal: int) -> Evidence:
        found, known = _look_back(x, normal, by_channel=True), normal or len(x)
        expected = partial(
            most_similar_normal, x, normal=x[:known], normal_scores=found.scores[:known], same_series=True
        )
        return Evidence(found.scores, found.channel_scores, expected=expected)

    def _judge(self, x: Floats, by_channel: bool) -> Evidence:
        rows = self._channels.rows(x)
        fitting = [view for view in self._views if view.length <= len(x)]
        if len(x) < min(views.LENGTHS):
            fitting = [self._lone_row]
        return _join(fitting, lambda view: view.judge(rows), self._channels, len(x), by_channel)


def _look_back(x: Floats, normal: int, by_channel: bool) -> Evidence:
    channels = Channels(x)
    rows = channels.rows(x)
    every = views.views_for(channels, normal, len(x))
    return _join(every, lambda view: view.learn(rows), channels, len(x), by_channel)


def _join(
    used: Sequence[View],
    curves_of: Callable[[View], Floats32],
    channels: Channels,
    count: int,
    by_channel: bool = False,
) -> Evidence:
    """The root of the weighted mean of every view's curves, for each of `count` rows."""
    width = len(channels.weights)
    together = views.TOGETHER if channels.varied.sum() > 1 else 0.0

    def weigh(view: View) -> tuple[Floats32, float]:
        curves = curves_of(view)
        joint = together if len(curves) > width else 0.0
        alone = curves[:width]
        alone *= np.float32(view.weight)
        total = (
            np.einsum("c,ci->i", channels.weights.astype(np.float32), alone) + np.float32(joint) * curves[-1]
        )
        weight = view.weight * channels.weights[channels.varied].sum() + joint
        return np.vstack([total, alone]) if by_channel else total[None], weight

    weighed = thread_map(weigh, used)
    sums = np.zeros((1 + width * by_channel, count), np.float32)
    for view, (curves, _) in zip(used, weighed, strict=True):
        for cells, rows in zip(curves, sums, strict=True):
            add_to_rows(cells, stride(view.length), rows)
    scores = np.sqrt(sums[0] / sum(weight for _, weight in weighed), dtype=np.float64)
    if not by_channel:
        return Evidence(scores)
    return Evidence(scores, np.sqrt(sums[1:].T / sum(view.weight for view in used), dtype=np.float64))
