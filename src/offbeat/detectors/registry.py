"""The detectors that offbeat knows by name."""

import inspect
from importlib import import_module
from typing import Any

from offbeat.detectors.base import Detector
from offbeat.errors import InputError

DEFAULT = "spectral"

# Given as text, so that one detector does not import the others' kernels.
REGISTRY = {
    "spectral": "offbeat.detectors.spectral:Spectral",
    "zscore": "offbeat.detectors.zscore:ZScore",
}


def detector(name: str = DEFAULT, **parameters: Any) -> Detector:
    """Make a detector by name; keywords are its parameters."""
    if name.lower() not in REGISTRY:
        raise InputError(f"There is no detector {name!r}; choose from {', '.join(REGISTRY)}.")
    module, _, class_name = REGISTRY[name.lower()].partition(":")
    kind = getattr(import_module(module), class_name)
    known = inspect.signature(kind).parameters
    for key in parameters:
        if key not in known:
            advice = f"choose from {', '.join(known)}" if known else "it takes none"
            raise InputError(f"The detector {name} has no parameter {key!r}; {advice}.")
    return kind(**parameters)
