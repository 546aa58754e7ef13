"""CARE as a detector: a cheap pre-filter decides which windows a costly backend must score."""

import copy
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from offbeat.core.arrays import Bools, Floats, Ints, thinned
from offbeat.core.errors import InputError
from offbeat.core.evidence import Evidence
from offbeat.detectors.base import Detector
from offbeat.detectors.networks import tensors
from offbeat.detectors.networks.alignment import ALIGNMENTS, Alignment
from offbeat.detectors.networks.mscad import MSCAD
from offbeat.detectors.networks.parameters import require_choice, require_number, require_whole
from offbeat.detectors.networks.prefilter import Gate, GateLoss, Prefilter, ResidualAutoencoder
from offbeat.detectors.networks.training import Schedule, seeded
from offbeat.detectors.windowed import Grid, RowMeans, WindowDetector

_TRAINING_WINDOWS = 1000, 20_000
"""The pre-filter learns from as many windows as the backend's grid has, within these bounds."""
_VALUES_PER_PASS = {"cpu": 2**17, "cuda": 2**24}


class CARE(Detector):
    """Sends only the windows that a small autoencoder and its gate doubt to the backend, by default MSCAD.

    It saves time in scoring and adds time in fitting. A fault that the autoencoder rebuilds well never
    reaches the backend. After scoring, `share_routed_` is the share of windows that did.

    >>> x = np.sin(np.arange(2000) / 5) + 3 * (np.arange(2000) == 1700)
    >>> care = CARE(MSCAD("small", steps=30), min_steps=500, gate_min_steps=0)
    >>> abs(int(care.scan(x, normal=1000).argmax()) - 1700) < 8, care.share_routed_ < 0.4
    (True, True)
    """

    centre_: Floats
    scale_: Floats
    usual_risks_: Floats
    usual_scores_: Floats
    usual_backend_scores_: Floats
    share_routed_: float

    def __init__(
        self,
        backend: WindowDetector | None = None,
        *,
        share: float = 0.2,
        cut: str = "history",
        routing: str = "gate",
        alignment: str = "log-normal",
        structure_attention: bool = True,
        two_stage: bool = True,
        bipartite_weight: float = 1.0,
        boundary_weight: float = 1.0,
        confidence_weight: float = 0.05,
        risk_quantile: float = 0.7,
        boundary_width: float = 0.1,
        margin: float = 0.01,
        hidden: int = 16,
        latent: int = 5,
        gate_hidden: int = 5,
        epochs: int = 10,
        gate_epochs: int = 20,
        min_steps: int = 8000,
        gate_min_steps: int = 1000,
        batch: int = 64,
        rate: float = 1e-4,
        device: str | None = None,
        seed: int = 0,
    ) -> None:
        self.backend, self.share, self.cut, self.routing, self.alignment = (
            backend,
            share,
            cut,
            routing,
            alignment,
        )
        self.structure_attention, self.two_stage = structure_attention, two_stage
        self.bipartite_weight, self.boundary_weight = bipartite_weight, boundary_weight
        self.confidence_weight, self.risk_quantile = confidence_weight, risk_quantile
        self.boundary_width, self.margin = boundary_width, margin
        self.hidden, self.latent, self.gate_hidden = hidden, latent, gate_hidden
        self.epochs, self.gate_epochs = epochs, gate_epochs
        self.min_steps, self.gate_min_steps = min_steps, gate_min_steps
        self.batch, self.rate, self.device, self.seed = batch, rate, device, seed
        _check(self.parameters())

    def state(self) -> tensors.State:
        learned = {name: value for name, value in super().state().items() if name != "share_routed_"}
        return (
            learned
            | tensors.weights_of(self.prefilter)
            | tensors.nested("backend", self.fitted_backend.state())
        )

    def restore(self, state: Mapping[str, NDArray[Any]]) -> Self:
        super().restore({name: value for name, value in state.items() if "." not in name})
        self.fitted_backend = self._new_backend().restore(tensors.part("backend", state))
        self._device = tensors.pick_device(self.device)
        self.prefilter = tensors.rebuilt(self._new_prefilter, state).to(self._device, torch.float32)
        self._calibrate()
        return self

    def _new_backend(self) -> WindowDetector:
        return (
            MSCAD(device=self.device, seed=self.seed) if self.backend is None else copy.deepcopy(self.backend)
        )

    def _new_prefilter(self) -> Prefilter:
        channels = len(self.centre_)
        return Prefilter(
            ResidualAutoencoder(channels * self.fitted_backend.window_, self.hidden, self.latent),
            Gate(channels, self.gate_hidden, self.structure_attention),
            self.fitted_backend.stride_,
        )

    def _grid(self, x: Floats) -> Grid:
        return Grid(x, self.fitted_backend.window_, self.fitted_backend.stride_)

    def _fit(self, history: Floats) -> None:
        self._device = tensors.training_device(self.device)
        self.fitted_backend = self._new_backend().fit(history)
        self.centre_, self.scale_ = tensors.centre_and_scale(history)
        grid = self._grid(history)
        count = min(len(grid.every), np.clip(len(grid.starts), *_TRAINING_WINDOWS))
        starts = np.sort(np.random.default_rng(self.seed).choice(len(grid.every), count, replace=False))
        taught = np.concatenate([own for _, own in grid.scored(self.fitted_backend.score_windows, starts)])
        self.usual_backend_scores_ = thinned(np.sort(taught, axis=None)).copy()
        with seeded(self.seed, self._device):
            self.prefilter = self._new_prefilter().to(self._device, torch.float32)
            self._train(grid, starts, taught.mean(axis=1))
        self.usual_risks_, self.usual_scores_ = np.sort(self._screen(grid, starts))
        self._calibrate()

    def _train(self, grid: Grid, starts: Ints, backend_scores: Floats) -> None:
        values = tensors.standardised(grid.values, self.centre_, self.scale_, self._device)
        quantiles = (np.searchsorted(np.sort(backend_scores), backend_scores) + 0.5) / len(starts)
        places, ranks = (torch.from_numpy(array).to(self._device) for array in (starts, quantiles))
        self.prefilter.learn(
            lambda batch: tensors.windows_at(values, places[batch], grid.window),
            ranks,
            GateLoss(**{field.name: getattr(self, field.name) for field in fields(GateLoss)}),
            Schedule(self.batch, self.rate, self.epochs, self.min_steps),
            Schedule(self.batch, self.rate, self.gate_epochs, self.gate_min_steps)
            if self.two_stage
            else None,
        )

    @property
    def device_notes(self) -> tuple[str, ...]:
        return tensors.device_notes(self.device)

    def _calibrate(self) -> None:
        self._align = Alignment(self.alignment, self.usual_scores_)
        self._align_backend = Alignment(self.alignment, self.usual_backend_scores_)
        usual = self.usual_scores_ if self.routing == "error" else self.usual_risks_
        self._threshold = np.quantile(usual, 1 - self.share) if self.share < 1 else -np.inf

    @torch.inference_mode()
    def _screen(self, grid: Grid, starts: Ints) -> Floats:
        """The windows' risks, and their scores by the pre-filter."""
        values = tensors.standardised(grid.values, self.centre_, self.scale_, self._device)
        size = max(1, _VALUES_PER_PASS[self._device.type] // (grid.window * values.shape[1]))
        passes = torch.from_numpy(starts).to(self._device).split(size)
        results = [
            torch.stack(self.prefilter(tensors.windows_at(values, some, grid.window))) for some in passes
        ]
        return torch.cat(results, dim=1).cpu().numpy().astype(np.float64)

    def _routed(self, risks: Floats, scores: Floats) -> Bools:
        doubts, threshold = (scores if self.routing == "error" else risks).copy(), self._threshold
        if self.routing == "random":
            doubts, threshold = np.random.default_rng(self.seed).random(len(risks)), 1 - self.share
        doubts[0] = np.inf  # the pre-filter's scores cover only the end of the first window
        if self.cut == "history":
            return doubts > threshold
        routed = np.zeros(len(doubts), bool)
        routed[np.argsort(-doubts, kind="stable")[: max(1, round(self.share * len(doubts)))]] = True
        return routed

    def _score(self, x: Floats) -> Floats:
        return self._explain(x).scores

    def _explain(self, x: Floats) -> Evidence:
        grid = self._grid(x)
        risks, scores = self._screen(grid, grid.starts)
        routed, rows = self._routed(risks, scores), RowMeans(grid)
        rows.add(grid.starts[~routed], self._align(scores[~routed])[:, None])
        for starts, refined in grid.scored(self.fitted_backend.score_windows, grid.starts[routed]):
            rows.add(starts, self._align_backend(refined))
        self.share_routed_ = float(routed.mean())
        note = f"care sent {routed.sum():,} of {len(routed):,} windows ({routed.mean():.0%}) to its backend."
        return Evidence(rows.means()[:, 0], notes=(*self.device_notes, note))


def _check(given: dict[str, Any]) -> None:
    if not isinstance(given["backend"], WindowDetector | None):
        raise InputError(
            f"The backend must score chosen windows, and {type(given['backend']).__name__} does not; "
            "give mscad, a PyOD or scikit-learn model, or a subclass of offbeat.WindowDetector."
        )
    choices = {
        "cut": ("history", "batch"),
        "routing": ("gate", "error", "random"),
        "alignment": ALIGNMENTS,
        "structure_attention": (True, False),
        "two_stage": (True, False),
        "device": tensors.DEVICES,
    }
    for name, known in choices.items():
        require_choice(name, given[name], known)
    for name in ("share", "risk_quantile", "boundary_width", "margin"):
        require_number(name, given[name], 0, 1)
    for name in ("bipartite_weight", "boundary_weight", "confidence_weight"):
        require_number(name, given[name], 0, 1e6)
    for name in ("hidden", "latent", "gate_hidden", "epochs", "gate_epochs", "batch"):
        require_whole(name, given[name], 1, 4096)
    for name in ("min_steps", "gate_min_steps", "seed"):
        require_whole(name, given[name], 0, 2**32)
    require_number("rate", given["rate"], 1e-9, 1)
