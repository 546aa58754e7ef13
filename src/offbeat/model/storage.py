"""A model's parts as plain data, and back."""

import copy
from dataclasses import fields
from typing import Any

import numpy as np

from offbeat.detectors import Detector
from offbeat.monitor.profile import Part, Profile, zone_from_text, zone_text
from offbeat.monitor.records import ROW, TRAITS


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
        and len(profile.channels) == len(profile.units) == len(profile.traits) == len(profile.cycles) == width
        and len(profile.rows) == rows
        and profile.relations.shape in ((0, width), (width, width))
        and 0 <= profile.traits["period"].min() <= profile.traits["period"].max() <= profile.cycles.shape[1]
    ):
        raise ValueError("the arrays do not fit together")
    return Part(copy.deepcopy(detector).restore(data["detector"]), profile)
