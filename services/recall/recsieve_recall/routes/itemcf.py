"""Neighbours of the user's items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.history import VIEWS
from recsieve_recall.learned.neighbours import MOST_NEIGHBOURS, SHARED, WALK
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.tally import Tally, tally_columns
from recsieve_shared.arrays import Floats, Ints, Longs
from recsieve_shared.kernel import prefetch, unchecked_kernel

_RIDGE = 30.0
_SWEEPS = 4


@dataclass(eq=False)
class ItemCF(Route):
    """Three measures of each pair: cosine, a random walk damped for popular items and heavy users, and a regression."""

    columns = tally_columns(VIEWS, ("cosine", "walk", "regression"), support=True)
    follows_items = True

    neighbours: Ragged

    @classmethod
    def fit(cls, past: Past) -> Self:
        table = past.neighbours
        if not len(table.values):
            raise Unfed("needs a user with two items")
        popularity = past.popularity.astype(np.float32)
        ours, theirs = popularity.repeat(table.lengths), popularity[table.values]
        cosine = table.weights[:, SHARED] / (np.sqrt(ours * theirs) + 2)
        walk = table.weights[:, WALK] * theirs**-0.4
        regression = _regress(table.spans, table.values, table.weights[:, SHARED].copy(), popularity)
        return cls(Ragged(table.spans, table.values, np.column_stack([cosine, walk, regression])))

    def retrieve(self, query: Query) -> Offer:
        history = query.history
        return Offer.of(Tally(self.neighbours, history.seeds, history.views, own=history.seeds, support=True))


@unchecked_kernel
def _regress(spans: Longs, neighbours: Ints, shared: Floats, popularity: Floats) -> Floats:
    """Explain each item by its neighbours alone, with weights that aren't negative: a sparse form of EASE.

    Neighbours that tell the same story share one weight, where cosine would count each in full.
    """
    weights = np.zeros(len(neighbours), np.float32)
    places = np.full(len(spans), MOST_NEIGHBOURS, np.uint8)  # an item that is no neighbour lands in a spare column
    gram = np.empty((MOST_NEIGHBOURS + 1, MOST_NEIGHBOURS + 1), np.float32)
    for item in range(len(spans)):
        start, end = spans[item, 0], spans[item, 1]
        near, found, unexplained = neighbours[start:end], weights[start:end], shared[start:end].copy()
        for place, other in enumerate(near):
            prefetch(neighbours, spans[other, 0])
            prefetch(shared, spans[other, 0])
            places[other] = place
            gram[place, : len(near)] = 0
        for place, other in enumerate(near):
            for entry in range(spans[other, 0], spans[other, 1]):
                gram[place, places[neighbours[entry]]] = gram[places[neighbours[entry]], place] = shared[entry]
            gram[place, place] = popularity[other] + _RIDGE
        for _ in range(_SWEEPS):
            for place in range(len(near)):
                change = max(unexplained[place] / gram[place, place], -found[place])
                found[place] += change
                for column in range(len(near) if change else 0):
                    unexplained[column] -= change * gram[place, column]
        for place, other in enumerate(near):
            places[other] = MOST_NEIGHBOURS
            found[place] *= (popularity[other] + _RIDGE) / (popularity[item] + _RIDGE)  # the weight the other way
    return weights
