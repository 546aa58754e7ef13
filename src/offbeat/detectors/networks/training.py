"""The one training loop: Adam over shuffled batches, on the CPU or a GPU."""

import copy
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from offbeat.core import progress
from offbeat.core.errors import InputError

Loss = Callable[[Tensor], Tensor]
"""From the numbers of a batch's examples to their mean loss. It must not wait for the device."""

_ONE_SEEDED_AT_A_TIME = threading.RLock()
_STEPS_BEFORE_RECORDING = 3
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train."""

    batch: int
    rate: float
    epochs: int = 0
    steps: int = 0
    """Training lasts for the epochs or for these steps, whichever is longer."""
    cosine: bool = False
    clip: float | None = None
    """The largest norm of the gradient."""
    validation: float = 0.0
    """The share of examples that is held out, to choose the best epoch."""
    patience: int = 5


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Fused attention draws from PyTorch's global generators, so borrow them and put them back."""
    gpus = [torch.cuda.current_device()] if device.type == "cuda" else []
    with _ONE_SEEDED_AT_A_TIME, torch.random.fork_rng(gpus), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def train(network: nn.Module, loss: Loss, examples: int, schedule: Schedule, what: str) -> None:
    """Train `network` in place, and leave it ready to score. Call it inside `seeded`."""
    device = next(network.parameters()).device
    held = int(schedule.validation * examples)
    held_out, pool = torch.randperm(examples, device=device).split([held, examples - held])
    per_epoch = math.ceil(len(pool) / schedule.batch)
    total = max(schedule.steps, schedule.epochs * per_epoch)
    stepper = (_RecordedStepper if device.type == "cuda" else _Stepper)(network, loss, schedule)
    best_loss, best_weights, best_epoch = math.inf, None, 0
    for epoch, first in enumerate(range(0, total, per_epoch)):
        network.train()
        order = pool[torch.randperm(len(pool), device=device)[: (total - first) * schedule.batch]]
        for done, batch in enumerate(order.split(schedule.batch), first):
            progress.report(done, total, what)
            # Counted in epochs, the rate falls once an epoch.
            share = (first if schedule.epochs else done) / total
            stepper.step(
                batch, schedule.rate * ((1 + math.cos(math.pi * share)) / 2 if schedule.cosine else 1)
            )
        network.eval()
        if held:
            with torch.no_grad():
                held_loss = float(sum(loss(batch) * len(batch) for batch in held_out.split(schedule.batch)))
            if held_loss < best_loss:
                best_loss, best_weights, best_epoch = held_loss, copy.deepcopy(network.state_dict()), epoch
            elif epoch - best_epoch >= schedule.patience:
                break
    progress.report(total, total, what)
    if best_weights:
        network.load_state_dict(best_weights)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError("Training diverged; give a lower `rate`.")


class _Stepper:
    """Takes one step of Adam. The optimizer class would import PyTorch's compiler, which takes seconds."""

    def __init__(self, network: nn.Module, loss: Loss, schedule: Schedule) -> None:
        self.weights, self.loss, self.clip = list[Tensor](network.parameters()), loss, schedule.clip
        # As a tensor, the rate can change under a recorded step.
        self.rate = self.weights[0].new_zeros(())
        self.means = [torch.zeros_like(weights) for weights in self.weights]
        self.squares = [torch.zeros_like(weights) for weights in self.weights]
        self.counts = [torch.zeros_like(self.rate) for _ in self.weights]

    def step(self, batch: Tensor, rate: float) -> None:
        self.rate.fill_(rate)
        self._run(batch)

    def _run(self, batch: Tensor) -> None:
        found = torch.autograd.grad(self.loss(batch), self.weights, materialize_grads=True)
        gradients = [gradient.contiguous() for gradient in found]
        with torch.no_grad():
            excess = None
            if self.clip:
                excess = (nn.utils.get_total_norm(gradients, foreach=True) / self.clip).clamp(min=1)
            adam(
                self.weights,
                gradients,
                self.means,
                self.squares,
                [],
                self.counts,
                fused=True,
                capturable=self.rate.is_cuda,
                grad_scale=excess,
                lr=self.rate,
                **_ADAM,
            )


class _RecordedStepper(_Stepper):
    """Replays a step as a CUDA graph, since its small kernels take longer to launch than to run."""

    def __init__(self, network: nn.Module, loss: Loss, schedule: Schedule) -> None:
        super().__init__(network, loss, schedule)
        self.batch = torch.zeros(schedule.batch, dtype=torch.int64, device=self.rate.device)
        self.stream, self.graph, self.full_batches = torch.cuda.Stream(), torch.cuda.CUDAGraph(), 0

    def _run(self, batch: Tensor) -> None:
        if len(batch) < len(self.batch):  # an epoch's remainder has a shape of its own
            super()._run(batch)
            return
        self.batch.copy_(batch)
        if self.full_batches < _STEPS_BEFORE_RECORDING:
            # Libraries set themselves up in the first steps, which must be off the main stream.
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                super()._run(self.batch)
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.full_batches == _STEPS_BEFORE_RECORDING:
                with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                    super()._run(self.batch)
            self.graph.replay()
        self.full_batches += 1
