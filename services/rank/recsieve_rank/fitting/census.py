"""Count what the training shards hold, in one pass."""

from dataclasses import dataclass, replace

import numpy as np

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.shards import Counts, informative, read
from recsieve_rank.scoring.encoder import with_leaves
from recsieve_rank.scoring.forest import LEAVES
from recsieve_rank.scoring.lists import pieces, select
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Field, Rows

_SCALER_ROWS = 50_000


@dataclass(frozen=True)
class Census:
    lists: int
    table: bool  # each list is one row of a labelled table
    hit_rate: float
    request: Counts
    item: Counts
    request_numbers: Floats  # a sample
    numbers: Floats  # a sample
    example: Rows  # one short list

    @classmethod
    def of(cls, job: Job) -> "Census":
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
