"""Wide layers, pruned or in 8-bit integers, give nearly the exact scores, or aren't used."""

import numpy as np
import onnx
import pytest
import torch

from recsieve_rank.fitting.eight_bits import MOST_ERROR, in_eight_bits
from recsieve_rank.fitting.export import export
from recsieve_rank.fitting.pruning import prune
from recsieve_rank.models.model import SideSizes, Sizes
from recsieve_rank.models.networks import build
from recsieve_rank.scoring.graph import Graph
from recsieve_rank.scoring.tables import Inputs

CANDIDATES = 30


def lists(count, seed, scale=1.0):
    random = np.random.default_rng(seed)
    shapes = (1, 2), (1, 2, 16), (1, 0, 4, 16), (1, 0), (1, CANDIDATES, 48), (1, CANDIDATES, 4, 16), (1, CANDIDATES)
    return [Inputs(*(random.normal(0, scale, shape).astype(np.float32) for shape in shapes)) for _ in range(count)]


def exported(name, hidden):
    torch.manual_seed(0)
    return export(build(name, Sizes(SideSizes(2, 2), SideSizes(48, 4), 16, hidden, [4, 4])), lists(1, 0)[0])


def rounded_layers(graph):
    return [node.op_type for node in onnx.load_model_from_string(graph.tobytes()).graph.node].count("QuantizeLinear")


@pytest.mark.parametrize(
    ("name", "hidden", "layers"), [("fnn", [512], 1), ("deepfm", [512, 256, 128], 3), ("deep_crossing", [512, 256], 4)]
)
def test_scores_stay_close_and_dont_depend_on_the_rest_of_the_list(name, hidden, layers):
    exact = exported(name, hidden)
    rounded = in_eight_bits(exact, lists(20, 1))
    assert rounded_layers(rounded) == layers

    exact, rounded, unseen = Graph(exact.tobytes()), Graph(rounded.tobytes()), lists(10, 2)
    before, after = (np.array([graph(one) for one in unseen]) for graph in (exact, rounded))
    assert 0 < np.std(after - before) < MOST_ERROR * np.std(before)
    alone = Inputs(*unseen[0][:4], *(array[:, :1] for array in unseen[0][4:]))
    assert rounded(alone)[0] == pytest.approx(after[0, 0], abs=1e-3)


def test_narrow_layers_stay_exact():
    exact = exported("deepfm", [32, 16])
    assert in_eight_bits(exact, lists(20, 1)) is exact


def test_the_exact_graph_stays_where_rounding_would_move_the_scores():
    exact, outlier = exported("fnn", [512]), lists(1, 3, scale=100)
    assert in_eight_bits(exact, outlier + lists(19, 1)) is exact


def test_pruning_drops_the_units_that_never_fire_and_changes_no_score():
    torch.manual_seed(0)
    model, sample = build("fnn", Sizes(SideSizes(2, 2), SideSizes(48, 4), 16, [64, 256, 128], [])), lists(5, 1)
    first, second, _ = model.blocks[0].tower.layers
    first.bias.data[::2], second.bias.data[:100] = -100, -100
    before = Graph(export(model, sample[0]).tobytes())

    prune(model, sample)
    assert len(first.weight) <= 160
    assert len(second.weight) == 32
    after = Graph(export(model, sample[0]).tobytes())
    np.testing.assert_allclose(list(map(after, sample)), list(map(before, sample)), atol=1e-6)
