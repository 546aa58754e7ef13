"""Any detector's scores on one scale, where 0 is an ordinary row and 1 is enough for an incident."""

import math

import numpy as np

from offbeat.arrays import Floats
from offbeat.evidence import Evidence
from offbeat.incidents import tail

STANDS_OUT = 2.9
"""A score stands out when it is this many times the scores' root mean square above their median."""
OF_TAIL = 0.5, 3.0
"""Whatever the scores' zero and spread, that stays between these multiples of their own tail's limit."""
SEGMENT_ROWS = 16
"""Scores this close together are one peak."""


def surprise(evidence: Evidence, normal: int) -> Floats:
    """How far each row's score is above the median, as a share of the limit. No normal row passes it."""
    ordinary = evidence.scores if evidence.held_out is None else evidence.held_out
    known = normal if evidence.held_out is None else len(ordinary)
    centre, rows = float(np.median(ordinary)), len(evidence.scores)
    sizes = ordinary - centre
    reached = tail.limit(sizes, trials=max(rows / len(sizes), 1), shortest=SEGMENT_ROWS, heavy=False)
    least, most = (share * reached for share in OF_TAIL)
    limit = STANDS_OUT * math.sqrt(np.mean(ordinary**2))
    if 0 < reached < math.inf:
        limit = min(max(limit, least), most)
    limit = max(limit, float(sizes[:known].max(initial=0)))
    return (evidence.scores - centre) / limit if limit > 0 else np.zeros(rows)
