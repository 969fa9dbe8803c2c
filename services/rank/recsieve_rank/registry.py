"""The rankers by name. `models.networks` has the blocks of each network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from recsieve_shared.errors import InputError

AUTO = "auto"


@dataclass(frozen=True)
class Recipe:
    summary: str
    network: bool = True
    trees: int = 0  # the most trees to fit; under a network they are frozen, and each one's leaf is a field
    history: bool = False
    all_pairs: bool = False  # whether every pair of fields is a cross
    starts_from: str | None = None  # the ranker whose trained embeddings this one begins with
    ftrl: bool = False  # FTRL with L1 for the wide part, and AdaGrad in place of Adam for the layers
    pairwise: bool = False  # whether its work per row grows with the square of the fields, or faster
    cost: float = 1  # a training step's time, relative to deepfm's; dearer networks take fewer steps


RANKERS: Mapping[str, Recipe] = {
    "lr": Recipe("One weight per feature and per named cross"),
    "poly2": Recipe("lr, and a hashed weight for every pair of features", all_pairs=True),
    "fm": Recipe("Inner products of every pair of fields"),
    "ffm": Recipe("fm with a separate vector for each other field", pairwise=True, cost=2),
    "hofm": Recipe("fm with third-order terms"),
    "afm": Recipe("Pairs of fields, pooled by attention", pairwise=True, cost=3),
    "nfm": Recipe("An MLP over the summed pairs"),
    "gbdt": Recipe("Gradient-boosted trees", network=False, trees=300),
    "gbdt_lr": Recipe("lr over the fields and the leaves of frozen trees", trees=60),
    "gbdt_ffm": Recipe("ffm over the fields and the leaves of frozen trees", trees=10, pairwise=True, cost=8),
    "wide_deep": Recipe("Sparse crosses beside an MLP", ftrl=True),
    "deepfm": Recipe("fm and an MLP on the same embeddings"),
    "cin": Recipe("Explicit interactions of bounded degree", pairwise=True, cost=2),
    "xdeepfm": Recipe("cin and an MLP", pairwise=True, cost=2),
    "atte_cin": Recipe("cin whose last maps are weighted by attention", pairwise=True, cost=8),
    "atte_xdeepfm": Recipe("fm, atte_cin and an MLP", pairwise=True, cost=8),
    "fnn": Recipe("An MLP whose embeddings start from a trained fm", starts_from="fm"),
    "pnn": Recipe("An MLP over the embeddings and their products", pairwise=True, cost=2),
    "dcn": Recipe("Cross layers beside an MLP"),
    "deep_crossing": Recipe("Residual blocks over the embeddings", cost=2),
    "din": Recipe("The history, pooled by attention to the candidate", history=True, cost=4),
    "dien": Recipe("The history through two GRUs, the second gated by attention", history=True, cost=12),
}


def check_names(names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"no ranker is named; choose {AUTO} or any of {', '.join(RANKERS)}")
    for place, name in enumerate(names):
        if name != AUTO and name not in RANKERS:
            raise InputError(f"there is no ranker {name!r}; choose {AUTO} or any of {', '.join(RANKERS)}")
        if name in names[:place]:
            raise InputError(f"the ranker {name} is named twice; name each one once")
