"""Every network, as the blocks whose logits it adds up."""

from collections.abc import Callable

from recsieve_rank.models.layers import MLP, Linear
from recsieve_rank.models.model import Block, Model, Sizes
from recsieve_rank.models.pairs import FM

NETWORKS: dict[str, Callable[[Sizes], list[Block]]] = {
    "lr": lambda sizes: [Linear(sizes)],
    "deepfm": lambda sizes: [Linear(sizes), FM(), MLP(sizes)],
}


def build(name: str, sizes: Sizes) -> Model:
    return Model(sizes, NETWORKS[name](sizes))
