"""Which items share users: the table behind `itemcf`, `context` and `personalrank`."""

import numpy as np

from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Floats, Ints, Longs
from recsieve_shared.kernel import kernel, prefetch

MOST_NEIGHBOURS = 100
SHARED, WALK = 0, 1  # the kinds of weight

_ENTRIES = 24_000_000  # about the most that the table holds: in large data, a rare item keeps fewer neighbours
_FEWEST_NEIGHBOURS = 10
_MOST_TAKERS = 5000  # of a more popular item, a sample stands for all


def co_occurrences(taken: Ragged, takers: Ragged) -> Ragged:
    """Each item's closest items, with the users that they share, and the chance that item → user → item ends there."""
    damping = np.maximum(takers.lengths, 1).astype(np.float32) ** np.float32(-0.4)
    room = np.clip(takers.lengths * _ENTRIES // len(takers.values), _FEWEST_NEIGHBOURS, MOST_NEIGHBOURS)
    return Ragged.of_lengths(*_co_occurrences(taken.spans, taken.values, takers.spans, takers.values, damping, room))


@kernel
def _co_occurrences(
    user_spans: Longs, taken: Ints, item_spans: Longs, takers: Ints, damping: Floats, room: Longs
) -> tuple[Longs, Ints, Floats]:
    count, entries = len(item_spans), 0
    for most in room:
        entries += most
    lengths, used = np.zeros(count, np.int64), 0
    neighbours = np.empty(entries, np.int32)
    weights = np.empty((entries, 2), np.float32)
    sums, met, closeness = np.zeros((count, 2), np.float32), np.empty(count + 1, np.int32), np.empty(count, np.float32)
    for item in range(count):
        users = takers[item_spans[item, 0] : item_spans[item, 1]]
        step, found = len(users) // _MOST_TAKERS + 1, 0
        for place in range(0, len(users), step):
            if place + 2 * step < len(users):
                prefetch(user_spans, users[place + 2 * step])
                prefetch(taken, user_spans[users[place + step], 0])
            others = taken[user_spans[users[place], 0] : user_spans[users[place], 1]]
            chance = np.float32(step / (len(users) * len(others)))
            for other in others:
                prefetch(sums, other)
            for other in others:
                met[found] = other
                found += sums[other, SHARED] == 0
                sums[other, SHARED] += np.float32(step)
                sums[other, WALK] += chance
        for place in range(found):
            other = met[place]
            closeness[place] = np.sqrt(sums[other, SHARED] * sums[other, WALK]) * damping[other] * (other != item)
        for place in top(closeness[:found], room[item]):
            neighbours[used] = other = met[place]
            weights[used, SHARED], weights[used, WALK] = sums[other, SHARED], sums[other, WALK]
            used += 1
            lengths[item] += 1
        for other in met[:found]:
            sums[other, SHARED] = sums[other, WALK] = 0
    return lengths, neighbours[:used], weights[:used]
