"""CARE's pre-filter: a small autoencoder, and a gate that judges its errors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, relu

from offbeat.detectors.networks.training import Schedule, train

# Below this a squared error is rounding, which the alignment would magnify on a flat series.
_LEAST_ERROR = 1e-8


class ResidualAutoencoder(nn.Module):
    """From windows shaped (count, channels, window) to their squared errors, in the same shape."""

    def __init__(self, values: int, hidden: int, latent: int) -> None:
        super().__init__()
        self.enter = nn.Linear(values, hidden)
        self.widen, self.narrow = nn.Linear(hidden, 2 * hidden), nn.Linear(2 * hidden, hidden)
        self.encode, self.decode = nn.Linear(hidden, latent), nn.Linear(latent, hidden)
        self.leave = nn.Linear(hidden, values)

    def forward(self, windows: Tensor) -> Tensor:
        hidden = gelu(self.enter(windows.flatten(1)))
        code = self.encode(hidden + gelu(self.narrow(gelu(self.widen(hidden)))))
        return (self.leave(gelu(self.decode(code))).view(windows.shape) - windows).square()


def summarise(errors: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Each channel's mean error, and the pre-filter's score: the worst of the rows that the window adds."""
    return errors.mean(2), errors[:, :, -stride:].mean(1).amax(1)


class Gate(nn.Module):
    """Gives the risk: the logit of one minus the confidence, which itself would round to ties."""

    def __init__(self, channels: int, hidden: int, structure_attention: bool) -> None:
        super().__init__()
        self.attention = nn.Parameter(torch.zeros(channels)) if structure_attention else None
        self.first, self.second = nn.Linear(3 if structure_attention else 2, hidden), nn.Linear(hidden, 1)
        # It starts with more error meaning more risk, so that no unit is dead or points the wrong way.
        with torch.no_grad():
            for weights in (self.first.weight, self.first.bias, self.second.weight):
                weights.abs_()

    def forward(self, channel_errors: Tensor, point_errors: Tensor) -> Tensor:
        features = [channel_errors.mean(1), point_errors]
        if self.attention is not None:
            features.append(channel_errors @ self.attention.softmax(0))
        return self.second(relu(self.first(torch.stack(features, dim=1))))[:, 0]


@dataclass(frozen=True)
class GateLoss:
    """The gate's three terms. `ranks` are the backend's scores of the same windows, as quantiles."""

    risk_quantile: float
    boundary_width: float
    margin: float
    bipartite_weight: float
    boundary_weight: float
    confidence_weight: float

    def __call__(self, confidence: Tensor, ranks: Tensor) -> Tensor:
        risky = ranks > self.risk_quantile
        near = (ranks - self.risk_quantile).abs() <= self.boundary_width
        # Entry (i, j): by how much the safe window j fails to be a margin more confident than the risky i.
        shortfalls = relu(self.margin + confidence[:, None] - confidence) * (risky[:, None] & ~risky)
        pair_weights = self.bipartite_weight + self.boundary_weight * (near[:, None] & near)
        return (pair_weights * shortfalls).mean() + self.confidence_weight * (1 - confidence).square().mean()


class Prefilter(nn.Module):
    """From windows shaped (count, channels, window) to their risks and their scores."""

    def __init__(self, autoencoder: ResidualAutoencoder, gate: Gate, stride: int) -> None:
        super().__init__()
        self.autoencoder, self.gate, self.stride = autoencoder, gate, stride

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        channel_errors, scores = summarise(self.autoencoder(windows), self.stride)
        return self.gate(channel_errors, scores), scores.clamp(min=_LEAST_ERROR)

    def learn(
        self,
        windows: Callable[[Tensor], Tensor],
        ranks: Tensor,
        gate_loss: GateLoss,
        first: Schedule,
        second: Schedule | None,
    ) -> None:
        """Train the autoencoder and then the gate, or with no `second` stage both at once.

        `windows` gives the training windows with the given numbers, and `ranks` has an entry for each.
        """

        def errors(batch: Tensor) -> Tensor:
            return self.autoencoder(windows(batch))

        def misjudged(batch: Tensor, summary: Iterable[Tensor]) -> Tensor:
            return gate_loss(torch.sigmoid(-self.gate(*summary)), ranks[batch])

        def both(batch: Tensor) -> Tensor:
            squares = errors(batch)
            return squares.mean() + misjudged(batch, summarise(squares, self.stride))

        count, what = len(ranks), "Training the pre-filter"
        if second is None:
            train(self, both, count, first, what)
            return
        train(self.autoencoder, lambda batch: errors(batch).mean(), count, first, what)
        with torch.no_grad():
            batches = torch.arange(count, device=ranks.device).split(first.batch)
            summaries = [summarise(errors(batch), self.stride) for batch in batches]
            frozen = [torch.cat(column) for column in zip(*summaries, strict=True)]
        train(self.gate, lambda batch: misjudged(batch, (own[batch] for own in frozen)), count, second, what)
