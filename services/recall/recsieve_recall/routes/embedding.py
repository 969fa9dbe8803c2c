"""Items near the user's vector, which is folded in from the current history."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.history import History
from recsieve_recall.learned.next_item import NEXT_ITEM_COLUMNS, NextItemVectors
from recsieve_recall.learned.space import SEARCHED_DIMENSIONS, Space
from recsieve_recall.learned.spectral import spectral_vectors
from recsieve_recall.learned.vectors import VECTOR_COLUMNS, Vectors
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import ItemChange, Offer, Route, Unfed, combined
from recsieve_recall.tables.tally import NOTHING
from recsieve_shared.arrays import Floats

_FOUND = 80
_SAMPLED_USERS = 200


@dataclass(eq=False)
class Embedding(Route):
    """Searches two spaces: one learned from events and tags, and one of the items' own `embedding` column.

    The next-item vectors only add evidence.
    """

    columns = (
        *VECTOR_COLUMNS,
        *(f"own_{name}" for name in VECTOR_COLUMNS),
        *(f"next_{name}" for name in NEXT_ITEM_COLUMNS),
    )
    follows_items = True

    learned: Space | None
    next_item: NextItemVectors | None
    own: Space | None
    projection: Floats  # [an own vector's numbers, own dimensions]

    @classmethod
    def fit(cls, past: Past) -> Self:
        shared = past.popularity.max(initial=0) > 1 and past.taken.lengths.max() > 1
        learned = _space(spectral_vectors(past), past) if shared else None
        next_item = NextItemVectors.fit(past) if shared else None
        if past.vectors is None or not past.vectors.any():
            if learned is None:
                raise Unfed("needs users who share items, or an items table with an embedding column")
            return cls(learned, next_item, None, np.empty((0, 0), np.float32))
        projection = np.linalg.eigh(past.vectors.T @ past.vectors)[1][:, ::-1][:, :SEARCHED_DIMENSIONS].copy()
        return cls(learned, next_item, _space(Vectors.of(_unit(past.vectors @ projection)), past), projection)

    def retrieve(self, query: Query) -> Offer:
        history, next_item = query.history, self.next_item
        expected = Offer.empty(len(NEXT_ITEM_COLUMNS))
        if next_item and len(history.seeds):
            expected = Offer.only_evidence(lambda items: next_item.evidence(history, items))
        return combined(combined(_near(self.learned, history), _near(self.own, history)), expected)

    def put_item(self, change: ItemChange) -> None:
        """A vector of another length was put under another model, and means nothing here."""
        if self.own and "embedding" in change.values:
            vector = np.array(change.values["embedding"] or [0] * len(self.projection), np.float32)
            if len(vector) == len(self.projection):
                self.own.put(change.item, _unit(vector @ self.projection))


def _near(space: Space | None, history: History) -> Offer:
    if space is None or not len(history.seeds):
        return Offer.empty(len(VECTOR_COLUMNS))
    user = space.vectors.fold(history)
    return Offer(*space.search(user, _FOUND + len(history.seeds)), lambda items: space.vectors.evidence(user, items))


def _space(vectors: Vectors, past: Past) -> Space:
    users = np.random.default_rng(0).permutation(np.flatnonzero(past.taken.lengths))[:_SAMPLED_USERS]
    return Space.of(vectors, [past.people.history_of(user, None, NOTHING, past.clock) for user in users])


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-20))
