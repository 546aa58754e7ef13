"""MSCAD's published configuration in float32, from PyTorch's stock layers. The benchmarks time it too."""

import copy

import numpy as np
import torch
from torch import nn

WINDOW, STRIDE, SIZES, BATCH, EPOCHS, PATIENCE = 128, 2, (4, 16, 64), 128, 30, 5


class Branch(nn.Module):
    def __init__(self, size, width):
        super().__init__()
        self.embed, self.norm, self.decode = (
            nn.Linear(size, width),
            nn.LayerNorm(width),
            nn.Linear(width, size),
        )
        self.positions = nn.Parameter(0.02 * torch.randn(2 * WINDOW // size - 1, width))
        layer = _layer(width)
        self.layers = nn.Sequential(layer, copy.deepcopy(layer))


def _layer(width):
    return nn.TransformerEncoderLayer(width, 4, 4 * width, 0.1, "gelu", batch_first=True)


def _cross(layer, own, others):
    own = layer.norm1(own + layer.self_attn(own, others, others, need_weights=False)[0])
    return layer.norm2(
        own + layer.dropout2(layer.linear2(layer.dropout(layer.activation(layer.linear1(own)))))
    )


class Plain(nn.Module):
    def __init__(self, width=256):
        super().__init__()
        self.branches = nn.ModuleList(Branch(size, width) for size in SIZES)
        self.bridge = nn.ModuleList(_layer(width) for _ in range(2))

    def forward(self, windows):
        """Each window's error at each scale."""
        patches = [windows.unfold(1, size, size // 2) for size in SIZES]
        pairs = list(zip(self.branches, patches, strict=True))
        scales = [branch.layers(branch.norm(branch.embed(own)) + branch.positions) for branch, own in pairs]
        for layer in self.bridge:
            scales = [
                _cross(layer, own, torch.cat(scales[:i] + scales[i + 1 :], 1)) for i, own in enumerate(scales)
            ]
        errors = [(b.decode(own) - true) ** 2 for (b, true), own in zip(pairs, scales, strict=True)]
        return torch.stack([error.mean((1, 2)) for error in errors], 1)

    def like(self, network):
        """Take the weights of offbeat's network."""
        names = {
            "context.project.": "self_attn.in_proj_",
            "context.merge": "self_attn.out_proj",
            "first_norm": "norm1",
            "second_norm": "norm2",
            "widen": "linear1",
            "narrow": "linear2",
        }
        weights = network.state_dict()
        for ours, stock in names.items():
            weights = {name.replace(ours, stock): value for name, value in weights.items()}
        self.load_state_dict(weights)
        return self

    def windows(self, standard):
        """Of one standardised channel."""
        return torch.tensor(standard, dtype=torch.float32).unfold(0, WINDOW, STRIDE)

    def step(self, optimizer, windows):
        self.train()
        optimizer.zero_grad()
        self(windows.to(self.branches[0].positions.device)).mean().backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1)
        optimizer.step()

    def fit(self, standard):
        windows = self.windows(standard)
        shuffled = windows[torch.randperm(len(windows))]
        held_out, rest = shuffled[: len(windows) // 10], shuffled[len(windows) // 10 :]
        optimizer = torch.optim.Adam(self.parameters(), 1e-3)
        decay, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS), []
        while len(losses) < EPOCHS and (not losses or len(losses) - np.argmin(losses) <= PATIENCE):
            for batch in rest[torch.randperm(len(rest))].split(BATCH):
                self.step(optimizer, batch)
            decay.step()
            losses.append(self.window_errors(held_out).mean())
            if losses[-1] == min(losses):
                best = copy.deepcopy(self.state_dict())
        self.load_state_dict(best)
        return self

    @torch.no_grad()
    def window_errors(self, windows):
        self.eval()
        device = self.branches[0].positions.device
        return torch.cat([self(batch.to(device)) for batch in windows.split(BATCH)]).cpu().numpy()

    def errors(self, standard):
        """(rows, scales), for an even number of rows."""
        totals, counts = np.zeros((len(standard), len(SIZES))), np.zeros((len(standard), 1))
        for index, error in enumerate(self.window_errors(self.windows(standard))):
            totals[index * STRIDE :][:WINDOW] += error
            counts[index * STRIDE :][:WINDOW] += 1
        return totals / counts
