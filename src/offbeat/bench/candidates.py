"""A detector to benchmark, described so that any process can make it and a results file can name it."""

import hashlib
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from offbeat.detectors import REGISTRY, Detector, detector
from offbeat.detectors.adapter import Adapter
from offbeat.detectors.plugins import build, load_class


@cache
def _class_as_first_loaded(name: str, _code: str) -> type:
    return load_class(name)


@dataclass(frozen=True)
class Candidate:
    """The arguments of `offbeat.detector`."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        name = self.name.lower() if self.name.lower() in REGISTRY else self.name
        return " ".join([name, *(f"{key}={value!r}" for key, value in sorted(self.parameters.items()))])

    def make(self, code: str | None = None) -> Detector:
        """Given a `code_digest`, a process loads a plug-in once, so edits during a run do not reach it."""
        if code and ":" in self.name:
            return build(self.name, _class_as_first_loaded(self.name, code), self.parameters)
        return detector(self.name, **self.parameters)

    def code_digest(self) -> str:
        """Changes with offbeat's version and the detector's source: its file, or its whole package."""
        made = self.make()
        module = sys.modules[type(made.model if isinstance(made, Adapter) else made).__module__]
        digest = hashlib.sha256(version("offbeat").encode())
        if source := getattr(module, "__file__", None):
            for path in sorted(Path(source).parent.glob("*.py")) if module.__package__ else [Path(source)]:
                digest.update(path.read_bytes())
        return digest.hexdigest()[:12]
