"""What a detector has to say about a series."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from offbeat.core.arrays import Floats, Floats32
from offbeat.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Evidence:
    """Scores, and whatever else the detector knows. Higher scores are more anomalous.

    Examples:
        >>> import offbeat
        >>> evidence = offbeat.detector().explain_scan(np.random.default_rng(0).normal(size=(300, 2)))
        >>> evidence.scores.shape, evidence.channel_scores.shape
        ((300,), (300, 2))
    """

    scores: Floats
    """One per row."""
    channel_scores: Floats | Floats32 | None = None
    """(rows, channels), comparable across channels."""
    held_out: Floats | None = None
    """Scores of rows believed normal, each given without that row's own help."""
    expected: Callable[[int, int], Floats] | None = None
    """Given a stretch's start and exclusive stop, its most similar normal stretch: (rows, channels)."""
    notes: tuple[str, ...] = ()
    """Sentences for the user."""
    shape_scores: Floats | None = None
    """For the verdict, in place of `scores` that lean on single values, which it judges better itself."""

    def require_scores(self, rows: int) -> None:
        """A plug-in's broken scores must not read as healthy."""
        if np.shape(self.scores) != (rows,) or not np.isfinite(self.scores).all():
            raise InputError(
                "The detector must give one finite score for each row; try offbeat.testing.check_detector."
            )
