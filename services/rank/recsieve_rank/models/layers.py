"""Blocks made of dense layers."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from recsieve_rank.models.model import Block, Fields, Sizes


class Linear(Block):
    """One weight for each value, cross and number."""

    width = 0

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(sizes.item.numbers))

    def forward(self, fields: Fields) -> Tensor:
        return fields.inputs.wide + fields.inputs.numbers @ self.weight if self.weight.numel() else fields.inputs.wide


class Joint(nn.Module):
    """A dense layer over the request's inputs and a candidate's, with the request's share computed once."""

    def __init__(self, request: int, item: int, outputs: int) -> None:
        super().__init__()
        self.request, self.item = nn.Linear(request, outputs), nn.Linear(item, outputs, bias=False)
        for weight in self.parameters():
            nn.init.uniform_(weight, -((request + item) ** -0.5), (request + item) ** -0.5)

    def forward(self, request: Tensor, item: Tensor) -> Tensor:
        """[L, 1, request] and [L, C, item] to [L, C, outputs]."""
        return self.item(item) + self.request(request)


class Tower(nn.Module):
    """From a first layer's sums, [L, C, hidden[0]], through the other layers to a logit."""

    def __init__(self, hidden: list[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*widths) for widths in pairwise([*hidden, 1]))

    def forward(self, first: Tensor) -> Tensor:
        values = first.reshape(-1, first.shape[2])
        for layer in self.layers:
            values = layer(values.relu())
        return values.reshape(first.shape[0], -1)


class MLP(Block):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.first = Joint(sizes.request.fields * sizes.dim, sizes.item.fields * sizes.dim, sizes.hidden[0])
        self.tower = Tower(sizes.hidden)

    def forward(self, fields: Fields) -> Tensor:
        return self.tower(self.first(fields.request.flatten(2), fields.item.flatten(2)))
