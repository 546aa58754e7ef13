"""Find anomalies in time series, with no labels and no tuning."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offbeat import io as io
    from offbeat import metrics as metrics
    from offbeat import testing as testing
    from offbeat.api import Result as Result
    from offbeat.api import detect as detect
    from offbeat.core import progress as progress
    from offbeat.core.errors import InputError as InputError
    from offbeat.core.errors import OffbeatError as OffbeatError
    from offbeat.core.evidence import Evidence as Evidence
    from offbeat.core.series import Series as Series
    from offbeat.detectors import Detector as Detector
    from offbeat.detectors import detector as detector
    from offbeat.detectors.windowed import WindowDetector as WindowDetector
    from offbeat.engine.incidents.incident import Event as Event
    from offbeat.engine.incidents.incident import Incident as Incident
    from offbeat.engine.incidents.incident import Segment as Segment
    from offbeat.engine.model.model import Model as Model
    from offbeat.engine.model.model import load as load
    from offbeat.engine.monitor.monitor import Monitor as Monitor
    from offbeat.io import read as read
    from offbeat.io.prometheus import Prometheus as Prometheus
    from offbeat.research import synthetic as synthetic
    from offbeat.research.inject import inject as inject
    from offbeat.run.explaining import explain as explain
    from offbeat.run.fitting import fit as fit

# Names load on first use, so that `import offbeat` and `--help` stay instant.
_HOMES = {
    "Detector": "detectors",
    "Event": "engine.incidents.incident",
    "Evidence": "core.evidence",
    "Incident": "engine.incidents.incident",
    "InputError": "core.errors",
    "Model": "engine.model.model",
    "Monitor": "engine.monitor.monitor",
    "OffbeatError": "core.errors",
    "Prometheus": "io.prometheus",
    "Result": "api",
    "Segment": "engine.incidents.incident",
    "Series": "core.series",
    "WindowDetector": "detectors.windowed",
    "detect": "api",
    "detector": "detectors",
    "explain": "run.explaining",
    "fit": "run.fitting",
    "inject": "research.inject",
    "load": "engine.model.model",
    "read": "io",
}
_MODULES = ("io", "metrics", "progress", "synthetic", "testing")
_NESTED = {"offbeat.progress": "offbeat.core.progress", "offbeat.synthetic": "offbeat.research.synthetic"}
__all__ = [*_HOMES, *_MODULES]


class _NestedModules:
    """Lets `import` find the public modules that live further down, under their public names."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _NESTED else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_NESTED[module.__name__])


sys.meta_path.append(_NestedModules())


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"offbeat.{name}")
    if name in _HOMES:
        return getattr(import_module(f"offbeat.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("offbeat")
    raise AttributeError(f"module 'offbeat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
