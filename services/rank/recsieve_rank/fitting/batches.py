"""Stream the training shards through an encoder, in shuffled batches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.shards import informative, read, subset, together
from recsieve_rank.scoring.encoder import Encoder
from recsieve_shared.rows import Examples

_POOL = 500_000  # lists that are held, and shuffled together, at a time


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
            if len(examples.labels):
                held.append(encoded(encoder, examples))
            if held and (count == len(job.train) or sum(len(part.labels) for part in held) >= _POOL):
                holds_everything = len(held) == len(job.train)
                pool = together(held)
                yield from shuffled(pool)
                while holds_everything:  # so no epoch needs the disk again
                    yield from shuffled(pool)
                del pool  # before the next is read
