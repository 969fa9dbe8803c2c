"""Each block by its plain definition: one row per candidate, all fields together, nothing shared or folded.

`x` is [rows, m, D].
"""

from itertools import combinations

import torch

from recsieve_rank.models import cin, history, layers, pairs
from recsieve_rank.models.model import Fields, SideSizes


def plain_logits(model, inputs):
    """`inputs` has one list for each row, of one candidate."""
    x = None
    if model.width:
        request = model.embedding[0](inputs.request_numbers[:, None], inputs.request_vectors[:, None])
        x = torch.cat([request, model.embedding[1](inputs.numbers, inputs.vectors)], dim=2)[:, 0]
    return model.bias + sum(FORMULAS.get(type(block), row_by_row)(block, x, inputs) for block in model.blocks)


def row_by_row(block, x, inputs):
    """A block without a formula is held to its own scores, for lists of one candidate."""
    if x is None:
        return block(Fields(inputs.request_vectors[:, None], inputs.vectors, inputs))[:, 0]
    shared = x.shape[1] - SideSizes(inputs.numbers.shape[2], inputs.vectors.shape[2]).fields
    return block(Fields(x[:, None, :shared], x[:, None, shared:], inputs))[:, 0]


def linear(block, x, inputs):
    return inputs.wide[:, 0] + inputs.numbers[:, 0] @ block.weight


def products(x, degree):
    return torch.stack([x[:, list(some)].prod(1) for some in combinations(range(x.shape[1]), degree)], dim=1)


def joint(layer, values):
    return values @ torch.cat([layer.request.weight, layer.item.weight], dim=1).T + layer.request.bias


def tower(block, values):
    for layer in block.tower.layers:
        values = layer(values.relu())
    return values[:, 0]


def field_aware(block, x, inputs):
    vectors = x.unflatten(2, (x.shape[1], -1))
    return sum((vectors[:, i, j] * vectors[:, j, i]).sum(1) for i, j in combinations(range(x.shape[1]), 2))


def attend(block, vectors):
    weights = block.h(block.attention(vectors).relu()).softmax(1)
    return (weights * vectors).sum(1) @ block.p


def product_mlp(block, x, inputs):
    shared = block.request_pairs.fields
    request, item = x[:, :shared], x[:, shared:]

    def inner(side):
        return [(side[:, i] * side[:, j]).sum(1, keepdim=True) for i, j in combinations(range(side.shape[1]), 2)]

    first = joint(block.first, torch.cat([request.flatten(1), *inner(request), item.flatten(1), *inner(item)], dim=1))
    return tower(block, first + torch.einsum("nid,nrd,irh->nh", item, request, block.across))


def cross(block, x, inputs):
    x0 = values = x.flatten(1)
    for weight, bias in zip(block.weights[:-1], block.biases, strict=True):
        values = x0 * (values @ weight)[:, None] + bias + values
    return values @ block.weights[-1]


def residual(block, x, inputs):
    values = x.flatten(1)
    for inward, outward in zip([lambda values: joint(block.first, values), *block.inward], block.outward, strict=True):
        values = (values + outward(inward(values).relu())).relu()
    return block.output(values)[:, 0]


def cin_maps(block, x):
    maps = [x]
    for weight in block.layers.weights:
        maps.append(torch.einsum("hij,nijd->nhd", weight, maps[-1][:, :, None] * x[:, None]))
    return maps[1:]


def summed_cin(block, x, inputs):
    return sum(maps.sum(2) @ output for maps, output in zip(cin_maps(block, x), block.outputs, strict=True))


def pooled_interest(din, past, present, candidate):
    query = candidate[:, None]
    hidden = din.key(past) + query @ din.query[:, 0] + (past * query) @ din.product[:, 0]
    return (din.output(hidden.relu()) * present[..., None] * past).sum(1)


def evolved_interest(dien, past, present, candidate):
    states = []
    for items, there, query in zip(past, present.bool(), candidate, strict=True):
        state = torch.zeros_like(query)
        if there.any():
            interests = dien.extractor(items[there])[0]
            for interest, share in zip(interests, (dien.attention(interests) @ query).softmax(0), strict=True):
                new, old = dien.from_interest(interest).chunk(3), dien.from_state(state).chunk(3)
                update, reset = share * (new[0] + old[0]).sigmoid(), (new[1] + old[1]).sigmoid()
                state = (1 - update) * state + update * (new[2] + reset * old[2]).tanh()
        states.append(state)
    return torch.stack(states)


def interest_mlp(block, x, inputs):
    formula = pooled_interest if isinstance(block.interest, history.PooledInterest) else evolved_interest
    candidate = inputs.vectors[:, 0].sum(1)
    interest = formula(block.interest, inputs.history.sum(2), inputs.present, candidate)
    return tower(block, joint(block.first, torch.cat([x.flatten(1), interest, interest * candidate], dim=1)))


FORMULAS = {
    layers.Linear: linear,
    layers.MLP: lambda block, x, _: tower(block, joint(block.first, x.flatten(1))),
    layers.Cross: cross,
    layers.Residual: residual,
    pairs.FM: lambda block, x, _: products(x, 2).sum((1, 2)),
    pairs.ThirdOrder: lambda block, x, _: products(x, 3).sum((1, 2)),
    pairs.BiInteraction: lambda block, x, _: tower(block, block.first(products(x, 2).sum(1))),
    pairs.FieldAware: field_aware,
    pairs.AttentivePairs: lambda block, x, _: attend(block, products(x, 2)),
    pairs.ProductMLP: product_mlp,
    cin.CIN: summed_cin,
    cin.AttentiveCIN: lambda block, x, _: attend(block, cin_maps(block, x)[-1]),
    history.InterestMLP: interest_mlp,
}
