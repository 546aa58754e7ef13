"""A detector to benchmark, described so that any process can make it and a results file can name it."""

import hashlib
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from offbeat.core.escaping import for_spreadsheet
from offbeat.detectors import REGISTRY, Detector, detector
from offbeat.detectors.adapter import Adapter
from offbeat.detectors.confined import Confined
from offbeat.detectors.plugins import build, load_class
from offbeat.detectors.registry import QUICK


@cache
def _class_as_first_loaded(name: str, _code: str) -> type:
    return load_class(name)


@dataclass(frozen=True)
class DetectorSpec:
    """The arguments of `offbeat.detector`."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        name = self.name.lower() if self.name.lower() in REGISTRY else self.name
        settings = (f"{key}={value!r}" for key, value in sorted(self.parameters.items()))
        return for_spreadsheet(" ".join([name, *settings]))

    @property
    def may_use_gpu(self) -> bool:
        return self.name.lower() not in QUICK and self.parameters.get("device") != "cpu"

    def make(self, code: str | None = None) -> Detector:
        """Given a `code_digest`, a process loads a plug-in once, so edits during a run do not reach it."""
        if code and ":" in self.name:
            return build(self.name, _class_as_first_loaded(self.name, code), self.parameters)
        return detector(self.name, **self.parameters)

    def code_digest(self) -> str:
        """Changes with offbeat's version and the detector's source: its file, or its whole package."""
        return hashlib.sha256(version("offbeat").encode() + _source(self.make())).hexdigest()[:12]


def _source(made: Detector) -> bytes:
    if isinstance(made, Confined):
        return made.source.encode() + (_source(made.default) if made.default else b"")
    module = sys.modules[type(made.model if isinstance(made, Adapter) else made).__module__]
    paths = []
    if file := getattr(module, "__file__", None):
        paths = sorted(Path(file).parent.glob("*.py")) if module.__package__ else [Path(file)]
    inner = [value for value in vars(made).values() if isinstance(value, Detector)]
    return b"".join([*map(Path.read_bytes, paths), *map(_source, inner)])
