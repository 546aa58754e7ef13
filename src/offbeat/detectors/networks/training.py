"""The one training loop: Adam over shuffled batches, on the CPU or a GPU."""

import copy
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offbeat import progress
from offbeat.errors import InputError

Loss = Callable[[Tensor], Tensor]
"""From the numbers of a batch's examples to their mean loss. It must not wait for the device."""

_ONE_SEEDED_AT_A_TIME = threading.RLock()
_STEPS_BEFORE_RECORDING = 3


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
    network.zero_grad()
    if best_weights:
        network.load_state_dict(best_weights)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError("Training diverged; give a lower `rate`.")


class _Stepper:
    """Takes one step of Adam."""

    def __init__(self, network: nn.Module, loss: Loss, schedule: Schedule) -> None:
        self.weights, self.loss, self.schedule = list(network.parameters()), loss, schedule
        # As a tensor, the rate can change under a recorded step.
        self.rate = torch.tensor(schedule.rate, dtype=torch.float32, device=self.weights[0].device)
        self.optimizer = torch.optim.Adam(self.weights, self.rate, fused=True, capturable=self.rate.is_cuda)

    def step(self, batch: Tensor, rate: float) -> None:
        self.rate.fill_(rate)
        self._run(batch)

    def _run(self, batch: Tensor) -> None:
        self.optimizer.zero_grad()
        self.loss(batch).backward()
        if self.schedule.clip:
            nn.utils.clip_grad_norm_(self.weights, self.schedule.clip, foreach=True)
        self.optimizer.step()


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
            # Libraries and Adam set themselves up in the first steps, which must be off the main stream.
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                super()._run(self.batch)
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.full_batches == _STEPS_BEFORE_RECORDING:
                self.optimizer.zero_grad()
                with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
                    super()._run(self.batch)
            self.graph.replay()
        self.full_batches += 1
