"""Time every ranker beside its peer, on one thread: 300 candidates, 8 request fields and 8 item fields.

    python -m benchmarks.rankers [NAME ...]        (needs the `peers` extra)

Networks have the paper's sizes and random weights, which don't change the time. recsieve's time is that of
`Ranker.score`, from codes to calibrated probabilities. It is taken in floats, as the peer computes, and again with the
wide layers in 8 bits, as training leaves them where that barely moves the scores. Exits 1 if the first misses a target.
"""

import io
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace

import lightgbm
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.rankers_peers import peer
from recsieve_rank.fitting.eight_bits import in_eight_bits
from recsieve_rank.fitting.export import export
from recsieve_rank.fitting.trees import forest_from
from recsieve_rank.models.model import Sizes
from recsieve_rank.models.networks import build
from recsieve_rank.ranker import Level, Part, Ranker
from recsieve_rank.registry import RANKERS
from recsieve_rank.scoring.columns import Columns
from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.forest import LEAVES, Forest
from recsieve_rank.scoring.lists import blank
from recsieve_rank.scoring.network import Network
from recsieve_rank.scoring.row_map import RowMap
from recsieve_rank.scoring.scaler import Scaler
from recsieve_rank.scoring.tables import Tables
from recsieve_shared.rows import Field, Rows, Schema, Side

CANDIDATES, SIDE, VALUES, PLACES = 300, 8, 1000, 20
DIM, HIDDEN, CIN = 16, [512, 256, 128], [128, 128]
TARGETS = {"gbdt": 4, "xdeepfm": 30, "atte_xdeepfm": 5}  # 2.5 for the others

random = np.random.default_rng(0)
Call = Callable[[], object]


def side(prefix: str, count: int, size: int = VALUES) -> Side:
    return Side((), tuple(Field(f"{prefix}{place}", size, ordered=True) for place in range(count)))


def row_map(side: Side) -> RowMap:
    return RowMap.fit(side, [np.ones(field.size, np.int64) for field in side.fields], min_count=1)


def codes(*shape: int) -> np.ndarray:
    return random.integers(1, VALUES, shape, np.int32)


SCHEMA = Schema(side("request", SIDE), side("item", SIDE), PLACES)
ROWS = Rows(
    np.zeros((1, 0), np.float32),
    codes(1, SIDE),
    codes(1, PLACES, SIDE),
    np.zeros((1, CANDIDATES, 0), np.float32),
    codes(1, CANDIDATES, SIDE),
)
TABLE = np.concatenate([ROWS.request_codes.repeat(CANDIDATES, axis=0), ROWS.codes[0]], axis=1)
NO_NUMBERS = Scaler.fit(np.zeros((1, 0), np.float32))


def trees(count: int) -> tuple[lightgbm.Booster, Forest]:
    rows = codes(20_000, 2 * SIDE)
    labels = random.random(len(rows)) < 0.5 + np.sin(rows[:, :SIDE] / 99 + rows[:, SIDE:] / 99).mean(axis=1)
    parameters = {"objective": "binary", "num_leaves": LEAVES, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, labels), count)
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    return booster, forest_from(roots, Columns(row_map(SCHEMA.request), row_map(SCHEMA.item)))


def network(name: str, forest: Forest | None) -> Network:
    recipe = RANKERS[name]
    request = row_map(SCHEMA.request)
    item = row_map(Side((), SCHEMA.item.fields + side("tree", recipe.trees, LEAVES + 1).fields))
    left, right = np.triu_indices(2 * SIDE if recipe.all_pairs else 0, 1)
    crosses, buckets = np.stack([left, right, right], axis=1)[right >= SIDE].astype(np.int32), recipe.all_pairs << 20
    encoder = Encoder(NO_NUMBERS, NO_NUMBERS, request, item, crosses, buckets, PLACES * recipe.history, forest)
    model = build(name, Sizes.of(encoder, DIM, HIDDEN, CIN))
    shapes = (request.size, model.width), (item.size, model.width), (item.size + buckets, 1)
    tables = Tables(*(random.standard_normal(shape, np.float32) / 10 for shape in shapes))
    example = encoder(blank(SCHEMA))
    return Network(encoder, tables, export(model, tables.gather(encoder, example, encoder.wide_rows(example))))


