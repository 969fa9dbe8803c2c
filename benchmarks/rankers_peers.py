"""Each network as a user of torch-rechub would have it: the library's own model where it has one, or else its layers
and plain torch. Every peer takes one row per candidate, as {field: codes}."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch_rechub.basic import layers
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.models import ranking

Rows = dict[str, Tensor]


class Sum(nn.Module):
    """Embeds the fields as [rows, m, width], and adds up the logits that the parts make of them."""

    def __init__(self, sizes: dict[str, int], width: int, *parts: nn.Module) -> None:
        super().__init__()
        self.fields = [SparseFeature(name, size, width) for name, size in sizes.items()]
        self.embedding, self.parts = layers.EmbeddingLayer(self.fields), nn.ModuleList(parts)

    def forward(self, rows: Rows) -> Tensor:
        embedded = self.embedding(rows, self.fields)
        return sum(part(embedded) for part in self.parts).squeeze(1).sigmoid()


class Formula(nn.Module):
    def __init__(self, formula: Callable[..., Tensor], *modules: nn.Module) -> None:
        super().__init__()
        self.formula, self.held = formula, nn.ModuleList(modules)

    def forward(self, embedded: Tensor) -> Tensor:
        return self.formula(embedded, *self.held)


class Poly2(nn.Module):
    def __init__(self, linear: nn.Module, fields: int, buckets: int = 1 << 20) -> None:
        super().__init__()
        self.linear, self.weights, self.pairs = linear, nn.Embedding(buckets, 1), torch.triu_indices(fields, fields, 1)

    def forward(self, rows: Rows) -> Tensor:
        codes = torch.stack(list(rows.values()), dim=1)
        hashed = (codes[:, self.pairs[0]] * 1_000_003 + codes[:, self.pairs[1]]) % self.weights.num_embeddings
        return self.linear(rows) + self.weights(hashed).sum((1, 2))


class ScoringDIEN(ranking.DIEN):
    def auxiliary(self, *_: Tensor) -> Tensor:
        """The library computes this loss on every call, which a careful user would spare it."""
        return torch.zeros(())


def peer(name: str, sizes: dict[str, int], dim: int, hidden: list[int], cin: list[int]) -> nn.Module:
    """`name` is any network but the two hybrids, whose peers are LightGBM and then `lr` or `ffm`."""
    m = len(sizes)
    left, right = torch.triu_indices(m, m, 1)
    fields = [SparseFeature(field, size, dim) for field, size in sizes.items()]
    past, others = (
        [SequenceFeature(column, fields[-1].vocab_size, dim, "concat", shared_with=fields[-1].name)]
        for column in ("history", "others")
    )

    def linear(width: int = dim) -> nn.Module:
        return nn.Sequential(nn.Flatten(), layers.LR(m * width))

    def mlp(inputs: int = m * dim) -> nn.Module:
        return nn.Sequential(nn.Flatten(), layers.MLP(inputs, dims=hidden))

    def attention(size: int) -> nn.Module:
        scores = nn.Sequential(nn.Linear(dim, size), nn.ReLU(), nn.Linear(size, 1), nn.Softmax(1))
        return Formula(lambda x, scores, output: output((scores(x) * x).sum(1)), scores, nn.Linear(dim, 1))

    def attentive_cin() -> nn.Module:
        convolutions = (nn.Conv1d(m * before, maps, 1) for before, maps in zip([m, *cin], cin, strict=False))
        return nn.Sequential(Formula(_last_maps, *convolutions), attention(32))

    def with_inner_products(x: Tensor) -> Tensor:
        return torch.cat([x.flatten(1), (x @ x.transpose(1, 2))[:, left, right]], dim=1)

    def residual() -> nn.Module:
        units = (nn.Sequential(nn.Linear(m * dim, size), nn.ReLU(), nn.Linear(size, m * dim)) for size in hidden)
        steps = (Formula(lambda x, unit: (x + unit(x)).relu(), unit) for unit in units)
        return nn.Sequential(nn.Flatten(), *steps, nn.Linear(m * dim, 1))

    def field_aware() -> nn.Module:
        return Formula(lambda x, ffm: ffm(x.unflatten(2, (m, -1))).sum(1), layers.FFM(m))

    def summed(*parts: nn.Module) -> nn.Module:
        return Sum(sizes, dim, *parts)

    tower = {"dims": hidden}
    return {
        "lr": lambda: Sum(sizes, 1, linear(1)),
        "poly2": lambda: Poly2(Sum(sizes, 1, linear(1)), m),
        "fm": lambda: summed(linear(), layers.FM()),
        "ffm": lambda: Sum(sizes, m * (dim // 4), linear(m * (dim // 4)), field_aware()),
        "hofm": lambda: summed(linear(), layers.FM(), Formula(_anova)),
        "afm": lambda: summed(linear(), nn.Sequential(Formula(lambda x: x[:, left] * x[:, right]), attention(dim))),
        "nfm": lambda: summed(linear(), nn.Sequential(layers.FM(reduce_sum=False), mlp(dim))),
        "wide_deep": lambda: ranking.WideDeep(fields, fields, tower),
        "deepfm": lambda: ranking.DeepFM(fields, fields, tower),
        "cin": lambda: summed(linear(), layers.CIN(m, cin, split_half=False)),
        "xdeepfm": lambda: summed(linear(), layers.CIN(m, cin, split_half=False), mlp()),
        "atte_cin": lambda: summed(linear(), attentive_cin()),
        "atte_xdeepfm": lambda: summed(linear(), layers.FM(), attentive_cin(), mlp()),
        "fnn": lambda: summed(mlp()),
        "pnn": lambda: summed(nn.Sequential(Formula(with_inner_products), mlp(m * dim + len(left)))),
        "dcn": lambda: ranking.DCN(fields, 3, tower),
        "deep_crossing": lambda: summed(residual()),
        "din": lambda: ranking.DIN(fields[:-1], past, fields[-1:], tower, {"dims": [16]}),
        "dien": lambda: ScoringDIEN(fields[:-1], past, others, fields[-1:], tower),
    }[name]()


def _last_maps(x: Tensor, *convolutions: nn.Module) -> Tensor:
    maps = x
    for convolution in convolutions:
        maps = convolution((maps[:, :, None] * x[:, None]).flatten(1, 2))
    return maps


def _anova(x: Tensor) -> Tensor:
    """The kernel of degree three, by its recurrence over the fields."""
    second = (x[:, 1:] * x[:, :-1].cumsum(1)).cumsum(1)
    return (x[:, 2:] * second[:, :-1]).sum((1, 2))[:, None]
