"""Blocks made of products of fields."""

from torch import Tensor

from recsieve_rank.models.model import Block, Fields


def summed_pairs(fields: Fields) -> Tensor:
    """The sum of eᵢ ⊙ eⱼ over all pairs, [L, C, D], in O(mD)."""
    request, item = fields.request, fields.item
    total = request.sum(2) + item.sum(2)
    return (total * total - (request * request).sum(2) - (item * item).sum(2)) * 0.5


class FM(Block):
    def forward(self, fields: Fields) -> Tensor:
        return summed_pairs(fields).sum(2)
