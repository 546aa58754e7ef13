"""How a model's file names its detector. Nothing that a file names is ever imported."""

import inspect
import json
from typing import Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.detectors import REGISTRY, Detector, registry
from offbeat.detectors.adapter import Adapter
from offbeat.detectors.confined import Confined


def describe(detector: Detector, given: dict[str, Any] | None) -> dict[str, Any]:
    """A built-in detector's name and parameters. Any other is only labelled, to be recognised when given.

    `given` are the parameters that came with its name, or None if it came ready-made.
    """
    if (name := _name(detector)) is None:
        return {"plug_in": _label(detector), "parameters": _numbers(detector) if given is None else given}
    parameters = detector.parameters()
    for key, inner in parameters.items():
        if isinstance(inner, Detector):
            is_named = given is not None and isinstance(given.get(key), str)
            own = {k.partition(".")[2]: v for k, v in (given or {}).items() if k.startswith(f"{key}.")}
            parameters[key] = describe(inner, own if is_named else None)
    return {"name": name, "parameters": json.loads(json.dumps(parameters, default=_plain))}


def rebuild(described: dict[str, Any], given: str | Detector | None) -> Detector:
    """The detector that was described, unfitted. A plug-in must be `given`, also where it is a backend."""
    if "plug_in" in described:
        return _plug_in(described, given)
    name, parameters = described["name"], dict(described["parameters"])
    if name not in REGISTRY:
        raise InputError(f"The model's detector, {name!r}, is unknown here; upgrade offbeat.")
    is_whole = given is not None and (given.lower() if isinstance(given, str) else _name(given)) == name
    is_used = is_whole or given is None
    for key, inner in parameters.items():
        if isinstance(inner, dict) and "plug_in" in inner:
            parameters[key], is_used = _plug_in(inner, getattr(given, key, None) if is_whole else given), True
        elif isinstance(inner, dict):
            parameters[key] = rebuild(inner, None)
    if not is_used:
        raise InputError(f"The model was fitted with {name}; leave out --detector.")
    # By its class, since the registry would import a parameter that names a plug-in.
    return type(registry.detector(name))(**parameters)


def _plug_in(described: dict[str, Any], given: str | Detector | None) -> Detector:
    if isinstance(given, str):
        given = None if given.lower() in REGISTRY else registry.detector(given, **described["parameters"])
    if given is None or _label(given) != described["plug_in"]:
        raise InputError(
            f"The model was fitted with the plug-in {described['plug_in']}, and a model holds no code; "
            "name that same one with --detector."
        )
    return given


def _name(detector: Detector) -> str | None:
    kind = type(detector)
    for name, target in REGISTRY.items():
        package, _, class_name = target.partition(":")
        if kind.__name__ == class_name and f"{kind.__module__}.".startswith(f"{package}."):
            return name
    return None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _label(detector: Detector) -> str:
    """The user's own class, or a program's digest. No name of ours is in it, so ours may change."""
    if isinstance(detector, Confined):
        return f"program {detector.digest[:16]}"
    return type(detector.model if isinstance(detector, Adapter) else detector).__name__


def _numbers(detector: Detector) -> dict[str, Any]:
    """A ready-made plug-in's parameters, for when it is named later. Text could be a secret."""
    found = {}
    for made in [detector.model, detector] if isinstance(detector, Adapter) else [detector]:
        for name in inspect.signature(type(made)).parameters:
            if isinstance(value := getattr(made, name, None), int | float | np.number):
                found[name] = value
    return found
