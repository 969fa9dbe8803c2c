"""Items are similar if similar users took them, and users are similar if they took similar items."""

from typing import Self

import numpy as np

from recsieve_recall.past import Past
from recsieve_recall.routes.route import Unfed
from recsieve_recall.routes.similarity import BySimilarity
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.strongest import strongest, summed

DECAY = 0.8
STEPS = 4

_ROUNDS_AT_ONCE = 8
_WINDOW = 6  # of many walks that meet, each is credited with this many on either side
_MOST_SIMILAR = 50


class SimRank(BySimilarity):
    @classmethod
    def fit(cls, past: Past) -> Self:
        if past.taken.lengths.max(initial=0) < 2:
            raise Unfed("needs a user with two items")
        similar = similarities(past)
        similar.weights *= past.popularity[similar.values, None] ** 0.5  # SimRank alone favours the rarest items
        return cls(similar)


def similarities(past: Past, rounds: int = 24) -> Ragged:
    """SimRank is the mean of DECAY ** t, where t is the step at which walks from two items first meet.

    In a round every node sends all its walks the same way (Fogaras and Rácz, 2005), so sorting the walks by
    their paths puts those that meet side by side, and no pair of items is looked at that doesn't.
    """
    shape = past.items, past.items
    items = np.flatnonzero(past.popularity).astype(np.int32)
    credit = np.append(DECAY ** np.arange(1, STEPS + 1), 0).astype(np.float32) / rounds
    total = summed(items[:0], items[:0], credit[:0], shape)
    for first in range(0, rounds, _ROUNDS_AT_ONCE):
        meetings = []
        for seed in range(first, min(first + _ROUNDS_AT_ONCE, rounds)):
            paths = [np.random.default_rng(seed).permutation(items)]
            for step in range(STEPS):
                table = past.taken if step % 2 else past.takers
                lots = np.random.default_rng([seed, step + 1]).random(len(table))
                ways = table.spans[:, 0] + (lots * table.lengths).astype(np.int64)
                paths.append(table.values[ways[paths[-1]]])
            order = np.lexsort(paths[1:])
            walkers, *path = (nodes[order] for nodes in paths)
            for gap in range(1, _WINDOW + 1):
                steps_apart = np.array([nodes[gap:] != nodes[:-gap] for nodes in path]).sum(axis=0)
                met = steps_apart < STEPS
                meetings.append((walkers[gap:][met], walkers[:-gap][met], credit[steps_apart[met]]))
        ones, others, credits = map(np.concatenate, zip(*meetings, strict=True))
        total += summed(ones, others, credits, shape)
    total = (total + total.T).tocsr()
    lengths, kept = strongest(total.indptr, total.data, _MOST_SIMILAR)
    return Ragged.of_lengths(lengths, total.indices[kept], total.data[kept, None])
