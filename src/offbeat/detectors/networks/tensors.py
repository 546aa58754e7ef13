"""Between NumPy and PyTorch: devices, standardised values, and weights as plain arrays."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from offbeat.core import gpu
from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.detectors.networks.training import seeded

DEVICES = (None, "cpu", "cuda")
# The square of this many deviations, summed over a window, still fits in float32.
_LARGEST_DEVIATION = 1e12

Network = TypeVar("Network", bound=nn.Module)
State = dict[str, NDArray[Any]]


def pick_device(name: str | None) -> torch.device:
    """CUDA where it works, unless the CPU is asked for. So what a GPU trained scores anywhere."""
    return torch.device("cuda" if name != "cpu" and gpu.is_usable() else "cpu")


def training_device(name: str | None) -> torch.device:
    if name == "cuda" and not gpu.is_usable():
        why = f"The GPU failed a test ({gpu.fault()})" if gpu.fault() else "PyTorch finds no CUDA device"
        raise InputError(f"{why}; leave `device` out to use the CPU.")
    return pick_device(name)


def device_notes(name: str | None) -> tuple[str, ...]:
    return () if name == "cpu" else gpu.fallback_notes()


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def centre_and_scale(history: Floats) -> tuple[Floats, Floats]:
    """Each channel's mean and deviation. A flat channel's deviation counts as 1."""
    deviation = history.std(axis=0)
    # Judged against their size, values in tiny units are not mistaken for flat.
    flat = (deviation <= 1e-8 * np.minimum(1, np.abs(history).max(axis=0))) | (np.ptp(history, axis=0) == 0)
    return history.mean(axis=0), np.where(flat, 1, deviation)


def standardised(values: Floats, centre: Floats, scale: Floats, device: torch.device) -> Tensor:
    """Values whose last axis is the channels, as float32 on the device."""
    standard = (values - centre) / scale
    np.clip(standard, -_LARGEST_DEVIATION, _LARGEST_DEVIATION, out=standard)
    return torch.from_numpy(standard.astype(np.float32, order="C")).to(device)


def windows_at(values: Tensor, starts: Tensor, window: int) -> Tensor:
    """Gather on the device: from (rows, channels) to (starts, channels, window)."""
    return values.unfold(0, window, 1).index_select(0, starts)


def nested(prefix: str, state: Mapping[str, NDArray[Any]]) -> State:
    return {f"{prefix}.{name}": value for name, value in state.items()}


def part(prefix: str, state: Mapping[str, NDArray[Any]]) -> State:
    """Undo `nested`."""
    return {name[len(prefix) + 1 :]: value for name, value in state.items() if name.startswith(f"{prefix}.")}


def weights_of(network: nn.Module) -> State:
    return nested(
        "weights", {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
    )


def rebuilt(build: Callable[[], Network], state: Mapping[str, NDArray[Any]]) -> Network:
    """A new network, with the weights that `weights_of` gave."""
    with seeded(0, torch.device("cpu")):  # building draws first weights
        network = build()
        try:
            network.load_state_dict({name: torch.tensor(own) for name, own in part("weights", state).items()})
        except RuntimeError:
            raise InputError("The saved weights do not fit this network; fit the detector again.") from None
    return network.eval()
