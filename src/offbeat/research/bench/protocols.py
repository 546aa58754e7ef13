"""The two ways in which papers run a detector on a TSB-AD file."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from offbeat import metrics
from offbeat.core.arrays import Bools, Floats
from offbeat.core.errors import InputError
from offbeat.detectors import Detector
from offbeat.metrics.inputs import as_scores
from offbeat.metrics.volume import all_buffers

METRICS = (
    "vus_pr",
    "vus_roc",
    "auc_pr",
    "auc_roc",
    "range_auc_pr",
    "range_auc_roc",
    "oracle_point_f1",
    "oracle_point_adjusted_f1",
    "oracle_event_f1",
    "oracle_range_f1",
    "oracle_temporal_f1",
    "oracle_affiliation_precision",
    "oracle_affiliation_recall",
    "oracle_affiliation_f",
)


@dataclass(frozen=True)
class Protocol:
    """`tsb-ad` scans the whole series; `time-rcd` fits on the prefix and scores the rest."""

    name: str = "tsb-ad"
    window: int | None = None
    """The metric window; by default each file's period."""

    def __post_init__(self) -> None:
        if self.name not in ("tsb-ad", "time-rcd"):
            raise InputError(f"There is no protocol {self.name!r}; choose tsb-ad or time-rcd.")
        all_buffers(self.window or 0)

    @property
    def by_family(self) -> bool:
        """Whether the headline mean is over families, not files."""
        return self.name == "time-rcd"

    def measure(self, detector: Detector, x: Floats, labels: Bools, prefix: int) -> dict[str, float]:
        """The metrics, with the `window` used and the `seconds` that the detector took."""
        if self.name == "tsb-ad":
            window = metrics.period(x) if self.window is None else self.window
            scores, seconds = _timed(lambda: detector.scan(x, normal=prefix))
            return {"window": window, "seconds": seconds} | metrics.evaluate(labels, scores, window)
        if not 0 < prefix < len(x):
            raise InputError("The time-rcd protocol needs rows both in the training prefix and after it.")
        usual = metrics.period(x) if x.shape[1] == 1 else 0
        window = usual if self.window is None else self.window
        scores, seconds = _timed(lambda: detector.fit(x[:prefix]).score(x[prefix:]))
        if labels[prefix:].any():
            panel = metrics.evaluate(labels[prefix:], scores, window, sweep="quantiles")
        else:
            as_scores(scores, len(x) - prefix)
            panel = dict.fromkeys(METRICS, 0.0)  # the protocol's own rule
        return {"window": window, "seconds": seconds} | panel


def _timed(call: Callable[[], Floats]) -> tuple[Floats, float]:
    began = time.perf_counter()
    return call(), time.perf_counter() - began
