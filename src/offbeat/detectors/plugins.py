"""Making a detector of `module:Class` or `file.py:Class`, which are trusted, or `file.py`, which is not."""

import importlib
import importlib.util
import inspect
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.extras import installing
from offbeat.core.files import expanded
from offbeat.detectors.adapter import Adapter, SlidingWindow
from offbeat.detectors.base import Detector
from offbeat.detectors.confined import Confined

_WINDOW_PARAMETERS = ("window", "max_windows")


def load_class(name: str) -> type:
    """Import the class, which runs its module's code. A file with no class named is a confined program."""
    if name.endswith(".py"):
        return Confined
    source, _, class_name = name.rpartition(":")
    if not class_name or _is_program(source, class_name):
        raise InputError(f"{name} names no class; give a program by its file alone, such as found.py.")
    try:
        module = _import_file(source) if source.endswith(".py") else _import_module(source)
    except Exception as error:
        extra = source.partition(".")[0] in ("pyod", "sklearn")
        advice = "check the name" + (f", or {installing('baselines')}" if extra else " and the code")
        raise InputError(f"Cannot import {source} ({type(error).__name__}: {error}); {advice}.") from error
    kind = getattr(module, class_name, None)
    if not isinstance(kind, type):
        raise InputError(f"{source} has no class {class_name!r}; name a detector as module:Class.")
    return kind


def build(name: str, kind: type, parameters: dict[str, Any]) -> Detector:
    """Construct `kind`, inside an adapter unless it is a Detector already."""
    if kind is Confined:
        return _construct(name, kind, parameters | {"path": name})
    if issubclass(kind, Detector):
        return _construct(name, kind, parameters)
    if hasattr(kind, "fit") and SlidingWindow.suits(kind):
        outer = {key: value for key, value in parameters.items() if key in _WINDOW_PARAMETERS}
        inner = {key: value for key, value in parameters.items() if key not in outer}
        return SlidingWindow(_construct(name, kind, inner, _WINDOW_PARAMETERS), **outer)
    if hasattr(kind, "fit") and hasattr(kind, "score"):
        return Adapter(_construct(name, kind, parameters))
    raise InputError(
        f"{name} is not a detector; give a subclass of offbeat.Detector, a class with fit and score, "
        "or a PyOD or scikit-learn outlier model."
    )


def _is_program(source: str, class_name: str) -> bool:
    """A slip such as found.py:score must not run an untrusted program here, so this only reads the file."""
    code = ""
    with suppress(OSError, ValueError):
        path = expanded(source if source.endswith(".py") else source.replace(".", "/") + ".py")
        code = path.read_text("utf-8-sig", "replace")
    may_have_class = class_name != "score" and (class_name in re.findall(r"\w+", code) or "import *" in code)
    return bool(re.search(r"^def score\b", code, re.MULTILINE)) and not may_have_class


def _construct(name: str, kind: type, parameters: dict[str, Any], also: tuple[str, ...] = ()) -> Any:
    known = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for key in parameters:
            if key not in known:
                advice = f"choose from {', '.join([*also, *known])}" if known or also else "it takes none"
                raise InputError(f"The detector {name} has no parameter {key!r}; {advice}.")
    try:
        return kind(**parameters)
    except OffbeatError:
        raise
    except Exception as error:
        raise InputError(f"Cannot make the detector {name} ({error}); check its parameters.") from error


def _import_module(name: str) -> ModuleType:
    # An installed command lacks the working folder on its path. Put last, it shadows nothing.
    here = str(Path.cwd())
    if not name.startswith("offbeat.") and here not in sys.path:
        sys.path.append(here)
        importlib.invalidate_caches()
    return importlib.import_module(name)


def _import_file(source: str) -> ModuleType:
    path = expanded(source).resolve()
    name = f"offbeat_plugin_{zlib.crc32(bytes(path) + path.read_bytes()):08x}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for the file's own imports
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
