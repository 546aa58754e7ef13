"""Find anomalies in time series, with no labels and no tuning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offbeat import metrics as metrics
    from offbeat import progress as progress
    from offbeat import testing as testing
    from offbeat.api import Result as Result
    from offbeat.api import detect as detect
    from offbeat.detectors import Detector as Detector
    from offbeat.detectors import detector as detector
    from offbeat.detectors.windowed import WindowDetector as WindowDetector
    from offbeat.engine.incident import Incident as Incident
    from offbeat.engine.model import Model as Model
    from offbeat.engine.model import load as load
    from offbeat.engine.monitor import Event as Event
    from offbeat.engine.monitor import Monitor as Monitor
    from offbeat.errors import InputError as InputError
    from offbeat.errors import OffbeatError as OffbeatError
    from offbeat.evidence import Evidence as Evidence
    from offbeat.fitting import fit as fit
    from offbeat.injecting import inject as inject
    from offbeat.io import read as read
    from offbeat.io.prometheus import Prometheus as Prometheus
    from offbeat.series import Series as Series

# Names load on first use, so that `import offbeat` and `--help` stay instant.
_HOMES = {
    "Detector": "detectors",
    "Event": "engine.incident",
    "Evidence": "evidence",
    "Incident": "engine.incident",
    "InputError": "errors",
    "Model": "engine.model",
    "Monitor": "engine.monitor",
    "OffbeatError": "errors",
    "Prometheus": "io.prometheus",
    "Result": "api",
    "Series": "series",
    "WindowDetector": "detectors.windowed",
    "detect": "api",
    "detector": "detectors",
    "fit": "fitting",
    "inject": "injecting",
    "load": "engine.model",
    "read": "io",
}
_SUBMODULES = ("metrics", "progress", "testing")
__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"offbeat.{name}")
    if name in _HOMES:
        return getattr(import_module(f"offbeat.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("offbeat")
    raise AttributeError(f"module 'offbeat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
