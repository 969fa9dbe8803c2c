"""Blocks made of products of fields."""

import torch
from torch import Tensor, nn

from recsieve_rank.models.layers import Joint, Tower
from recsieve_rank.models.model import Block, Fields, Sizes
from recsieve_rank.models.operations import dense, dot, flattened, over_fields


class FM(Block):
    def forward(self, fields: Fields) -> Tensor:
        total = over_fields(fields.request) + over_fields(fields.item)
        both, request, item = (
            (part * part).sum(2) for part in (total, flattened(fields.request), flattened(fields.item))
        )
        return (both - request - item) * 0.5


class ThirdOrder(Block):
    """The ANOVA kernel of degree three, from power sums by Newton's identity."""

    def forward(self, fields: Fields) -> Tensor:
        first, second, third = _power_sums(fields, 3)
        return (first * (first * first - 3 * second) + 2 * third).sum(2) / 6


class BiInteraction(Block):
    """An MLP over the sum of eᵢ ⊙ eⱼ."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.first, self.tower = nn.Linear(sizes.dim, sizes.hidden[0]), Tower(sizes.hidden)

    def forward(self, fields: Fields) -> Tensor:
        first, second = _power_sums(fields, 2)
        return self.tower(self.first(((first * first - second) * 0.5).reshape(-1, self.first.in_features)), len(first))


class FieldAware(Block):
    """A field's vector is m short ones side by side, one for meeting each field. The request's fields come first."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, self.length = sizes, max(sizes.dim // 4, 1)
        self.width = sizes.fields * self.length
        self.request_pairs, self.item_pairs = Pairs(sizes.request.fields), Pairs(sizes.item.fields)

    def forward(self, fields: Fields) -> Tensor:
        lists, shared, every = fields.item.shape[0], self.sizes.request.fields, self.sizes.fields
        request = fields.request.reshape(lists, 1, shared, every, self.length)
        # What each part of the item's vectors meets in the request: nothing, for the parts that meet the item's own.
        met = request[:, :, :, shared:].transpose(2, 3)
        met = torch.cat([met, met.new_zeros(lists, 1, every - shared, every - shared, self.length)], dim=3)
        across = (flattened(fields.item) @ met.reshape(lists, -1, 1)).flatten(1)
        return (
            across
            + self._among(fields.request, self.request_pairs, 0)
            + self._among(fields.item, self.item_pairs, shared)
        )

    def _among(self, side: Tensor, pairs: "Pairs", offset: int) -> Tensor | float:
        if not pairs.count:
            return 0.0
        every = self.sizes.fields
        vectors = flattened(side).transpose(1, 2).reshape(side.shape[0], pairs.fields * every, self.length, -1)
        left = vectors.index_select(1, pairs.left * every + offset + pairs.right)
        right = vectors.index_select(1, pairs.right * every + offset + pairs.left)
        return (left * right).flatten(1, 2).sum(1)


class AttentivePairs(Block):
    """Σ softmax(hᵀ ReLU(W z + b)) pᵀz over the products z = eᵢ ⊙ eⱼ."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.request_pairs, self.item_pairs = Pairs(sizes.request.fields), Pairs(sizes.item.fields)
        self.attention, self.h = nn.Linear(sizes.dim, sizes.dim), nn.Linear(sizes.dim, 1, bias=False)
        # With even attention, the block starts as an FM.
        self.p = nn.Parameter(torch.full((sizes.dim,), sizes.fields * (sizes.fields - 1) / 2))

    def forward(self, fields: Fields) -> Tensor:
        lists, candidates, _, dim = fields.item.shape
        # Between the sides, W (r ⊙ e) = (W diag r) e, so those products are never formed.
        request, item = fields.request[:, 0].transpose(1, 2), fields.item.flatten(1, 2)
        weights = (request[..., None] * self.attention.weight.T[:, None]).flatten(2)
        hidden = dense(item, weights, self.attention.bias.repeat(self.request_pairs.fields))
        scores = [dot(hidden.relu().reshape(-1, dim), self.h.weight).reshape(lists, candidates, -1)]
        values = [(item @ (request * self.p[:, None])).reshape(lists, candidates, -1)]
        for side, pairs in ((fields.request, self.request_pairs), (fields.item, self.item_pairs)):
            if pairs.count:
                products = pairs.products(side).reshape(-1, dim)
                for found, part in (
                    (scores, dot(self.attention(products).relu(), self.h.weight)),
                    (values, dot(products, self.p)),
                ):
                    found.append(part.reshape(lists, -1, pairs.count).expand(-1, candidates, -1))
        return (torch.cat(scores, dim=2).softmax(2) * torch.cat(values, dim=2)).sum(2)


class ProductMLP(Block):
    """An MLP over the embeddings and the inner product of every pair."""

    mostly_matmul = True

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        shared, own = sizes.request.fields, sizes.item.fields
        self.request_pairs, self.item_pairs = Pairs(shared), Pairs(own)
        request, item = shared * sizes.dim + self.request_pairs.count, own * sizes.dim + self.item_pairs.count
        self.first, self.tower = Joint(request, item, sizes.hidden[0]), Tower(sizes.hidden)
        self.across = nn.Parameter(torch.randn(own, shared, sizes.hidden[0]) / (request + item) ** 0.5 / 2)

    def forward(self, fields: Fields) -> Tensor:
        request, item = (
            torch.cat([flattened(side), pairs.inner(side)], dim=2) if pairs.count else flattened(side)
            for side, pairs in ((fields.request, self.request_pairs), (fields.item, self.item_pairs))
        )
        # A product across the sides is linear in the item, so once the request is known it joins the item's weights.
        across = (fields.request.transpose(2, 3) @ self.across).flatten(1, 2)
        weights = self.first.item.weight.T + nn.functional.pad(across, (0, 0, 0, self.item_pairs.count))
        return self.tower(dense(item, weights, self.first.request(request)), len(item))


class Pairs(nn.Module):
    """Every pair among one side's fields."""

    left: Tensor
    right: Tensor

    def __init__(self, fields: int) -> None:
        super().__init__()
        left, right = torch.triu_indices(fields, fields, 1)
        self.fields, self.count = fields, len(left)
        self.register_buffer("left", left)
        self.register_buffer("right", right)

    def products(self, side: Tensor) -> Tensor:
        return side.index_select(2, self.left) * side.index_select(2, self.right)

    def inner(self, side: Tensor) -> Tensor:
        return (side @ side.transpose(2, 3)).flatten(2).index_select(2, self.left * self.fields + self.right)


def _power_sums(fields: Fields, degree: int) -> list[Tensor]:
    """Σ eᵢ, Σ eᵢ², and so on, each [L, C, D]."""
    powers = [(fields.request, fields.item)]
    while len(powers) < degree:
        powers.append((powers[-1][0] * fields.request, powers[-1][1] * fields.item))
    return [over_fields(request) + over_fields(item) for request, item in powers]
