"""Items near the user's vector, which is folded in from the current history."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsieve_recall.catalogue import Catalogue
from recsieve_recall.history import History
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed, joined
from recsieve_recall.space import SPACE_COLUMNS, Space
from recsieve_recall.strongest import summed
from recsieve_recall.tally import NOTHING
from recsieve_shared.arrays import Floats

_MOST_DIMENSIONS = 256
_MOST_NUMBERS = 64_000_000  # a large catalogue gets fewer dimensions
_OWN_DIMENSIONS = 64
_POWER_STEPS = 3
_FOUND = 80
_SAMPLED_USERS = 200


@dataclass(eq=False)
class Embedding(Route):
    """Two spaces: one learned from who took what, and one of the items' own `embedding` column."""

    columns = (*SPACE_COLUMNS, *(f"own_{name}" for name in SPACE_COLUMNS))
    follows_items = True

    learned: Space | None
    own: Space | None
    projection: Floats  # [an own vector's numbers, own dimensions]

    @classmethod
    def fit(cls, past: Past) -> Self:
        learned = _spectral(past) if past.popularity.max(initial=0) > 1 and past.taken.lengths.max() > 1 else None
        if past.vectors is None or not past.vectors.any():
            if learned is None:
                raise Unfed("needs users who share items, or an items table with an embedding column")
            return cls(learned, None, np.empty((0, 0), np.float32))
        projection = np.linalg.eigh(past.vectors.T @ past.vectors)[1][:, ::-1][:, :_OWN_DIMENSIONS].copy()
        ones = np.ones(past.items)
        return cls(learned, Space.of(_unit(past.vectors @ projection), ones, ones, _some_histories(past)), projection)

    def retrieve(self, query: Query) -> Offer:
        return joined(_near(self.learned, query.history), _near(self.own, query.history))

    def put_item(self, item: int, values: Mapping[str, Any], catalogue: Catalogue) -> None:
        if self.own and "embedding" in values:
            fits = len(values["embedding"] or ()) == len(self.projection)
            vector = np.array(values["embedding"], np.float32) if fits else np.zeros(len(self.projection), np.float32)
            self.own.put(item, _unit(vector @ self.projection))


def _near(space: Space | None, history: History) -> Offer:
    if space is None or not len(history.seeds):
        return Offer.empty(len(SPACE_COLUMNS))
    user = space.fold(history)
    return Offer(*space.search(user, _FOUND + len(history.seeds)), lambda items: space.evidence(user, items))


def _some_histories(past: Past) -> list[History]:
    users = np.random.default_rng(0).permutation(np.flatnonzero(past.taken.lengths))[:_SAMPLED_USERS]
    return [past.people.history_of(user, None, NOTHING, past.clock) for user in users]


def _spectral(past: Past) -> Space:
    """The leading singular vectors of the degree-normalised user-item matrix, by subspace iteration."""
    known, root = np.flatnonzero(past.popularity), np.sqrt(past.popularity + 2).astype(np.float32)
    items, places = past.takers.entries()
    users = past.takers.values[places]
    weights = past.taken.lengths[users].astype(np.float32) ** -0.5 / root[items]
    by_item = summed(items, users, weights, (past.items, len(past.taken)))[known]
    by_user = by_item.T.tocsr()

    smaller_side = min(len(known), int(np.count_nonzero(past.taken.lengths)))
    dimensions = min(max(smaller_side // 16, 8), smaller_side, _MOST_DIMENSIONS, max(_MOST_NUMBERS // len(known), 32))
    basis = by_item @ np.random.default_rng(0).standard_normal((len(past.taken), dimensions), np.float32)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(by_item @ (by_user @ basis))
    vectors = np.zeros((past.items, basis.shape[1]), np.float32)
    vectors[known] = basis
    return Space.of(vectors, 1 / root, root, _some_histories(past))


def _orthonormal(vectors: Floats) -> Floats:
    """The same span, strongest direction first. Through the Gram matrix, which is several times quicker than QR."""
    strengths, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    real = np.flatnonzero(strengths > strengths[-1] * 1e-6)[::-1]
    return vectors @ (rotation[:, real] / np.sqrt(strengths[real])).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-20))
