import copy
import math

import pytest
import torch
from torch import nn

from offbeat.core import gpu, progress
from offbeat.core.errors import InputError
from offbeat.detectors.networks.training import Schedule, seeded, train

GPU = pytest.mark.skipif(not gpu.is_usable(), reason="needs a GPU")
CPU = torch.device("cpu")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
def test_the_steps_are_those_of_stock_adam_with_clipping_and_cosine_decay(device):
    with seeded(0, torch.device(device)):
        x, ours = 3 * torch.randn(22, 3, device=device), nn.Linear(3, 2).to(device)
        stock = copy.deepcopy(ours)
        with seeded(1, torch.device(device)):
            schedule = Schedule(batch=4, rate=0.05, epochs=3, cosine=True, clip=1.0)
            train(ours, lambda batch: ours(x[batch]).square().mean(), len(x), schedule, "")
        with seeded(1, torch.device(device)):
            pool, optimizer = torch.randperm(len(x), device=device), torch.optim.Adam(stock.parameters())
            for epoch in range(3):
                optimizer.param_groups[0]["lr"] = 0.05 * (1 + math.cos(math.pi * epoch / 3)) / 2
                for batch in pool[torch.randperm(len(x), device=device)].split(4):
                    optimizer.zero_grad()
                    stock(x[batch]).square().mean().backward()
                    nn.utils.clip_grad_norm_(stock.parameters(), 1)
                    optimizer.step()
    torch.testing.assert_close(ours.state_dict(), stock.state_dict(), rtol=1e-4, atol=1e-5)


def test_it_stops_five_epochs_after_the_best_and_restores_it():
    network, seen, biases = nn.Linear(1, 1), {True: set(), False: set()}, []

    def loss(batch):
        seen[network.training].update(batch.tolist())
        if network.training:
            return network.bias.sum()
        biases.append(network.bias.item())
        return torch.tensor(abs(len(biases) - 3.0))

    with seeded(0, CPU):
        train(network, loss, 50, Schedule(batch=64, rate=0.1, epochs=30, validation=0.1), "")
    assert len(set(biases)) == 8
    assert network.bias.item() == biases[2]
    assert (len(seen[True]), len(seen[False]), seen[True] & seen[False]) == (45, 5, set())


@pytest.mark.parametrize(("epochs", "steps", "taken"), [(0, 7, 7), (2, 7, 7), (4, 7, 12), (0, 1, 1)])
def test_it_takes_and_reports_the_longer_of_epochs_and_steps(epochs, steps, taken):
    network, batches, reports = nn.Linear(1, 1), [], []
    with seeded(0, CPU), progress.reporting_to(lambda *report: reports.append(report)):
        train(
            network,
            lambda b: batches.append(b) or network.bias.sum(),
            10,
            Schedule(4, 0.1, epochs, steps),
            "A",
        )
    assert len(batches) == taken
    assert reports == [(done, taken, "A") for done in range(taken + 1)]


def test_divergence_is_an_error():
    network = nn.Linear(1, 1)
    with pytest.raises(InputError, match="diverged"), seeded(0, CPU):
        train(network, lambda _: network.bias.sum() * math.nan, 4, Schedule(4, 0.1, steps=2), "")
