"""Blocks that read the user's history. An item stands there for the sum of its fields' vectors, its id among them."""

import torch
from torch import Tensor, nn

from recsieve_rank.models.layers import Joint, Tower
from recsieve_rank.models.model import Block, Fields, Sizes
from recsieve_rank.models.operations import dense, flattened, over_fields

_AUXILIARY_WEIGHT = 0.2


class InterestMLP(Block):
    """An MLP over the embeddings, the interest that a history shows in the candidate, and how well those two agree."""

    def __init__(self, sizes: Sizes, interest: "PooledInterest | EvolvedInterest") -> None:
        super().__init__()
        self.interest, self.tower = interest, Tower(sizes.hidden)
        self.first = Joint(sizes.request.fields * sizes.dim, (sizes.item.fields + 2) * sizes.dim, sizes.hidden[0])

    def forward(self, fields: Fields) -> Tensor:
        candidates = over_fields(fields.inputs.vectors)
        interest, self.auxiliary_loss = self.interest(fields.inputs.history.sum(2), fields.inputs.present, candidates)
        item = torch.cat([flattened(fields.item), interest, interest * candidates], dim=2)
        return self.tower(self.first(flattened(fields.request), item), len(item))


class PooledInterest(nn.Module):
    """DIN: Σ a(k, q) k over the history, where a is a small network over k, the candidate q, and k ⊙ q."""

    def __init__(self, dim: int, attention: int = 16) -> None:
        super().__init__()
        self.size = attention
        self.key = nn.Linear(dim, attention)
        self.query, self.product = (nn.Parameter(torch.randn(dim, 1, attention) / dim**0.5) for _ in range(2))
        self.output = nn.Linear(attention, 1)

    def forward(self, history: Tensor, present: Tensor, candidates: Tensor) -> tuple[Tensor, float]:
        """[L, H, D], [L, H] and [L, C, D] to [L, C, D]. An empty place is a zero vector, and adds nothing."""
        # W (k ⊙ q) = (W diag k) q, so all places are scored by one product of matrices.
        weights = (self.query + history.transpose(1, 2)[..., None] * self.product).flatten(2)
        hidden = dense(candidates, weights, self.key(history).flatten(1)[:, None])
        attention = self.output(hidden.relu().reshape(-1, self.size)).reshape(len(history), -1, history.shape[1])
        return attention @ history, 0.0


class EvolvedInterest(nn.Module):
    """DIEN: a GRU over the history, once per list, then a GRU whose update gate is scaled by attention."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = dim
        # Without biases the state stays zero through the empty places, which come first.
        self.extractor = nn.GRU(dim, dim, bias=False, batch_first=True)
        self.attention = nn.Linear(dim, dim, bias=False)
        self.from_interest, self.from_state = nn.Linear(dim, 3 * dim), nn.Linear(dim, 3 * dim, bias=False)

    def forward(self, history: Tensor, present: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor | float]:
        """[L, H, D], [L, H] and [L, C, D] to [L, C, D], and the auxiliary loss."""
        interests, _ = self.extractor(history)
        candidates, present = candidates.transpose(1, 2), present[..., None]
        attention = (self.attention(interests) @ candidates + (present - 1) * 1e4).softmax(1) * present
        state = torch.zeros_like(candidates)  # [L, D, C]
        gates_in, proposals_in = self.from_interest(interests)[..., None].split([2 * self.dim, self.dim], dim=2)
        for gate_in, proposal_in, share in zip(
            gates_in.unbind(1), proposals_in.unbind(1), attention.split(1, dim=1), strict=True
        ):
            gates, proposal = (self.from_state.weight @ state).split([2 * self.dim, self.dim], dim=1)
            update, reset = (gates + gate_in).sigmoid().split([self.dim, self.dim], dim=1)
            state = state + share * update * ((proposal_in + reset * proposal).tanh() - state)
        return state.transpose(1, 2), _next_item_loss(interests, history, present.squeeze(2)) if self.training else 0.0


def _next_item_loss(interests: Tensor, history: Tensor, present: Tensor) -> Tensor:
    """Each state should prefer the item that came next to the item in that place of another list."""
    states, following, counted = interests[:, :-1], history[:, 1:], present[:, :-1]
    taken = nn.functional.softplus(-(states * following).sum(2))
    other = nn.functional.softplus((states * following.roll(1, 0)).sum(2)) * present[:, 1:].roll(1, 0)
    return _AUXILIARY_WEIGHT * (((taken + other) * counted).sum(1) / counted.sum(1).clamp(min=1)).sum()
