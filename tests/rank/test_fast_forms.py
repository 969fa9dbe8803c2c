"""Every network's fast form gives the scores and gradients of its plain formula, in torch and as a graph."""

import numpy as np
import pytest
import torch

from recsieve_rank.fitting.export import export
from recsieve_rank.models.model import SideSizes, Sizes
from recsieve_rank.models.networks import build
from recsieve_rank.registry import RANKERS
from recsieve_rank.scoring.graph import Graph
from recsieve_rank.scoring.tables import Inputs
from tests.rank.formulas import plain_logits

NETWORKS = [name for name, recipe in RANKERS.items() if recipe.network]
LISTS, CANDIDATES, PLACES = 3, 5, 4
FUNNEL = Sizes(SideSizes(2, 2), SideSizes(14, 2), dim=8, hidden=[7, 6], cin=[5, 4])
TABLE = Sizes(SideSizes(0, 0), SideSizes(0, 9), dim=4, hidden=[7], cin=[2, 3])
NARROW = Sizes(SideSizes(0, 2), SideSizes(0, 1), dim=1, hidden=[1], cin=[1, 1])
CASES = [
    *(pytest.param(name, FUNNEL, id=f"{name}-funnel") for name in NETWORKS),
    *(
        pytest.param(name, sizes, id=f"{name}-{label}")
        for name in NETWORKS
        for label, sizes in (("table", TABLE), ("narrow", NARROW))
        if not RANKERS[name].history
    ),
    *(
        pytest.param(name, Sizes(FUNNEL.request, FUNNEL.item, 4, [3], cin), id=f"{name}-{len(cin)}-layers")
        for name in ("cin", "atte_cin")
        for cin in ([4], [4, 3, 2])
    ),
]


def random_model(name, sizes):
    torch.manual_seed(0)
    model = build(name, sizes)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.3)
    return model


def random_inputs(sizes, width):
    present = (torch.arange(PLACES) >= torch.tensor([[1], [PLACES], [0]])).float()
    return Inputs(
        torch.randn(LISTS, sizes.request.numbers),
        torch.randn(LISTS, sizes.request.categorical, width) / 2,
        torch.randn(LISTS, PLACES, sizes.item.categorical, width) * present[..., None, None],
        present,
        torch.randn(LISTS, CANDIDATES, sizes.item.numbers),
        torch.randn(LISTS, CANDIDATES, sizes.item.categorical, width) / 2,
        torch.randn(LISTS, CANDIDATES),
    )


def plain(model, inputs):
    request = (tensor.repeat_interleave(CANDIDATES, dim=0) for tensor in inputs[:4])
    item = (tensor.flatten(0, 1)[:, None] for tensor in inputs[4:])
    return plain_logits(model, Inputs(*request, *item)).reshape(LISTS, CANDIDATES)


@pytest.mark.parametrize(("name", "sizes"), CASES)
def test_training_has_the_plain_formulas_scores_and_gradients(name, sizes):
    model = random_model(name, sizes)
    inputs = random_inputs(sizes, model.width)
    learnt = [*model.parameters(), inputs.request_vectors.requires_grad_(), inputs.vectors.requires_grad_()]
    fast, slow, direction = model(*inputs), plain(model, inputs), torch.randn(LISTS, CANDIDATES)

    torch.testing.assert_close(fast, slow, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad((one * direction).sum(), learnt, materialize_grads=True) for one in (fast, slow)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("name", "sizes"), CASES)
def test_the_served_graph_has_the_plain_formulas_scores(name, sizes):
    model = random_model(name, sizes)
    inputs = random_inputs(sizes, model.width)
    lists = [Inputs(*(tensor[place, None].numpy() for tensor in inputs)) for place in range(LISTS)]
    one_candidate = Inputs(*lists[0][:4], *(array[:, :1] for array in lists[0][4:]))
    graph = Graph(export(model, one_candidate).tobytes())

    np.testing.assert_allclose([graph(one) for one in lists], plain(model, inputs).detach(), atol=1e-4, rtol=1e-4)
