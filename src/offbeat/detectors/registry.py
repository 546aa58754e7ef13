"""The detectors that offbeat knows by name."""

from typing import Any

from offbeat.detectors.base import Detector
from offbeat.detectors.plugins import build, load_class
from offbeat.errors import InputError

DEFAULT = "neighbors"

# Given as text, so that one detector does not import the others' kernels.
REGISTRY = {
    "neighbors": "offbeat.detectors.neighbors:Neighbors",
    "spectral": "offbeat.detectors.spectral:Spectral",
    "zscore": "offbeat.detectors.zscore:ZScore",
}


def detector(name: str = DEFAULT, **parameters: Any) -> Detector:
    """Make a detector by name, or from `module:Class` or `file.py:Class`; keywords are its parameters."""
    target = REGISTRY.get(name.lower(), name)
    if ":" not in target and not target.endswith(".py"):
        choices = ", ".join(REGISTRY)
        raise InputError(f"There is no detector {name!r}; choose from {choices}, or give module:Class.")
    return build(name, load_class(target), parameters)
