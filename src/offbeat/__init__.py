"""Find anomalies in time series, with no labels and no tuning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offbeat import metrics as metrics
    from offbeat import testing as testing
    from offbeat.api import Result as Result
    from offbeat.api import detect as detect
    from offbeat.detectors import Detector as Detector
    from offbeat.detectors import detector as detector
    from offbeat.errors import InputError as InputError
    from offbeat.errors import OffbeatError as OffbeatError
    from offbeat.evidence import Evidence as Evidence
    from offbeat.incidents import Incident as Incident
    from offbeat.io import read as read
    from offbeat.series import Series as Series

# Names load on first use, so that `import offbeat` and `--help` stay instant.
_HOMES = {
    "Detector": "detectors",
    "Evidence": "evidence",
    "Incident": "incidents",
    "InputError": "errors",
    "OffbeatError": "errors",
    "Result": "api",
    "Series": "series",
    "detect": "api",
    "detector": "detectors",
    "read": "io",
}
_SUBMODULES = ("metrics", "testing")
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
