"""Items as vectors: fold a history into the same space, search around it, and score any item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from recsieve_recall.history import VIEWS, History
from recsieve_recall.nearest import Nearest
from recsieve_shared.arrays import Floats, Ints, SignedBytes, grown
from recsieve_shared.kernel import unchecked_kernel

SPACE_COLUMNS = tuple(f"{measure}_{view}" for measure in ("score", "cosine", "coarse") for view in VIEWS)

_SEARCHED_DIMENSIONS = 64  # the leading ones, which carry the most
_COARSE_DIMENSIONS = 32
_PULL, _GAIN, _COARSE, _UNIT = range(4)


@dataclass(eq=False)
class Space:
    directions: SignedBytes  # [items, dimensions]
    scales: Floats  # [items, 4]; see `_quantised`
    nearest: Nearest

    def __post_init__(self) -> None:
        items, dimensions = self.directions.shape
        if self.scales.shape != (items, 4) or self.nearest.centroids.shape[1] != min(dimensions, _SEARCHED_DIMENSIONS):
            raise ValueError("the vectors, their scales and their index don't match")

    @classmethod
    def of(cls, vectors: Floats, pull: np.ndarray, gain: np.ndarray, histories: Sequence[History]) -> Self:
        """An item moves a user's vector by `pull` × its own, and scores `gain` × its product with the user's.

        The index is made just thorough enough for these histories.
        """
        directions, scales = _quantised(vectors, pull, gain)
        items = np.flatnonzero(scales[:, _GAIN]).astype(np.int32)
        points = _points(directions, scales, items)
        users = (_fold(history.seeds, history.views, directions, scales) for history in histories)
        queries = np.array([query_point(user)[0] for user in users if user.any()], np.float32)
        return cls(directions, scales, Nearest.fit(items, points, queries))

    @cached_property
    def index(self) -> Any:
        return self.nearest.build(self.points(self.nearest.items))

    def points(self, items: np.ndarray) -> Floats:
        return _points(self.directions, self.scales, items)

    def fold(self, history: History) -> Floats:
        """[VIEWS, dimensions]: the user, as each view of the history has it."""
        return _fold(history.seeds, history.views, self.directions, self.scales)

    def search(self, user: Floats, most: int) -> tuple[Ints, Floats]:
        """Items and their scores, of which the best is 1."""
        (scores,), (items,) = self.index.search(query_point(user), most)
        found = np.count_nonzero(scores > 0)  # FAISS pads with -1 at the lowest float
        return items[:found].astype(np.int32), scores[:found] / scores[0]

    def evidence(self, user: Floats, items: Ints) -> Floats:
        return _evidence(user, items, self.directions, self.scales)

    def put(self, item: int, vector: Floats) -> None:
        index, one, items = self.index, np.ones(1), np.array([item])
        if item < len(self.scales) and self.scales[item, _GAIN]:
            index.remove_ids(items)
        self.directions, self.scales = grown(self.directions, item + 1), grown(self.scales, item + 1)
        self.directions[items], self.scales[items] = _quantised(vector[None], one, one)
        if vector.any():
            index.add_with_ids(self.points(items), items)


def query_point(user: Floats) -> Floats:
    """[1, searched dimensions]: the whole history and its recent part, alike."""
    return user[:1, :_SEARCHED_DIMENSIONS] + user[1:2, :_SEARCHED_DIMENSIONS]


def _points(directions: SignedBytes, scales: Floats, items: np.ndarray) -> Floats:
    return directions[items, :_SEARCHED_DIMENSIONS] * scales[items, _GAIN, None]


def _quantised(vectors: Floats, pull: np.ndarray, gain: np.ndarray) -> tuple[SignedBytes, Floats]:
    """A byte per number, and per item the factors for its pull, its gain, and the unit length of its two parts."""
    step = np.abs(vectors).max(axis=1) / 127
    directions = np.rint(vectors / np.maximum(step, 1e-30)[:, None])
    lengths = [np.linalg.norm(part, axis=1) + 1 for part in (directions[:, :_COARSE_DIMENSIONS], directions)]
    scales = np.column_stack([step * pull, step * gain, 1 / lengths[0], 1 / lengths[1]])
    return directions.astype(np.int8, order="C"), scales.astype(np.float32)


@unchecked_kernel
def _fold(seeds: Ints, views: Floats, directions: SignedBytes, scales: Floats) -> Floats:
    user = np.zeros((3, directions.shape[1]), np.float32)
    for place, seed in enumerate(seeds):
        for view in range(3 if 0 <= seed < len(directions) else 0):
            pull = views[place, view] * scales[seed, _PULL]
            for dimension in range(directions.shape[1] if pull else 0):
                user[view, dimension] += pull * np.float32(directions[seed, dimension])
    for view in range(3):
        scale = np.float32(_dot(user[view], user[view]) + 1e-30) ** np.float32(-0.5)
        for dimension in range(directions.shape[1]):
            user[view, dimension] *= scale
    return user


@unchecked_kernel
def _evidence(user: Floats, items: Ints, directions: SignedBytes, scales: Floats) -> Floats:
    evidence, coarse = np.zeros((len(items), 9), np.float32), min(_COARSE_DIMENSIONS, user.shape[1])
    for view in range(3):
        whole, part = user[view], user[view, :coarse]
        scale = np.float32(_dot(part, part) + 1e-30) ** np.float32(-0.5)
        for place, item in enumerate(items):
            if 0 <= item < len(directions):
                product = _dot(whole, directions[item])
                evidence[place, view] = product * scales[item, _GAIN]
                evidence[place, 3 + view] = product * scales[item, _UNIT]
                evidence[place, 6 + view] = _dot(part, directions[item]) * scales[item, _COARSE] * scale
    return evidence


@unchecked_kernel
def _dot(vector: Floats, other: np.ndarray) -> np.float32:
    product = np.float32(0)
    for dimension in range(len(vector)):
        product += vector[dimension] * np.float32(other[dimension])
    return product
