"""The page's data as short text. assets/data.js unpacks it."""

import base64
import json
import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats

ALL_DIGITS = 17
_MANTISSA_BITS = 52


@dataclass(frozen=True, eq=False)
class Numbers:
    """An array that is needed only to so many significant digits."""

    values: Floats
    digits: int = ALL_DIGITS

    def planes(self) -> bytes:
        """Every double's first byte, then every second, and so on, as far as its digits reach.

        Like bytes compress well side by side, and this is several times as fast as writing decimals.
        """
        bits = np.ascontiguousarray(self.values, np.float64).view(np.uint64)
        spare = max(0, _MANTISSA_BITS - 1 - math.ceil(self.digits * math.log2(10)))
        rounded = (bits + (1 << spare >> 1)) >> spare << spare
        used = int(np.bitwise_or.reduce(rounded)).to_bytes(8).rstrip(b"\0")
        return rounded.astype(">u8").view(np.uint8).reshape(-1, 8).T[: len(used)].tobytes()


def packed(data: Any) -> str:
    """JSON, a zero byte and the planes of its `Numbers`: compressed, in Base64, which cannot end a script."""
    planes = bytearray()

    def reference(numbers: Numbers) -> dict[str, list[int]]:
        start = len(planes)
        planes.extend(numbers.planes())
        return {"planes": [start, len(planes), len(numbers.values), numbers.digits]}

    text = json.dumps(data, separators=(",", ":"), default=reference)
    return base64.b64encode(zlib.compress(text.encode() + b"\0" + planes, 1)).decode()
