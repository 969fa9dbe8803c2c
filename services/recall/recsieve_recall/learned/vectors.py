"""Items as vectors of one byte a number: fold a history into their space, and score any item against it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from recsieve_recall.known.history import VIEWS, History
from recsieve_shared.arrays import Floats, Ints, SignedBytes, grown
from recsieve_shared.kernel import prefetch, unchecked_kernel

VECTOR_COLUMNS = tuple(f"{measure}_{view}" for measure in ("score", "cosine", "coarse") for view in VIEWS)

_COARSE_DIMENSIONS = 32
_CACHE_LINE = 64  # bytes
_PULL, _GAIN, _COARSE, _UNIT = range(4)


@dataclass(eq=False)
class Vectors:
    directions: SignedBytes  # [items, dimensions]
    scales: Floats  # [items, 4]: the factors for an item's pull, its gain, and length 1 of its coarse part and of all

    def __post_init__(self) -> None:
        if self.directions.ndim != 2 or self.scales.shape != (len(self.directions), 4):
            raise ValueError("the vectors and their scales don't match")

    @classmethod
    def of(cls, vectors: Floats, pull: ArrayLike = 1, gain: ArrayLike = 1) -> Self:
        """An item moves a user's vector by `pull` × its own, and scores `gain` × its product with the user's."""
        step = np.abs(vectors).max(axis=1) / 127
        directions = np.rint(vectors / np.maximum(step, 1e-30)[:, None])
        lengths = [np.linalg.norm(part, axis=1) + 1 for part in (directions[:, :_COARSE_DIMENSIONS], directions)]
        scales = np.column_stack([step * np.asarray(pull), step * np.asarray(gain), 1 / lengths[0], 1 / lengths[1]])
        return cls(directions.astype(np.int8, order="C"), scales.astype(np.float32))

    def fold(self, history: History) -> Floats:
        """[VIEWS, dimensions]: the user, as each view of the history has it."""
        return _fold(history.seeds, history.views, self.directions, self.scales)

    def evidence(self, user: Floats, items: Ints) -> Floats:
        if user.shape != (len(VIEWS), self.directions.shape[1]):
            raise ValueError("the user is of another space")
        return _evidence(user, items, self.directions, self.scales)

    def placed(self) -> Ints:
        """The items that have a vector."""
        return np.flatnonzero(self.scales[:, _GAIN]).astype(np.int32)

    def leading(self, items: np.ndarray, dimensions: int) -> Floats:
        """The first numbers of the items' vectors, with their gain."""
        return self.directions[items, :dimensions] * self.scales[items, _GAIN, None]

    def put(self, item: int, vector: Floats) -> bool:
        """Returns whether the item had a vector before."""
        self.directions, self.scales = grown(self.directions, item + 1), grown(self.scales, item + 1)
        had, one = bool(self.scales[item, _GAIN]), self.of(vector[None])
        self.directions[item], self.scales[item] = one.directions[0], one.scales[0]
        return had


@unchecked_kernel
def _prefetch_vectors(directions: SignedBytes, scales: Floats, items: Ints) -> None:
    numbers, dimensions = directions.reshape(-1), directions.shape[1]
    for item in items:
        prefetch(scales, item)
        for first in range(0, dimensions, _CACHE_LINE):
            prefetch(numbers, item * dimensions + first)


@unchecked_kernel
def _fold(seeds: Ints, views: Floats, directions: SignedBytes, scales: Floats) -> Floats:
    _prefetch_vectors(directions, scales, seeds)
    user = np.zeros((3, directions.shape[1]), np.float32)
    for place, seed in enumerate(seeds):
        for view in range(3 if 0 <= seed < len(directions) else 0):
            pull = views[place, view] * scales[seed, _PULL]
            for dimension in range(directions.shape[1] if pull else 0):
                user[view, dimension] += pull * np.float32(directions[seed, dimension])
    for view in range(3):
        scale = _per_length(user[view])
        for dimension in range(directions.shape[1]):
            user[view, dimension] *= scale
    return user


@unchecked_kernel
def _evidence(user: Floats, items: Ints, directions: SignedBytes, scales: Floats) -> Floats:
    _prefetch_vectors(directions, scales, items)
    coarse, per_length = min(_COARSE_DIMENSIONS, user.shape[1]), np.empty(3, np.float32)
    for view in range(3):
        per_length[view] = _per_length(user[view, :coarse])

    evidence = np.zeros((len(items), 9), np.float32)
    for place, item in enumerate(items):
        if 0 <= item < len(directions):
            leading = _products(user, directions, item, 0, coarse)
            rest = _products(user, directions, item, coarse, user.shape[1])
            for view in range(3):
                evidence[place, view] = (leading[view] + rest[view]) * scales[item, _GAIN]
                evidence[place, 3 + view] = (leading[view] + rest[view]) * scales[item, _UNIT]
                evidence[place, 6 + view] = leading[view] * scales[item, _COARSE] * per_length[view]
    return evidence


@unchecked_kernel
def _products(user: Floats, directions: SignedBytes, item: int, start: int, stop: int) -> tuple[Any, Any, Any]:
    """Of each view with the item, over some dimensions. In one pass, since turning bytes into floats costs most."""
    whole = recent = latest = np.float32(0)
    for dimension in range(np.uint32(start), np.uint32(stop)):
        value = np.float32(directions[np.uint32(item), dimension])
        whole += user[0, dimension] * value
        recent += user[1, dimension] * value
        latest += user[2, dimension] * value
    return whole, recent, latest


@unchecked_kernel
def _per_length(vector: Floats) -> np.float32:
    square = np.float32(1e-30)
    for value in vector:
        square += value * value
    return square ** np.float32(-0.5)
