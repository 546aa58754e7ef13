"""A model's parts as plain data, and back. Nothing that a file names is ever imported."""

import copy
import json
from dataclasses import fields
from typing import Any

import numpy as np

from offbeat.detectors import REGISTRY, Detector, registry
from offbeat.errors import InputError
from offbeat.monitor.profile import Profile, zone_from_text, zone_text
from offbeat.monitor.records import ROW, TRAITS
from offbeat.monitor.tracker import Part


def describe(detector: Detector, parameters: dict[str, Any]) -> dict[str, Any]:
    """A built-in detector's name and parameters. Any other is only labelled, to be recognised when given.

    `parameters` are those that came with a plug-in's name.
    """
    return _built_in(detector) or {"plug_in": _label(detector), "parameters": parameters}


def rebuild(described: dict[str, Any], given: str | Detector | None) -> Detector:
    """The detector that was described, unfitted. A plug-in must be `given`."""
    if "plug_in" not in described:
        if described["name"] not in REGISTRY:
            raise InputError(
                f"The model's detector, {described['name']!r}, is unknown here; upgrade offbeat."
            )
        if (
            given is not None
            and (given.lower() if isinstance(given, str) else _name(given)) != described["name"]
        ):
            raise InputError(f"The model was fitted with {described['name']}; leave out --detector.")
        parameters = {
            key: rebuild(value, None) if isinstance(value, dict) and "name" in value else value
            for key, value in described["parameters"].items()
        }
        # By its class, since the registry would import a parameter that names a plug-in.
        return type(registry.detector(described["name"]))(**parameters)
    if isinstance(given, str):
        given = registry.detector(given, **({} if given.lower() in REGISTRY else described["parameters"]))
    if given is None or _label(given) != described["plug_in"]:
        raise InputError(
            f"The model was fitted with the plug-in {described['plug_in']}, and a model holds no code; "
            "name that same one with --detector."
        )
    return given


def part_as_data(part: Part) -> dict[str, Any]:
    profile, state = part.profile, part.detector.state()
    if np.array_equal(state.get("history_", ()), profile.values):
        state["history_"] = profile.values  # stored once
    learnt = {field.name: getattr(profile, field.name) for field in fields(profile)}
    return learnt | {"zone": zone_text(profile.zone), "detector": state}


def part_from_data(data: dict[str, Any], detector: Detector) -> Part:
    learnt: dict[str, Any] = {field.name: data[field.name] for field in fields(Profile)}
    learnt["zone"] = zone_from_text(data["zone"])
    profile = Profile(**learnt)
    rows, width = shape = profile.values.shape
    # The kernels trust these.
    if not (
        (profile.rows.dtype, profile.traits.dtype) == (ROW, TRAITS)
        and profile.missing.shape == profile.corrections.shape == shape
        and len(profile.channels) == len(profile.traits) == len(profile.cycles) == width
        and len(profile.rows) == rows
        and profile.relations.shape in ((0, width), (width, width))
        and 0 <= profile.traits["period"].min() <= profile.traits["period"].max() <= profile.cycles.shape[1]
    ):
        raise ValueError("the arrays do not fit together")
    return Part(copy.deepcopy(detector).restore(data["detector"]), profile)


def _name(detector: Detector) -> str | None:
    kind = type(detector)
    for name, target in REGISTRY.items():
        package, _, class_name = target.partition(":")
        if kind.__name__ == class_name and f"{kind.__module__}.".startswith(f"{package}."):
            return name
    return None


def _built_in(detector: Detector) -> dict[str, Any] | None:
    if (name := _name(detector)) is None:
        return None
    parameters = detector.parameters()
    inner = {key: _built_in(value) for key, value in parameters.items() if isinstance(value, Detector)}
    if not all(inner.values()):
        return None
    return {"name": name, "parameters": json.loads(json.dumps(parameters | inner, default=_plain))}


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _label(detector: Detector) -> str:
    """Its class, that of a model that it wraps, and the digest of a program that it runs."""
    wrapped = [
        type(inner).__name__
        for name in ("model", "backend")
        if (inner := getattr(detector, name, None)) is not None
    ]
    inside = [*wrapped, str(getattr(detector, "digest", ""))[:16]]
    return f"{type(detector).__name__}({''.join(inside)})"
