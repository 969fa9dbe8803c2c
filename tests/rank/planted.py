"""Examples whose labels follow one kind of signal, and nothing simpler."""

from dataclasses import replace

import numpy as np

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.judge import Judge
from recsieve_rank.fitting.network import fit_network
from recsieve_rank.fitting.seat import Seat
from recsieve_rank.fitting.shards import sample, subset
from recsieve_rank.fitting.team import Team
from recsieve_shared.artifact import write_artifact
from recsieve_shared.rows import EMPTY, Examples, Field, Rows, Schema, Side
from recsieve_shared.settings.ranker import RankerSettings

VALUES, PLACES = 5, 3  # each field has the codes 1 to 4
LISTS = Schema(
    Side(("activity",), (Field("device", VALUES),)),
    Side(
        ("count", "age"),
        (
            Field("colour", VALUES),
            Field("size", VALUES, ordered=True),
            Field("tags", VALUES, slots=2),
            Field("item_id", VALUES, identity=True),
        ),
    ),
    PLACES,
)
TABLE = Schema(Side(), Side(LISTS.item.numbers, (*LISTS.item.fields[:3], *LISTS.request.fields)))


def sign(codes):
    return 2 * (codes % 2) - 1


def device(rows):
    return rows.request_codes if rows.request_codes.size else rows.codes[..., 4]


# Each gives +1 where a candidate is likely to be taken, and -1 elsewhere.
SIGNALS = {
    "single": lambda rows: sign(rows.codes[..., 0]),
    "tag": lambda rows: 2 * (rows.codes[..., 2:4] == 1).any(axis=2) - 1,
    "pair": lambda rows: sign(rows.codes[..., 0]) * sign(device(rows)),
    "triple": lambda rows: sign(rows.codes[..., 0]) * sign(rows.codes[..., 1]) * sign(device(rows)),
    "bands": lambda rows: sign(np.digitize(rows.numbers[..., 0], [300, 1000, 3000])) * sign(rows.numbers[..., 1] > 0),
    "had": lambda rows: 2 * (rows.codes[..., 4, None] == rows.history[:, None, :, 4]).any(axis=2) - 1,
    "latest": lambda rows: 2 * (rows.codes[..., 4] == rows.history[:, -1, 4, None]) - 1,
}
HARD = {"triple", "bands", "latest"}  # no part of these shows by itself, so they take more examples


def random_rows(schema, lists, candidates, seed=0):
    random = np.random.default_rng(seed)

    def codes(*shape):
        return random.integers(1, VALUES, shape, np.int32)

    numbers = random.normal(size=(lists, candidates, 2)).astype(np.float32)
    numbers[..., 0] = 1000 * np.exp(1.6 * numbers[..., 0])
    items, history = codes(lists, candidates, schema.item.slots), codes(lists, schema.history, schema.item.slots)
    items[::2, :, 3] = history[::2, :1] = EMPTY
    activity = random.random((lists, len(schema.request.numbers)), np.float32)
    return Rows(activity, codes(lists, schema.request.slots), history, numbers, items)


def planted(schema, signal, seed=0, lists=None):
    candidates = 8 if schema is LISTS else 1
    lists = lists or (1500 if schema is LISTS else 4000) * (3 if signal in HARD else 1)
    rows = random_rows(schema, lists, candidates, seed)
    chance = np.where(SIGNALS[signal](rows) > 0, 0.6, 0.02)
    labels = (np.random.default_rng(seed + 100).random(chance.shape) < chance).astype(np.float32)
    return Examples(rows, labels, np.ones_like(labels))


def recovered(ranker, signal):
    """How often a likely candidate outscores an unlikely one, on new rows: 1 if the signal was learnt, 0.5 if not."""
    rows = random_rows(ranker.schema, *((200, 8) if ranker.schema.history else (600, 1)), seed=9)
    scores, likely = ranker.score(rows), SIGNALS[signal](rows) > 0
    if not ranker.schema.history:
        scores, likely = scores.T, likely.T
    pairs = likely[:, :, None] & ~likely[:, None]
    return (np.sign(scores[:, :, None] - scores[:, None])[pairs].mean() + 1) / 2


def write_shards(folder, examples):
    """Two files to train on, and one held out."""
    paths = [folder / f"{name}.rsv" for name in ("train-0", "train-1", "valid")]
    for path, lists in zip(paths, np.array_split(np.arange(len(examples.labels)), 3), strict=True):
        write_artifact(path, {"examples": subset(examples, lists)})
    return paths[:2], paths[2:]


def fit_here(name, schema, examples, folder, **settings):
    """As `fit_rankers` does for a network, without the second that a new process takes to start."""
    train, valid = write_shards(folder, examples)
    job = Job(name, schema, tuple(map(str, train)), tuple(map(str, valid)), RankerSettings(**settings), "cpu")
    outcome = fit_network(job, Team(Seat()), lambda done: None)
    return Judge(schema, sample(valid, 10_000), {name: outcome}).fitted([name]).ranker


def with_codes(rows, slot, code):
    codes = rows.codes.copy()
    codes[..., slot] = code
    return replace(rows, codes=codes)
