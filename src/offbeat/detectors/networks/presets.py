"""MSCAD's settings: the published ones, and a set for a laptop."""

from dataclasses import dataclass, replace
from typing import Any

from offbeat.core.errors import InputError
from offbeat.detectors.networks.multiscale import BRIDGES, MultiScaleAutoencoder
from offbeat.detectors.networks.parameters import require_choice, require_number, require_whole
from offbeat.detectors.networks.training import Schedule

_LIMITS = {
    "window": (2, 4096),
    "width": (1, 2048),
    "heads": (1, 64),
    "layers": (0, 16),
    "depth": (0, 16),
    "batch": (1, 65_536),
}


@dataclass(frozen=True)
class Settings:
    """Everything that shapes the network, its training and its scores. The defaults are the paper's."""

    bridge: str = "cross-attention"
    patch_sizes: tuple[int, ...] = (4, 16, 64)
    window: int = 128
    width: int = 256
    expansion: int = 4
    """The feed-forward layers' width, as a multiple of `width`."""
    heads: int = 4
    layers: int = 2
    depth: int = 2
    dropout: float = 0.1
    stride: int = 2
    focus: float = 0.0
    training_stride: int = 2
    epochs: int = 30
    steps: int = 0
    batch: int = 128
    rate: float = 1e-3
    validation: float = 0.1

    def __post_init__(self) -> None:
        require_choice("bridge", self.bridge, BRIDGES)
        for name, (least, most) in _LIMITS.items():
            require_whole(name, getattr(self, name), least, most)
        if not isinstance(self.patch_sizes, tuple | list) or not self.patch_sizes:
            raise InputError(f"`patch_sizes` must be a list such as [4,16,64], not {self.patch_sizes!r}.")
        for size in self.patch_sizes:
            require_whole("patch_sizes", size, 1)
        if max(self.patch_sizes) > self.window or len(set(self.patch_sizes)) < len(self.patch_sizes):
            raise InputError(
                f"`patch_sizes` must differ and fit the window ({self.window}), unlike {self.patch_sizes}."
            )
        if self.width % self.heads:
            raise InputError(f"`width` must be a multiple of `heads` ({self.heads}), not {self.width}.")
        require_whole("stride", self.stride, 1, self.window)
        require_whole("epochs", self.epochs, 0)
        require_whole("steps", self.steps, 0)
        if not self.epochs and not self.steps:
            raise InputError("The network must train; give `steps` or `epochs` above 0.")
        require_number("dropout", self.dropout, 0, 0.9)
        require_number("focus", self.focus, 0, 1)
        require_number("rate", self.rate, 1e-9, 1)

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """With other values. Steps take the place of epochs, and epochs that of steps."""
        length: dict[str, Any] = {"epochs": 0, "steps": 0} if changes.keys() & {"epochs", "steps"} else {}
        return replace(self, **length | changes)

    def network(self) -> MultiScaleAutoencoder:
        return MultiScaleAutoencoder(
            patch_sizes=self.patch_sizes,
            window=self.window,
            width=self.width,
            heads=self.heads,
            feedforward=self.expansion * self.width,
            layers=self.layers,
            depth=self.depth,
            bridge=self.bridge,
            dropout=self.dropout,
        )

    def schedule(self) -> Schedule:
        return Schedule(
            self.batch, self.rate, self.epochs, self.steps, cosine=True, clip=1.0, validation=self.validation
        )


PRESETS = {
    "paper": Settings(),
    "small": Settings(
        width=32,
        expansion=2,
        heads=1,
        layers=1,
        depth=1,
        dropout=0.0,
        stride=8,
        focus=0.5,
        training_stride=1,
        epochs=0,
        steps=200,
        batch=16,
        rate=3e-3,
        validation=0.0,
    ),
}


def settings_for(preset: str, changes: dict[str, Any]) -> Settings:
    """In `paper`, as in the authors' program, the strides and the bridge follow from the patch sizes."""
    settings = PRESETS[preset].changed(changes)
    if preset != "paper":
        return settings
    half = max(1, min(settings.patch_sizes) // 2)
    bridge = settings.bridge if len(settings.patch_sizes) > 1 else "none"
    return settings.changed({"stride": half, "training_stride": half, "bridge": bridge} | changes)
