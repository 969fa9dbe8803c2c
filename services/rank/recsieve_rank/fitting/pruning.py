"""Drop a network's units that never fire. In a wide layer, training often leaves a third of them so."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn

from recsieve_rank.models.layers import Tower
from recsieve_rank.models.model import Model
from recsieve_rank.scoring.tables import Inputs
from recsieve_shared.arrays import Floats

_UNITS_AT_ONCE = 32  # matrices are multiplied in blocks, so up to a block's end the units nearest to firing stay free


@torch.no_grad()
def prune(model: Model, sample: Sequence[Inputs[Floats]]) -> None:
    """The sample's scores stay as they are."""
    towers = (module for module in model.cpu().eval().modules() if isinstance(module, Tower))
    pairs = [pair for tower in towers for pair in pairwise(cast(list[nn.Linear], tower.layers))]
    peaks: dict[nn.Module, Tensor] = defaultdict(lambda: torch.tensor(-torch.inf))

    def note_peaks(layer: nn.Module, _inputs: object, sums: Tensor) -> None:
        peaks[layer] = torch.maximum(peaks[layer], sums.amax(0))

    hooks = [layer.register_forward_hook(note_peaks) for layer, _ in pairs]
    for inputs in sample if pairs else ():
        model(*map(torch.from_numpy, inputs))
    for hook in hooks:
        hook.remove()

    for layer, following in pairs:
        blocks = int((peaks[layer] > 0).sum()) // _UNITS_AT_ONCE + 1
        kept = peaks[layer].argsort(descending=True)[: blocks * _UNITS_AT_ONCE]
        layer.weight, layer.bias = nn.Parameter(layer.weight[kept]), nn.Parameter(layer.bias[kept])
        following.weight = nn.Parameter(following.weight[:, kept])
