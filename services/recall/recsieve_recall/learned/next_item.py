"""Two vectors per item, trained so that those of a history point at that of the item taken next.

Counts know only the pairs that happened. These generalise to pairs that are like them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.history import History
from recsieve_recall.learned.vectors import VECTOR_COLUMNS, Vectors
from recsieve_recall.past import Past
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import unchecked_kernel

NEXT_ITEM_COLUMNS = VECTOR_COLUMNS[:6]  # no coarse view, since these dimensions aren't sorted by strength

_DIMENSIONS = 48
_EPOCHS, _MOST_STEPS = 10, 4_000_000
_STEPS_AT_ONCE = 100_000
_CONTEXT, _RIVALS = 4, 11
_RATE, _DECAY = 0.35, 0.1


@dataclass(frozen=True)
class NextItemVectors:
    before: Vectors
    after: Vectors

    @classmethod
    def fit(cls, past: Past) -> Self | None:
        """By sampled softmax, with rivals drawn by popularity, so that what is learned is beyond popularity.

        None where the steps allowed couldn't pass over the events twice.
        """
        random, taken = np.random.default_rng(0), past.taken
        if len(taken.values) > _MOST_STEPS // 2:
            return None
        before, after = np.zeros((2, past.items, _DIMENSIONS), np.float32)
        for vectors in (before, after):
            vectors[past.popularity > 0] = random.normal(0, 0.03, (np.count_nonzero(past.popularity), _DIMENSIONS))

        users, places = taken.entries()
        places = places[taken.lengths[users] > 1]
        steps = min(_EPOCHS * len(places), _MOST_STEPS)
        for done in range(0, steps, _STEPS_AT_ONCE):
            targets = random.choice(places, min(_STEPS_AT_ONCE, steps - done))
            first, end = taken.spans[users[targets]].T[:, :, None]
            anywhere = first + (random.random((len(targets), _CONTEXT)) * (end - first - 1)).astype(np.int64)
            context = anywhere + (anywhere >= targets[:, None])
            if past.ordered:  # a history is newest first
                earlier = np.minimum(targets[:, None] + 1 + random.exponential(1.5, context.shape).astype(int), end - 1)
                context[:, 1:] = np.where(earlier > targets[:, None], earlier, context)[:, 1:]
            choices = np.column_stack([targets, random.integers(len(taken.values), size=(len(targets), _RIVALS))])
            rates = (_RATE * (1.02 - np.arange(done, done + len(targets)) / steps)).astype(np.float32)
            _descend(before, after, taken.values[context], taken.values[choices], rates)
        return cls(Vectors.of(before), Vectors.of(after))

    def evidence(self, history: History, items: Ints) -> Floats:
        return self.after.evidence(self.before.fold(history), items)[:, : len(NEXT_ITEM_COLUMNS)]


@unchecked_kernel
def _descend(before: Floats, after: Floats, contexts: Ints, choices: Ints, rates: Floats) -> None:
    """A step for each row. The first of its choices is the item that was taken."""
    user, push = np.empty(_DIMENSIONS, np.float32), np.empty(_DIMENSIONS, np.float32)
    odds = np.empty(_RIVALS + 1, np.float32)
    for step, rate in enumerate(rates):
        user[:] = push[:] = total = np.float32(0)
        for item in contexts[step]:
            vector = before[item]
            for axis in range(_DIMENSIONS):
                user[axis] += vector[axis] / np.float32(_CONTEXT)
        for place, item in enumerate(choices[step]):
            product, vector = np.float32(0), after[item]
            for axis in range(_DIMENSIONS):
                product += user[axis] * vector[axis]
            odds[place] = np.exp(min(max(product, np.float32(-30)), np.float32(30)))
            total += odds[place]
        for place, item in enumerate(choices[step]):
            error, vector = rate * (odds[place] / total - np.float32(place == 0)), after[item]
            kept = np.float32(1 - rate * _DECAY * (place == 0))
            for axis in range(_DIMENSIONS):
                push[axis] += error * vector[axis]
                vector[axis] = kept * vector[axis] - error * user[axis]
        kept = np.float32(1 - rate * _DECAY / _CONTEXT)
        for item in contexts[step]:
            vector = before[item]
            for axis in range(_DIMENSIONS):
                vector[axis] = kept * vector[axis] - np.float32(0.5) * push[axis]
