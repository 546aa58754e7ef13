"""The detectors that offbeat knows by name."""

from importlib import import_module
from typing import Any

from offbeat.core.errors import InputError
from offbeat.detectors.base import Detector
from offbeat.detectors.plugins import build, load_class

DEFAULT = "neighbors"
QUICK = ("neighbors", "spectral", "zscore")
"""These take microseconds a row. The others train for seconds on each series."""

# Given as text, so that one detector does not import the others' kernels.
REGISTRY = {
    "neighbors": "offbeat.detectors.neighbors:Neighbors",
    "spectral": "offbeat.detectors.spectral:Spectral",
    "mscad": "offbeat.detectors.networks:MSCAD",
    "care": "offbeat.detectors.networks:CARE",
    "zscore": "offbeat.detectors.zscore:ZScore",
}


def detector(name: str = DEFAULT, **parameters: Any) -> Detector:
    """Make a detector by its name.

    Args:
        name: "neighbors", "spectral", "mscad", "care", "zscore", `module:Class` or `file.py:Class`.
        **parameters: The detector's own. The `backend` of `care` may be a name too, whose parameters
            are given as `backend.KEY`.

    Returns:
        A detector that has not been fitted.

    Examples:
        >>> int(detector("zscore").scan([1, 2, 1, 2, 30, 1]).argmax())
        4
    """
    if name.lower() in REGISTRY:
        module, _, kind = REGISTRY[name.lower()].partition(":")
        given = _with_backend(parameters) if name.lower() == "care" else parameters
        return build(name, getattr(import_module(module), kind), given)
    if ":" not in name and not name.endswith(".py"):
        choices = ", ".join(REGISTRY)
        raise InputError(f"There is no detector {name!r}; choose from {choices}, or give module:Class.")
    return build(name, load_class(name), parameters)


def _with_backend(parameters: dict[str, Any]) -> dict[str, Any]:
    own = {key: value for key, value in parameters.items() if not key.startswith("backend.")}
    inner = {key.removeprefix("backend."): value for key, value in parameters.items() if key not in own}
    backend = own.get("backend") or ("mscad" if inner else None)
    if isinstance(backend, str):
        shared = {key: own[key] for key in ("seed", "device") if key in own and backend.lower() == "mscad"}
        return own | {"backend": detector(backend, **shared | inner)}
    if inner:
        raise InputError("`backend.KEY` goes with a backend's name; a ready-made one has its own parameters.")
    return own
