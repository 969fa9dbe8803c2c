"""A network is its embedding and a sum of blocks.

Shapes use L for lists, C for candidates, m for fields and D for the numbers that stand for a field. A block gets the
request's fields once per list, and brings them together with the candidates' as late as it can.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.tables import Inputs


@dataclass(frozen=True)
class SideSizes:
    numbers: int
    categorical: int

    @property
    def projected(self) -> int:
        """How many fields the numbers become. A side with nothing gets a constant one, so none is empty."""
        return min(4, -(-self.numbers // 12)) if self.numbers or self.categorical else 1

    @property
    def fields(self) -> int:
        return self.categorical + self.projected


@dataclass(frozen=True)
class Sizes:
    request: SideSizes
    item: SideSizes
    dim: int
    hidden: list[int]
    cin: list[int]

    @classmethod
    def of(cls, encoder: Encoder, dim: int, hidden: list[int], cin: list[int]) -> "Sizes":
        request = SideSizes(encoder.request_scaler.gain.size, len(encoder.request.fields))
        return cls(request, SideSizes(encoder.item_scaler.gain.size, len(encoder.item.fields)), dim, hidden, cin)

    @property
    def fields(self) -> int:
        return self.request.fields + self.item.fields


class Fields(NamedTuple):
    request: Tensor  # [L, 1, m of the request, D]
    item: Tensor  # [L, C, m of the item, D]
    inputs: Inputs[Tensor]


class SideEmbedding(nn.Module):
    """A side's gathered vectors, followed by the fields that its numbers are projected into."""

    def __init__(self, side: SideSizes, width: int) -> None:
        super().__init__()
        self.side, self.width = side, width
        self.weight = nn.Parameter(
            torch.randn(side.projected * width, side.numbers) * 0.1 / max(side.numbers, 1) ** 0.5
        )
        self.bias = nn.Parameter(torch.zeros(side.projected * width))

    def forward(self, numbers: Tensor, vectors: Tensor) -> Tensor:
        if not self.side.projected:
            return vectors
        if self.side.numbers:
            projected = nn.functional.linear(numbers, self.weight, self.bias)
        else:
            projected = self.bias.expand(*numbers.shape[:2], -1)
        projected = projected.reshape(numbers.shape[0], -1, self.side.projected, self.width)
        return torch.cat([vectors, projected], dim=2) if self.side.categorical else projected


class Block(nn.Module):
    """Turns `Fields` into a logit for each candidate, [L, C]."""

    width: int | None = None  # of the vectors that it reads, if not D
    mostly_matmul = False  # whether its work is products of matrices, which train as well in bfloat16
    auxiliary_loss: Tensor | float = 0.0  # of the last batch


class Model(nn.Module):
    def __init__(self, sizes: Sizes, blocks: list[Block]) -> None:
        super().__init__()
        self.width = max(sizes.dim if block.width is None else block.width for block in blocks)
        self.embedding = nn.ModuleList(SideEmbedding(side, self.width) for side in (sizes.request, sizes.item))
        self.blocks = nn.ModuleList(blocks)
        self.bias = nn.Parameter(torch.zeros(1))
        self.bfloat16_layers = False  # while training; several times faster, for wide layers on hardware that has it

    def forward(self, *tensors: Tensor) -> Tensor:
        inputs = Inputs(*tensors)
        request, item = inputs.request_vectors[:, None], inputs.vectors
        if self.width:
            request = self.embedding[0](inputs.request_numbers[:, None], request)
            item = self.embedding[1](inputs.numbers, item)
        fields = Fields(request, item, inputs)
        logits: Tensor = self.bias
        for block in self.blocks:
            rounded = self.bfloat16_layers and self.training and block.mostly_matmul
            with torch.autocast(item.device.type, torch.bfloat16) if rounded else nullcontext():
                logits = logits + block(fields)
        return logits

    def auxiliary_loss(self) -> Tensor | float:
        return sum(block.auxiliary_loss for block in self.blocks if isinstance(block, Block))
