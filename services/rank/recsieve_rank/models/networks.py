"""Every network, as the blocks whose logits it adds up. The registry says how those with equal blocks differ."""

from collections.abc import Callable
from importlib import import_module

from recsieve_rank.models.cin import CIN, AttentiveCIN
from recsieve_rank.models.history import EvolvedInterest, InterestMLP, PooledInterest
from recsieve_rank.models.layers import MLP, Cross, Linear, Residual
from recsieve_rank.models.model import Block, Model, Sizes
from recsieve_rank.models.pairs import FM, AttentivePairs, BiInteraction, FieldAware, ProductMLP, ThirdOrder

NETWORKS: dict[str, Callable[[Sizes], list[Block]]] = {
    "lr": lambda sizes: [Linear(sizes)],
    "poly2": lambda sizes: [Linear(sizes)],
    "fm": lambda sizes: [Linear(sizes), FM()],
    "ffm": lambda sizes: [Linear(sizes), FieldAware(sizes)],
    "hofm": lambda sizes: [Linear(sizes), FM(), ThirdOrder()],
    "afm": lambda sizes: [Linear(sizes), AttentivePairs(sizes)],
    "nfm": lambda sizes: [Linear(sizes), BiInteraction(sizes)],
    "gbdt_lr": lambda sizes: [Linear(sizes)],
    "gbdt_ffm": lambda sizes: [Linear(sizes), FieldAware(sizes)],
    "wide_deep": lambda sizes: [Linear(sizes), MLP(sizes)],
    "deepfm": lambda sizes: [Linear(sizes), FM(), MLP(sizes)],
    "cin": lambda sizes: [Linear(sizes), CIN(sizes)],
    "xdeepfm": lambda sizes: [Linear(sizes), CIN(sizes), MLP(sizes)],
    "atte_cin": lambda sizes: [Linear(sizes), AttentiveCIN(sizes)],
    "atte_xdeepfm": lambda sizes: [Linear(sizes), FM(), AttentiveCIN(sizes), MLP(sizes)],
    "fnn": lambda sizes: [MLP(sizes)],
    "pnn": lambda sizes: [ProductMLP(sizes)],
    "dcn": lambda sizes: [Cross(sizes), MLP(sizes)],
    "deep_crossing": lambda sizes: [Residual(sizes)],
    "din": lambda sizes: [InterestMLP(sizes, PooledInterest(sizes.dim))],
    "dien": lambda sizes: [InterestMLP(sizes, EvolvedInterest(sizes.dim))],
}


def build(name: str, sizes: Sizes) -> Model:
    """A network that isn't listed here is a module of its name, with a function `blocks`."""
    blocks = NETWORKS.get(name) or import_module(f"recsieve_rank.models.{name}").blocks
    return Model(sizes, blocks(sizes))
