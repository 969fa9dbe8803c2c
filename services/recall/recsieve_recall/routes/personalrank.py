"""A random walk from the user's items, through other users to their items, that keeps starting again."""

from typing import Self

import numpy as np

from recsieve_recall.learned.neighbours import WALK
from recsieve_recall.past import Past
from recsieve_recall.routes.route import Unfed
from recsieve_recall.routes.similarity import BySimilarity
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Floats, Ints, Longs
from recsieve_shared.kernel import kernel

RESTART = 0.25  # the chance, at each item, that the walk ends there

_MOST_VISITED = 80


class PersonalRank(BySimilarity):
    """A walk from several items is the sum of the walks from each, so those are worked out when fitting."""

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not len(past.neighbours.values):
            raise Unfed("needs a user with two items")
        visits = walk_ends(past)
        visits.weights *= past.popularity[visits.values, None] ** -0.4
        return cls(visits)


def walk_ends(past: Past, tolerance: float = 0.006) -> Ragged:
    """For each item, the chance that a walk from it ends at each other item, by local push.

    Chances below `tolerance` aren't pushed on, which bounds the work per item. Steps to items that the table of
    neighbours left out are shared among those that it kept.
    """
    near, takers = past.neighbours, past.takers
    items, sources = np.arange(past.items), np.arange(past.items).repeat(near.lengths)
    returns = np.bincount(items.repeat(takers.lengths), 1 / past.taken.lengths[takers.values], past.items)
    stays = returns / np.maximum(past.popularity, 1)
    steps = near.weights[:, WALK] / np.bincount(sources, near.weights[:, WALK], past.items)[sources]
    ends = RESTART / (1 - (1 - RESTART) * stays)  # however often the walk first returns to the same item
    arrays = near.spans, near.values, steps.astype(np.float32), ends.astype(np.float32)
    return Ragged.of_lengths(*_push(*arrays, tolerance))


@kernel
def _push(spans: Longs, neighbours: Ints, steps: Floats, ends: Floats, tolerance: float) -> tuple[Longs, Ints, Floats]:
    count = len(spans)
    lengths, used = np.zeros(count, np.int64), 0
    visited, chances = np.empty(count * _MOST_VISITED, np.int32), np.empty((count * _MOST_VISITED, 1), np.float32)
    arrived, pushed = np.zeros(count, np.float32), np.zeros(count, np.float32)
    met, ended = np.empty(count + 1, np.int32), np.empty(count, np.float32)
    for start in range(count):
        met[0], arrived[start], found, moving = start, 1, 1, True
        while moving:
            moving = False
            for item in met[:found]:
                waiting = arrived[item] - pushed[item]
                if waiting > tolerance:
                    pushed[item], moving, onward = arrived[item], True, waiting * (np.float32(1) - ends[item])
                    for entry in range(spans[item, 0], spans[item, 1]):
                        met[found] = other = neighbours[entry]
                        found += arrived[other] == 0
                        arrived[other] += onward * steps[entry]
        for place, item in enumerate(met[:found]):
            ended[place] = arrived[item] * ends[item] * (item != start)
            arrived[item] = pushed[item] = 0
        for place in top(ended[:found], min(found, _MOST_VISITED)):
            visited[used], chances[used, 0] = met[place], ended[place]
            used += 1
            lengths[start] += 1
    return lengths, visited[:used], chances[:used]
