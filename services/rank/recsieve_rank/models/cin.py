"""The Compressed Interaction Network. Map h of layer k is Xᵏ[h] = Σᵢⱼ Wᵏ[h,i,j] Xᵏ⁻¹[i] ⊙ X⁰[j].

It has no activation, and never mixes the D columns. So each map of a second layer is one cubic polynomial in a column
of X⁰, and with the request fixed, a polynomial in the item's fields alone. Here a side is laid out as [L, D, m, C].
"""

import math
from itertools import combinations_with_replacement, pairwise, permutations
from typing import cast

import torch
from torch import Tensor, nn

from recsieve_rank.models.model import Block, Fields, Sizes
from recsieve_rank.models.operations import dot, flattened


class Layers(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.fields = sizes.fields
        self.weights = nn.ParameterList(
            torch.randn(maps, before, self.fields) / (before * self.fields) ** 0.5
            for before, maps in pairwise([self.fields, *sizes.cin])
        )

    def maps(self, request: Tensor, item: Tensor, depth: int) -> list[Tensor]:
        """X⁰ and the first `depth` layers, by the definition."""
        maps = [torch.cat([request.expand(-1, -1, -1, item.shape[3]), item], dim=2)]
        for layer in range(depth):
            products = maps[-1][:, :, :, None] * maps[0][:, :, None]
            maps.append(self.weights[layer].flatten(1) @ products.flatten(2, 3))
        return maps

    def cubics(self, second: Tensor) -> Tensor:
        """Symmetric coefficients, [K, m, m, m], of the K maps that the weights `second` make of the first layer."""
        cubics = (second.transpose(1, 2) @ self.weights[0].flatten(1)).reshape(-1, *[self.fields] * 3)
        return torch.stack([cubics.permute(0, *order) for order in permutations((1, 2, 3))]).sum(0) / 6


class CIN(Block):
    """Every map is summed over D, and weighted into the logit. Those weights are folded into the last layer."""

    mostly_matmul = True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.shared, self.layers = sizes.request.fields, Layers(sizes)
        self.outputs = nn.ParameterList(torch.randn(maps) / maps**0.5 for maps in sizes.cin)
        self.pairs = Monomials(sizes.item.fields, 2)

    def forward(self, fields: Fields) -> Tensor:
        request, item = _columns(fields.request), _columns(fields.item)
        depth = len(self.outputs)
        if depth == 2:
            return self._cubic(request, item)
        maps = self.layers.maps(request, item, depth - 1)
        logits = ((self._folded(depth - 1).T @ maps[-1]) * maps[0]).flatten(1, 2).sum(1)
        return sum(((maps[k + 1].sum(1) * self.outputs[k][:, None]).sum(1) for k in range(depth - 1)), logits)

    def _folded(self, layer: int) -> Tensor:
        return (self.outputs[layer][:, None, None] * self.layers.weights[layer]).sum(0)

    def _cubic(self, request: Tensor, item: Tensor) -> Tensor:
        """Q(x, x) + T(x, x, x) for x = (r, e), gathered by powers of e."""
        r, e = slice(self.shared), slice(self.shared, None)
        quadratic = (self._folded(0) + self._folded(0).T) / 2
        cubic = self.layers.cubics(self._folded(1)[None])[0]
        given = (request.squeeze(3) @ cubic[r].flatten(1)).reshape(*request.shape[:2], *quadratic.shape)  # T(r, ·, ·)
        constant = (request * ((quadratic[r, r] + given[:, :, r, r]) @ request)).flatten(1, 2).sum(1)
        slopes = (2 * quadratic[e, r] + 3 * given[:, :, e, r]) @ request
        slopes = slopes + (quadratic[e, e] + 3 * given[:, :, e, e]) @ item

        # T is symmetric, so the gradient of T(e, e, e) is 3 T(e, e, ·), and none need flow back through the pairs.
        coefficients = cubic[e, e, e].flatten(1).index_select(1, self.pairs.places) * self.pairs.orderings
        fixed = item.detach().to(given.dtype)  # which is bfloat16 where training uses that
        steepest = coefficients[None, None] @ self.pairs(fixed)
        if self.training:
            return constant + (item * slopes + (3 * item - 2 * item.detach()) * steepest).flatten(1, 2).sum(1)
        return constant + (item * (slopes + steepest)).flatten(1, 2).sum(1)


class AttentiveCIN(Block):
    """pᵀ Σ softmax(hᵀ ReLU(W x + b)) x over the last layer's maps x, with dropout on X⁰."""

    def __init__(self, sizes: Sizes, attention: int = 32, dropout: float = 0.1) -> None:
        super().__init__()
        self.layers, self.dropout = Layers(sizes), nn.Dropout(dropout)
        self.attention, self.h = nn.Linear(sizes.dim, attention), nn.Linear(attention, 1, bias=False)
        self.p = nn.Parameter(torch.ones(sizes.dim))
        self.count = sizes.cin[-1]
        monomials, products = math.comb(sizes.item.fields + 3, 3), sizes.fields * (sizes.fields + sizes.cin[0])
        self.polynomials = Polynomials(sizes) if len(sizes.cin) == 2 and monomials < products else None

    def forward(self, fields: Fields) -> Tensor:
        request, item = (_columns(self.dropout(side)) for side in (fields.request, fields.item))
        if self.polynomials:
            maps = self.polynomials(self.layers.cubics(self.layers.weights[1]), request, item)
        else:
            maps = self.layers.maps(request, item, len(self.layers.weights))[-1]
        maps = maps.flatten(2).transpose(1, 2).flatten(0, 1)  # [L * maps * C, D]
        shape = item.shape[0], self.count, -1
        scores = dot(self.attention(maps).relu(), self.h.weight).reshape(shape)
        return (scores.softmax(1) * dot(maps, self.p).reshape(shape)).sum(1)


class Monomials(nn.Module):
    """The distinct products of `degree` of a side's fields, as [L, D, monomials, C]."""

    factors: Tensor  # [degree, monomials]
    places: Tensor  # of each monomial in a flattened array of coefficients, [m] * degree
    orderings: Tensor  # in how many orders its factors can be written

    def __init__(self, fields: int, degree: int) -> None:
        super().__init__()
        monomials = list(combinations_with_replacement(range(fields), degree))
        self.degree, self.count = degree, len(monomials)
        self.register_buffer("factors", torch.tensor(monomials, dtype=torch.long).T.contiguous())
        self.register_buffer("places", fields ** torch.arange(degree).flip(0) @ self.factors)
        self.register_buffer("orderings", torch.tensor([float(len(set(permutations(one)))) for one in monomials]))

    def forward(self, side: Tensor) -> Tensor:
        if self.degree < 2:
            return side if self.degree else torch.ones_like(side[:, :, :1])
        first, *others = (side.index_select(2, self.factors[place]) for place in range(self.degree))
        return math.prod(others, start=first)


class Polynomials(nn.Module):
    """Evaluates cubics in all the fields as polynomials in the item's, whose coefficients are found once per list."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.shared = sizes.request.fields
        self.request = nn.ModuleList(Monomials(sizes.request.fields, degree) for degree in range(4))
        self.item = nn.ModuleList(Monomials(sizes.item.fields, 3 - degree) for degree in range(4))

    def forward(self, cubics: Tensor, request: Tensor, item: Tensor) -> Tensor:
        """[K, m, m, m] and both sides to [L, D, K, C]."""
        r, e = slice(self.shared), slice(self.shared, None)
        cubics, coefficients = cubics.permute(1, 2, 3, 0), []
        for degree in range(4):
            shared, own = cast(Monomials, self.request[degree]), cast(Monomials, self.item[degree])
            terms = cubics[(*[r] * degree, *[e] * (3 - degree))].reshape(self.shared**degree, -1, cubics.shape[3])
            terms = terms.index_select(0, shared.places).index_select(1, own.places)
            terms = terms * (math.comb(3, degree) * shared.orderings[:, None, None] * own.orderings[:, None])
            coefficients.append((shared(request).squeeze(3) @ terms.flatten(1)).reshape(*item.shape[:2], own.count, -1))
        return torch.cat(coefficients, dim=2).transpose(2, 3) @ torch.cat([own(item) for own in self.item], dim=2)


def _columns(side: Tensor) -> Tensor:
    """[L, C, m, D] to [L, D, m, C], in two steps that each move whole rows or transpose one matrix."""
    lists, _, fields, dim = side.shape
    return flattened(side).transpose(1, 2).reshape(lists, fields, dim, -1).transpose(1, 2).contiguous()
