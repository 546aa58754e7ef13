"""Whether there is a GPU that works. PyTorch is never imported for the asking."""

import sys
import warnings
from functools import cache
from typing import Any


def is_usable() -> bool:
    return _is_present() and fault() is None


def fault() -> str | None:
    """Why the GPU that PyTorch finds cannot be used. Its wheels have no kernels for older cards."""
    return _probe(sys.modules["torch"]) if _is_present() else None


def fallback_notes() -> tuple[str, ...]:
    why = fault()
    return (f"Used the CPU, since the GPU failed a test ({why}); check PyTorch's build.",) if why else ()


def _is_present() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_available())


@cache
def _probe(torch: Any) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a page on the cards that the build supports
            ones = torch.ones(2, 2, device="cuda")
            (ones @ ones).sum().item()  # a kernel's error shows only once its result is fetched
    except Exception as error:  # its class depends on what is missing
        return str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return None
