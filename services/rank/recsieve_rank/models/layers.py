"""Blocks made of dense layers."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from recsieve_rank.models.model import Block, Fields, Sizes
from recsieve_rank.models.operations import dense, dot, flattened


class Linear(Block):
    """One weight for each value, cross and number."""

    width = 0

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(sizes.item.numbers))

    def forward(self, fields: Fields) -> Tensor:
        wide, numbers = fields.inputs.wide, fields.inputs.numbers
        if not len(self.weight):
            return wide
        return wide + dot(numbers.reshape(-1, len(self.weight)), self.weight).reshape(len(wide), -1)


class Joint(nn.Module):
    """A dense layer over the request's inputs and a candidate's, with the request's share computed once."""

    def __init__(self, request: int, item: int, outputs: int) -> None:
        super().__init__()
        self.request, self.item = nn.Linear(request, outputs), nn.Linear(item, outputs, bias=False)
        for weight in self.parameters():
            nn.init.uniform_(weight, -((request + item) ** -0.5), (request + item) ** -0.5)

    def forward(self, request: Tensor, item: Tensor) -> Tensor:
        """[L, 1, request] and [L, C, item] to [L * C, outputs]."""
        return dense(item, self.item.weight.T, self.request(request))


class Tower(nn.Module):
    """From a first layer's sums, [L * C, hidden[0]], through the other layers to logits, [L, C]."""

    def __init__(self, hidden: list[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*widths) for widths in pairwise([*hidden, 1]))

    def forward(self, values: Tensor, lists: int) -> Tensor:
        for layer in self.layers:
            values = layer(values.relu())
        return values.reshape(lists, -1)


class MLP(Block):
    mostly_matmul = True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.first = Joint(sizes.request.fields * sizes.dim, sizes.item.fields * sizes.dim, sizes.hidden[0])
        self.tower = Tower(sizes.hidden)

    def forward(self, fields: Fields) -> Tensor:
        return self.tower(self.first(flattened(fields.request), flattened(fields.item)), len(fields.item))


class Cross(Block):
    """Layers xₗ₊₁ = x₀ (xₗᵀw) + b + xₗ, and a linear output.

    Every xₗ is a multiple of x₀ plus the biases so far, so only that multiple is tracked for each candidate.
    """

    def __init__(self, sizes: Sizes, depth: int = 3) -> None:
        super().__init__()
        self.shared, width = sizes.request.fields * sizes.dim, sizes.fields * sizes.dim
        self.weights = nn.Parameter(torch.randn(depth + 1, width) / width**0.5)  # the last row is the output's
        self.biases = nn.Parameter(torch.zeros(depth, width))

    def forward(self, fields: Fields) -> Tensor:
        request, item = self.weights[:, : self.shared], self.weights[:, self.shared :]
        first, *later = (flattened(fields.item) @ item.T + flattened(fields.request) @ request.T).unbind(2)
        multiple, product, bias = first.new_ones(1), first, first.new_zeros(1)
        for layer, with_x0 in enumerate(later):
            multiple, bias = multiple + product, bias + self.biases[layer]
            product = multiple * with_x0 + (bias * self.weights[layer + 1]).sum()
        return product


class Residual(Block):
    """Units ReLU(x + W₂ ReLU(W₁ x)) over the joined embeddings, one for each hidden width."""

    mostly_matmul = True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width = sizes.fields * sizes.dim
        self.first = Joint(sizes.request.fields * sizes.dim, sizes.item.fields * sizes.dim, sizes.hidden[0])
        self.inward = nn.ModuleList(nn.Linear(width, hidden) for hidden in sizes.hidden[1:])
        self.outward = nn.ModuleList(nn.Linear(hidden, width) for hidden in sizes.hidden)
        self.output = nn.Linear(width, 1)

    def forward(self, fields: Fields) -> Tensor:
        request, item = flattened(fields.request), flattened(fields.item)
        values = torch.cat([request.expand(-1, item.shape[1], -1), item], dim=2).flatten(0, 1)
        for unit, outward in enumerate(self.outward):
            hidden = self.inward[unit - 1](values) if unit else self.first(request, item)
            values = (values + outward(hidden.relu())).relu()
        return self.output(values).reshape(item.shape[0], -1)
