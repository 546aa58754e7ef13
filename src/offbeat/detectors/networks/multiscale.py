"""MSCAD's network: an autoencoder for each patch size, joined by a bridge."""

import copy
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# Whether tokens of one patch size may read those of another.
_READS: dict[str, Callable[[int, int], bool]] = {
    "cross-attention": lambda reader, source: source != reader,
    "none": lambda reader, source: False,
    "identity": lambda reader, source: False,
    "mean-pool": lambda reader, source: source != reader,
    "max-pool": lambda reader, source: source != reader,
    "coarse-to-fine": lambda reader, source: source > reader,
    "fine-to-coarse": lambda reader, source: source < reader,
}
BRIDGES = tuple(_READS)

Pool = Callable[[Tensor, int], Tensor]
# The other bridges attend.
_POOLS: dict[str, Pool] = {"identity": torch.mean, "mean-pool": torch.mean, "max-pool": torch.amax}

Sources = Sequence[Sequence[int]]
"""For each scale, the scales that it reads."""


def _joined(parts: Sequence[Tensor], chosen: Sequence[int]) -> Tensor:
    return parts[chosen[0]] if len(chosen) == 1 else torch.cat([parts[index] for index in chosen], dim=1)


class Attention(nn.Module):
    """Each scale attends to its sources. Every token is projected once, however many scales read it."""

    def __init__(self, width: int, heads: int, dropout: float, sources: Sources) -> None:
        super().__init__()
        self.heads, self.dropout, self.sources = heads, dropout, sources
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        nn.init.xavier_uniform_(self.project.weight)
        nn.init.zeros_(self.project.bias)
        nn.init.zeros_(self.merge.bias)

    def forward(self, tokens: Tensor, counts: Sequence[int]) -> Tensor:
        projected = self.project(tokens).unflatten(-1, (3, self.heads, -1)).unbind(2)
        queries, keys, values = (part.split(counts, 1) if len(counts) > 1 else [part] for part in projected)
        contexts = [
            self._attend(query, _joined(keys, read), _joined(values, read))
            if read
            else torch.zeros_like(query)
            for query, read in zip(queries, self.sources, strict=True)
        ]
        return self.merge(_joined(contexts, range(len(contexts))).flatten(2))

    def _attend(self, *query_key_value: Tensor) -> Tensor:
        query, key, value = (part.transpose(1, 2) for part in query_key_value)
        dropout = self.dropout if self.training else 0.0
        return functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout).transpose(1, 2)


class Pooling(nn.Module):
    """Every token of a scale gets one summary of its sources' tokens."""

    def __init__(self, pool: Pool, sources: Sources) -> None:
        super().__init__()
        self.pool, self.sources = pool, sources

    def forward(self, tokens: Tensor, counts: Sequence[int]) -> Tensor:
        scales = tokens.split(counts, 1)
        contexts = [
            self.pool(_joined(scales, read), 1)[:, None].expand_as(own) if read else torch.zeros_like(own)
            for own, read in zip(scales, self.sources, strict=True)
        ]
        return torch.cat(contexts, dim=1)


class Block(nn.Module):
    """A post-norm Transformer layer over the joined tokens of one scale or of several."""

    def __init__(
        self, context: nn.Module, width: int, feedforward: int, dropout: float, is_bridge: bool
    ) -> None:
        super().__init__()
        self.context = context
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.widen, self.narrow = nn.Linear(width, feedforward), nn.Linear(feedforward, width)
        self.drop = nn.Dropout(dropout) if dropout else nn.Identity()
        self.drop_context = nn.Identity() if is_bridge else self.drop

    def forward(self, tokens: Tensor, counts: Sequence[int], bfloat16: bool) -> Tensor:
        # Only the corrections are rounded: the tokens carry the signal, and stay in float32.
        with torch.autocast(tokens.device.type, torch.bfloat16, enabled=bfloat16, cache_enabled=False):
            tokens = self.first_norm(tokens + self.drop_context(self.context(tokens, counts)))
            hidden = self.drop(functional.gelu(self.widen(tokens)))
            return self.second_norm(tokens + self.drop(self.narrow(hidden)))


