"""The detectors that are neural networks: MSCAD, and the CARE cascade."""

from offbeat.core.extras import needs_extra

with needs_extra("torch", "A network detector (mscad or care)"):
    import torch  # noqa: F401

from offbeat.detectors.networks.care import CARE
from offbeat.detectors.networks.mscad import MSCAD

__all__ = ["CARE", "MSCAD"]
