"""The detector itself: which rows give the references and scales in each use."""

import copy
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, Self

from numpy.typing import NDArray

from offbeat.core.arrays import Floats
from offbeat.core.evidence import Evidence
from offbeat.detectors.base import Detector
from offbeat.detectors.neighbors import views
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.gate import GATE
from offbeat.detectors.neighbors.joining import join
from offbeat.detectors.neighbors.recent import RecentWindows
from offbeat.detectors.neighbors.similar import most_similar_normal
from offbeat.detectors.trailing import Trailing


class Neighbors(Detector):
    """Scores each row by how unlike anything else the windows around it are.

    Windows of 8 to 512 rows are described in three ways and looked up among references. A score is the root
    mean square of the standard scores of those distances: about 1 for an ordinary row.

    It misses a fault that fills much of the series unless normal rows are given, and knows no calendar.

    >>> import numpy as np
    >>> x = np.sin(np.arange(3000) / 8)
    >>> x[2000:2040] = np.sin(np.arange(40) / 3)
    >>> bool(1990 < Neighbors().scan(x).argmax() < 2050)
    True
    """

    min_rows = 10

    def _fit(self, history: Floats) -> None:
        # The state is the history alone. References are taken on first use, and a monitor never needs them.
        self.history_ = history.copy()
        vars(self).pop("_learnt", None)

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        return self.fit(state["history_"])

    def trailing(self, history: Floats, calibration: Floats | None = None) -> Trailing:
        return RecentWindows(history)

    @cached_property
    def _learnt(self) -> tuple[Channels, list[views.View], Floats]:
        """The units, the views with their references, and the history's own scores."""
        channels, count = Channels(self.history_), len(self.history_)
        rows = channels.rows(self.history_)
        used = [*views.views_for(channels, count, count), views.ValueView(channels)]
        return channels, used, join(used, lambda view: view.learn(rows), channels.varied, count)[0]

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        channels, learnt, held_out = self._learnt
        rows = channels.rows(x)
        used = [view for view in learnt if view.fewest_rows <= len(x)]
        scores, by_channel = join(used, lambda view: view.judge(rows), channels.varied, len(x))
        expected = partial(
            most_similar_normal, x, normal=self.history_, normal_scores=held_out, same_series=False
        )
        return Evidence(scores, by_channel, held_out, expected)

    def _scan(self, x: Floats, normal: int) -> Floats:
        return self._explain_scan(x, normal).scores

    def _explain_scan(self, x: Floats, normal: int) -> Evidence:
        channels = Channels(x)
        rows = channels.rows(x)
        used = views.views_for(channels, normal, len(x))
        # Each view learns in a copy, so that its references are freed as soon as it is done.
        scores, by_channel = join(used, lambda view: copy.copy(view).learn(rows), channels.varied, len(x))
        known = normal or len(x)
        expected = partial(
            most_similar_normal, x, normal=x[:known], normal_scores=scores[:known], same_series=True
        )
        gated = GATE(scores, rows, channels.varied)
        return Evidence(gated, by_channel, expected=expected, shape_scores=scores)