class Branch(nn.Module):
    """One scale's own layers."""

    def __init__(self, size: int, window: int, width: int, layer: Block, layers: int) -> None:
        super().__init__()
        self.size, self.step, self.window = size, max(1, size // 2), window
        self.embed, self.norm = nn.Linear(size, width), nn.LayerNorm(width)
        self.positions = nn.Parameter(0.02 * torch.randn((window - size) // self.step + 1, width))
        # As in PyTorch's own encoder, the layers start out alike.
        self.layers = nn.ModuleList(copy.deepcopy(layer) for _ in range(layers))
        self.decode = nn.Linear(width, size)

    def patches(self, windows: Tensor) -> Tensor:
        return windows.unfold(1, self.size, self.step).contiguous()

    def row_shares(self) -> Tensor:
        """(patches, rows): each row is shared evenly by the patches that hold it, or goes to the last."""
        starts, rows = self.step * torch.arange(len(self.positions))[:, None], torch.arange(self.window)
        holds = (starts <= rows) & ((rows < starts + self.size) | (starts == starts[-1]))
        return holds / holds.sum(0)

    def forward(self, patches: Tensor, bfloat16: bool) -> Tensor:
        tokens = self.norm(self.embed(patches)) + self.positions
        for layer in self.layers:
            tokens = layer(tokens, [tokens.shape[1]], bfloat16)
        return tokens


class MultiScaleAutoencoder(nn.Module):
    """From windows of one channel, shaped (count, window), to the mean squared error of every patch."""

    def __init__(
        self,
        *,
        patch_sizes: Sequence[int],
        window: int,
        width: int,
        heads: int,
        feedforward: int,
        layers: int,
        depth: int,
        bridge: str,
        dropout: float,
    ) -> None:
        super().__init__()

        def block(sources: Sources, pool: Pool | None = None, is_bridge: bool = True) -> Block:
            context = Pooling(pool, sources) if pool else Attention(width, heads, dropout, sources)
            return Block(context, width, feedforward, dropout, is_bridge)

        self._scales = [
            Branch(size, window, width, block([[0]], is_bridge=False), layers) for size in patch_sizes
        ]
        self.branches = nn.ModuleList(self._scales)
        sources = [
            [index for index, source in enumerate(patch_sizes) if _READS[bridge](reader, source)]
            for reader in patch_sizes
        ]
        self.bridge = nn.ModuleList(
            block(sources, _POOLS.get(bridge)) for _ in range(0 if bridge == "none" else depth)
        )

    def forward(self, windows: Tensor, bfloat16: bool = False) -> Tensor:
        patches = [branch.patches(windows) for branch in self._scales]
        counts = [own.shape[1] for own in patches]
        encoded = [branch(own, bfloat16) for branch, own in zip(self._scales, patches, strict=True)]
        tokens = torch.cat(encoded, dim=1)
        for block in self.bridge:
            tokens = block(tokens, counts, bfloat16)
        scales = zip(self._scales, tokens.split(counts, 1), patches, strict=True)
        return torch.cat(
            [(branch.decode(own) - true).square().mean(2) for branch, own, true in scales], dim=1
        )

    def row_weights(self, focus: float) -> Tensor:
        """What turns patches' errors into each row's error at each scale: (patches, rows, scales).

        With no focus a window's rows all get its mean error, and one row stands for them.
        """
        shares = [branch.row_shares() for branch in self._scales]
        weights = [focus * own + (1 - focus) / len(own) for own in shares]
        by_scale = torch.block_diag(*weights).unflatten(1, (len(weights), -1)).transpose(1, 2)
        return (by_scale if focus else by_scale[:, :1]).contiguous()
