"""Items as vectors of one byte a number: fold a history into their space, and score any item against it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from recsieve_recall.known.history import VIEWS, History
from recsieve_shared.arrays import Floats, Ints, SignedBytes, grown
from recsieve_shared.kernel import prefetch, unchecked_kernel

VECTOR_COLUMNS = tuple(f"{measure}_{view}" for measure in ("score", "cosine", "coarse") for view in VIEWS)

_COARSE_DIMENSIONS = 32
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
def _fold(seeds: Ints, views: Floats, directions: SignedBytes, scales: Floats) -> Floats:
    for seed in seeds:
        prefetch(directions, seed)
        prefetch(scales, seed)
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
    for item in items:
        prefetch(directions, item)
        prefetch(scales, item)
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
