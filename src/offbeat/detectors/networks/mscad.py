"""MSCAD as a detector."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from offbeat.core import progress
from offbeat.core.arrays import Floats
from offbeat.core.evidence import Evidence
from offbeat.detectors.networks import tensors
from offbeat.detectors.networks.multiscale import MultiScaleAutoencoder
from offbeat.detectors.networks.parameters import require_choice, require_whole
from offbeat.detectors.networks.presets import PRESETS, Settings, settings_for
from offbeat.detectors.networks.training import seeded, train
from offbeat.detectors.windowed import Grid, RowMeans, WindowDetector

# Narrower layers spend their time outside the matrix products.
_NARROWEST_FOR_BFLOAT16 = 128
# Rows times width in one pass: a CPU wants to stay in its cache, and a GPU to be full.
_PASS_SIZE = {"cpu": 2**19, "cuda": 2**25}
_MOST_WINDOWS_PER_PASS = 8192  # CUDA's attention kernels limit the batch


class MSCAD(WindowDetector):
    """Scores how badly autoencoders at several patch sizes, trained on the history, rebuild each window.

    A parameter left at None comes from the preset, which is `paper` on a GPU and `small` without one.
    It looks at one channel and one window at a time, so it misses broken relations and long periods.

    >>> x = np.sin(np.arange(900) / 5) + 3 * (np.arange(900) == 700)
    >>> abs(int(MSCAD("small", steps=30).scan(x, normal=500).argmax()) - 700) < 8
    True
    """

    centre_: Floats
    scale_: Floats

    def __init__(
        self,
        preset: str | None = None,
        *,
        bridge: str | None = None,
        patch_sizes: Sequence[int] | None = None,
        window: int | None = None,
        width: int | None = None,
        depth: int | None = None,
        layers: int | None = None,
        heads: int | None = None,
        dropout: float | None = None,
        stride: int | None = None,
        focus: float | None = None,
        epochs: int | None = None,
        steps: int | None = None,
        batch: int | None = None,
        rate: float | None = None,
        bfloat16: bool | None = None,
        device: str | None = None,
        seed: int = 0,
    ) -> None:
        self.preset, self.bridge, self.patch_sizes, self.window = preset, bridge, patch_sizes, window
        self.width, self.depth, self.layers, self.heads, self.dropout = width, depth, layers, heads, dropout
        self.stride, self.focus = stride, focus
        self.epochs, self.steps, self.batch, self.rate = epochs, steps, batch, rate
        self.bfloat16, self.device, self.seed = bfloat16, device, seed
        require_choice("preset", preset, (None, *PRESETS))
        require_choice("bfloat16", bfloat16, (None, True, False))
        require_choice("device", device, tensors.DEVICES)
        require_whole("seed", seed, 0, 2**32)
        self.settings()  # so that a slip is refused before any data is read

    def settings(self) -> Settings:
        """The preset, with the parameters laid over it."""
        preset = self.preset or ("paper" if tensors.pick_device(self.device).type == "cuda" else "small")
        given = {name: value for name, value in self.parameters().items() if value is not None}
        return settings_for(preset, {name: given[name] for name in given.keys() & Settings.__annotations__})

    def errors(self, x: ArrayLike) -> Floats:
        """Each row's error, shaped (rows, channels, patch sizes). Their mean is the row's score."""
        return self._row_errors(self._like_history(x), self._by_scale)

    def score_windows(self, windows: Floats) -> Floats:
        values = tensors.standardised(windows, self.centre_, self.scale_, self._device)
        return self._window_errors(values.transpose(1, 2), self._over_scales).mean(axis=(2, 3), dtype=float)

    def state(self) -> tensors.State:
        learned = super().state()
        # With its settings, a network that a GPU chose and trained still loads without one.
        settings = json.dumps(asdict(self._settings), default=lambda number: number.item())
        return learned | tensors.weights_of(self.network) | {"settings": np.array(settings)}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        settings = Settings(**json.loads(state["settings"].item()))
        self._adopt(tensors.rebuilt(settings.network, state), settings)
        return super().restore({name: value for name, value in state.items() if name.endswith("_")})

    def _fit(self, history: Floats) -> None:
        settings = self.settings()
        self.centre_, self.scale_ = tensors.centre_and_scale(history)
        with seeded(self.seed, tensors.training_device(self.device)):
            self._adopt(settings.network(), settings)
            filled = Grid(history, settings.window, settings.stride).values
            values = tensors.standardised(filled, self.centre_, self.scale_, self._device)
            windows, channels = values.unfold(0, settings.window, settings.training_stride), history.shape[1]
            patch_weights = self.network.row_weights(0).mean(2).to(self._device)

            def loss(examples: Tensor) -> Tensor:
                batch = windows[examples // channels, examples % channels]
                return (self.network(batch, self._bfloat16) @ patch_weights).mean()

            train(self.network, loss, len(windows) * channels, settings.schedule(), "Training MSCAD")

    def _adopt(self, network: MultiScaleAutoencoder, settings: Settings) -> None:
        self._settings, self._device = settings, tensors.pick_device(self.device)
        self.device_notes = tensors.device_notes(self.device)
        self.window_, self.stride_ = settings.window, settings.stride
        self.network = network.to(self._device, torch.float32)
        self._by_scale = network.row_weights(settings.focus).to(self._device)
        self._over_scales = self._by_scale.mean(2, keepdim=True)
        pays = settings.width >= _NARROWEST_FOR_BFLOAT16 and tensors.has_bfloat16(self._device)
        self._bfloat16 = pays if self.bfloat16 is None else self.bfloat16
        fitting = _PASS_SIZE[self._device.type] // (settings.window * settings.width)
        self._per_pass = min(max(1, fitting), _MOST_WINDOWS_PER_PASS)

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        channel_scores = self._row_errors(x, self._over_scales)[:, :, 0]
        return Evidence(channel_scores.mean(axis=1), channel_scores, notes=self.device_notes)

    def _row_errors(self, x: Floats, weights: Tensor) -> Floats:
        grid, channels = Grid(x, self.window_, self.stride_), x.shape[1]
        values = tensors.standardised(grid.values, self.centre_, self.scale_, self._device)
        rows, size = RowMeans(grid, channels * weights.shape[2]), max(1, 4 * self._per_pass // channels)
        for first in range(0, len(grid.starts), size):
            starts = grid.starts[first : first + size]
            windows = tensors.windows_at(values, torch.from_numpy(starts).to(self._device), self.window_)
            rows.add(starts, self._window_errors(windows, weights))
            progress.report(first + len(starts), len(grid.starts), "Scoring")
        return rows.means().reshape(len(x), channels, -1)

    @torch.inference_mode()
    def _window_errors(self, windows: Tensor, weights: Tensor) -> NDArray[np.float32]:
        """From (count, channels, window) to (count, 1 or window, channels, scales). Channels share passes."""
        passes = windows.flatten(0, 1).split(self._per_pass)
        patch_errors = torch.cat([self.network(some, self._bfloat16) for some in passes])
        errors = (patch_errors @ weights.flatten(1)).view(*windows.shape[:2], *weights.shape[1:])
        return errors.transpose(1, 2).cpu().numpy()