def rounded(network: Network, rows: Rows) -> Network:
    encoder, encoded = network.encoder, network.encoder(rows)
    inputs = network.tables.gather(encoder, encoded, encoder.wide_rows(encoded))
    return replace(network, onnx=in_eight_bits(network.onnx, [inputs, inputs], most_error=np.inf))


def through_onnx(model: torch.nn.Module, rows: dict[str, torch.Tensor]) -> Call:
    import onnxruntime  # after recsieve_rank, which turns its telemetry off

    file = io.BytesIO()
    torch.onnx.export(model, (rows, {}), file, input_names=list(rows), dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    feed = {read.name: rows[read.name].numpy() for read in session.get_inputs()}
    return lambda: session.run(None, feed)


def contenders(name: str) -> list[Call]:
    """recsieve and the peer. Where the peer is all torch, also recsieve in 8 bits and the peer in ONNX Runtime."""
    recipe = RANKERS[name]
    booster, forest = trees(recipe.trees) if recipe.trees else (None, None)
    model = network(name, forest) if recipe.network else forest
    ranker = Ranker(name, SCHEMA, (Part(model, 1),), Level(0, NO_NUMBERS, NO_NUMBERS.gain))
    request = ROWS if recipe.history else replace(ROWS, history=ROWS.history[:, :0])
    if not recipe.network:
        np.testing.assert_allclose(ranker.score(request)[0], booster.predict(TABLE), atol=1e-5)
        return [lambda: ranker.score(request), lambda: booster.predict(TABLE, num_threads=1)]

    sizes = {field.name: field.size for field in (*SCHEMA.request.fields, *SCHEMA.item.fields)}
    rows = dict(zip(sizes, torch.from_numpy(TABLE.T.astype(np.int64, order="C")), strict=True))
    leaves = {f"tree{tree}": LEAVES for tree in range(recipe.trees)}
    theirs = peer(name.removeprefix("gbdt_"), sizes | leaves, DIM, HIDDEN, CIN).eval()
    if recipe.history:
        rows["history"], rows["others"] = torch.from_numpy(ROWS.history[..., :2].T).long().repeat(1, 1, CANDIDATES).mT

    def with_leaves() -> object:
        found = torch.from_numpy(booster.predict(TABLE, pred_leaf=True, num_threads=1))
        return theirs(rows | dict(zip(leaves, found.T, strict=True)))

    if booster:
        return [lambda: ranker.score(request), with_leaves]
    quick = replace(ranker, parts=(Part(rounded(model, request), 1),))
    return [
        lambda: ranker.score(request),
        lambda: theirs(rows),
        lambda: quick.score(request),
        through_onnx(theirs, rows),
    ]


def milliseconds(calls: list[Call], turns: int = 5) -> list[float]:
    """Each call's median CPU time. They take turns, so that a busy moment slows them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(turns):
        for call, taken in zip(calls, times, strict=True):
            call()
            end = time.thread_time() + 0.04
            while (started := time.thread_time()) < end:
                call()
                taken.append(time.thread_time() - started)
    return [1000 * float(np.median(taken)) for taken in times]


def main(names: list[str]) -> int:
    torch.set_num_threads(1)
    missed = []
    print("| Ranker | recsieve, ms | Peer, ms | Ratio | In 8 bits, ms | Peer in ONNX Runtime, ms |")
    print("| --- " * 6 + "|")
    with threadpool_limits(1), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        for name in names or RANKERS:
            ours, theirs, *exported = milliseconds(contenders(name))
            last = " | ".join(f"{time:.3f}" for time in exported) or "|"
            print(f"| `{name}` | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f} | {last} |", flush=True)
            missed += [name] * (theirs / ours < TARGETS.get(name, 2.5))
    print(f"Below target: {', '.join(missed) or 'none'}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
