"""Fit a network's encoder to the training shards, and stream them through it in shuffled batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.shards import Counts, informative, read, subset, together
from recsieve_rank.scoring.encoder import Encoder, with_leaves
from recsieve_rank.scoring.forest import LEAVES
from recsieve_rank.scoring.lists import pieces, select
from recsieve_rank.scoring.scaler import Scaler
from recsieve_rank.scoring.vocabulary import Vocabulary
from recsieve_shared import limits
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.errors import InputError
from recsieve_shared.rows import Examples, Field, Rows

_POOL = 500_000  # lists that are held, and shuffled together, at a time
_SCALER_ROWS = 50_000
_MOST_BUCKETS = 1 << 22


@dataclass(frozen=True)
class Survey:
    """What one pass over the training shards finds."""

    lists: int
    table: bool
    hit_rate: float
    request: Counts
    item: Counts
    request_numbers: Floats  # a sample
    numbers: Floats  # a sample
    example: Rows  # one short list

    @classmethod
    def of(cls, job: Job) -> "Survey":
        trees = len(job.forest.values) if job.forest else 0
        leaves = tuple(Field(f"tree {tree}", LEAVES + 1, ordered=True) for tree in range(trees))
        request = Counts.none(job.schema.request)
        item = Counts.none(replace(job.schema.item, fields=job.schema.item.fields + leaves))
        lists, hits, total, request_numbers, numbers = 0, 0.0, 0.0, [], []
        random, quota = np.random.default_rng(0), 1 + _SCALER_ROWS // len(job.train)
        for path in job.train_paths:
            examples = informative(read(path))
            if not len(examples.labels):
                continue
            rows, used = examples.rows, examples.weights > 0
            example = next(pieces(select(rows, np.arange(min(len(used), 16)))))
            lists += len(used)
            hits, total = hits + np.vdot(examples.labels, examples.weights), total + examples.weights.sum()
            request.add(rows.request_codes)
            item.add(with_leaves(rows, job.forest).codes[used])
            drawn = np.unravel_index(random.permutation(np.flatnonzero(used))[:quota], used.shape)
            request_numbers.append(rows.request_numbers[drawn[0]])
            numbers.append(rows.numbers[drawn])
        samples = np.concatenate(request_numbers), np.concatenate(numbers)
        return cls(lists, used.shape[1] == 1, float(hits / total), request, item, *samples, example)


def fit_encoder(job: Job, survey: Survey, min_count: int) -> Encoder:
    request, item = (
        Vocabulary.fit(counts.side, counts.by_field, min_count=min_count, identity=job.recipe.history)
        for counts in (survey.request, survey.item)
    )
    crosses = _crosses(job, request, item)
    buckets = min(_MOST_BUCKETS, 4 * survey.lists * len(crosses))
    scalers = Scaler.fit(survey.request_numbers), Scaler.fit(survey.numbers)
    return Encoder(*scalers, request, item, crosses, buckets, job.schema.history * job.recipe.history, job.forest)


def encoded(encoder: Encoder, examples: Examples) -> Examples:
    examples = informative(examples)
    return replace(examples, rows=encoder(examples.rows))


def batches(job: Job, encoder: Encoder, size: int) -> Iterator[Examples]:
    """Without end, epoch after epoch."""
    random = np.random.default_rng(0)

    def shuffled(pool: Examples) -> Iterator[Examples]:
        order = random.permutation(len(pool.labels))
        return (subset(pool, lists) for lists in np.array_split(order, -(-len(order) // size)))

    while True:
        held: list[Examples] = []
        for count, shard in enumerate(random.permutation(len(job.train)), 1):
            examples = informative(read(job.train_paths[shard]))
            held += [encoded(encoder, examples)] if len(examples.labels) else []
            if held and (count == len(job.train) or sum(len(part.labels) for part in held) >= _POOL):
                everything, pool, held = len(held) == len(job.train), together(held), []
                yield from shuffled(pool)
                while everything:
                    yield from shuffled(pool)
                del pool


def _crosses(job: Job, request: Vocabulary, item: Vocabulary) -> Ints:
    fields = request.fields + item.fields
    starts = np.cumsum([0, *(field.slots for field in fields)])
    names = [field.name for field in fields]
    # A name that both sides have stands for each of them.
    named = (
        tuple(sorted(cross))
        for wanted in job.settings.crosses
        for cross in product(*([place for place, name in enumerate(names) if name == one] for one in wanted))
    )
    chosen = sorted({*named, *(combinations(range(len(fields)), 2) if job.recipe.all_pairs else ())})
    chosen = [cross for cross in chosen if cross[-1] >= len(request.fields)]  # The rest can't change a list's order.
    if sum(np.prod([fields[field].slots for field in cross], dtype=float) for cross in chosen) > limits.CROSSED_VALUES:
        raise InputError(
            f"{job.name} would cross over {limits.CROSSED_VALUES:,} values per row; use fewer fields or crosses"
        )
    slots = (one for cross in chosen for one in product(*(range(starts[field], starts[field + 1]) for field in cross)))
    return np.array([(*cross, cross[-1])[:3] for cross in slots], np.int32).reshape(-1, 3)
