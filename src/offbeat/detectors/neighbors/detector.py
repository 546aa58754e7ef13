"""The detector itself: which rows give the references and scales in each use."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

from numpy.typing import NDArray

from offbeat.arrays import Floats
from offbeat.detectors.base import Detector
from offbeat.detectors.neighbors import views
from offbeat.detectors.neighbors.channels import Channels
from offbeat.detectors.neighbors.joining import join
from offbeat.detectors.neighbors.similar import most_similar_normal
from offbeat.evidence import Evidence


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

    min_rows = views.FEWEST_WINDOWS * min(views.LENGTHS)

    def _fit(self, history: Floats) -> None:
        self.history_, count = history.copy(), len(history)
        self._channels = channels = Channels(history)
        rows = channels.rows(history)
        self._views = [*views.views_for(channels, count, count), views.ValueView(channels)]
        self._held_out, _ = join(self._views, lambda view: view.learn(rows), channels.varied, count)

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        """The state is the history, usually smaller than its references. Fitting it again is exact."""
        return self.fit(state["history_"])

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        rows = self._channels.rows(x)
        used = [view for view in self._views if view.fewest_rows <= len(x)]
        scores, by_channel = join(used, lambda view: view.judge(rows), self._channels.varied, len(x))
        expected = partial(
            most_similar_normal, x, normal=self.history_, normal_scores=self._held_out, same_series=False
        )
        return Evidence(scores, by_channel, self._held_out, expected)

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
        return Evidence(scores, by_channel, expected=expected)
