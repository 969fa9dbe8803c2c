"""Items as vectors: fold a history into the same space, search around it with FAISS, and score any item."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from recsieve_recall.history import VIEWS, History
from recsieve_shared.arrays import Floats, Ints, SignedBytes, grown
from recsieve_shared.kernel import unchecked_kernel

SPACE_COLUMNS = tuple(f"{measure}_{view}" for measure in ("score", "cosine", "coarse") for view in VIEWS)

_SEARCHED_DIMENSIONS = 64  # the leading ones, which carry the most
_COARSE_DIMENSIONS = 32
_EXACT_BELOW = 2000
_PROBES = 8
_NOT_SEARCHED = -1
_PULL, _GAIN, _COARSE, _UNIT = range(4)


@dataclass(eq=False)
class Space:
    """Only arrays are stored. The FAISS index is built from them, since a damaged one would end the process."""

    directions: SignedBytes  # [items, dimensions]
    scales: Floats  # [items, 4]; see `_quantised`
    centroids: Floats  # [cells, searched dimensions]
    cells: Ints  # [items]

    def __post_init__(self) -> None:
        items, dimensions = self.directions.shape
        shapes = self.scales.shape, self.cells.shape, self.centroids.shape[1:]
        if shapes != ((items, 4), (items,), (min(dimensions, _SEARCHED_DIMENSIONS),)) or not self.centroids.size:
            raise ValueError("the vectors, their scales and their cells don't match")
        if self.cells.max(initial=0) >= len(self.centroids):
            raise ValueError("a vector is in a cell that doesn't exist")

    @classmethod
    def of(cls, vectors: Floats, pull: np.ndarray, gain: np.ndarray, searched: np.ndarray) -> Self:
        """An item moves a user's vector by `pull` × its own, and scores `gain` × its product with the user's."""
        directions, scales = _quantised(vectors, pull, gain)
        items = np.flatnonzero(searched & vectors.any(axis=1))
        points = np.ascontiguousarray(vectors[items, :_SEARCHED_DIMENSIONS])
        faiss.normalize_L2(points)
        cells = np.full(len(vectors), _NOT_SEARCHED, np.int32)
        if len(items) < _EXACT_BELOW:
            cells[items], centroids = 0, np.ones((1, points.shape[1]), np.float32)
        else:
            count = int(len(items) ** 0.5)
            means = faiss.Kmeans(points.shape[1], count, niter=8, spherical=True, max_points_per_centroid=64, seed=0)
            means.train(points)
            cells[items], centroids = means.assign(points)[1], means.centroids
        return cls(directions, scales, centroids, cells)

    @cached_property
    def index(self) -> faiss.Index:
        count, dimensions = self.centroids.shape
        coarse = faiss.IndexFlatIP(dimensions)
        coarse.add(self.centroids)
        index = faiss.IndexIVFScalarQuantizer(
            coarse, dimensions, count, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT, False
        )
        index.is_trained, index.nprobe = True, _PROBES
        items = np.flatnonzero(self.cells >= 0)
        add_preassigned(index, self.points(items), self.cells[items].astype(np.int64), items)
        return index

    def points(self, items: np.ndarray) -> Floats:
        """The items as the index holds them."""
        return self.directions[items, :_SEARCHED_DIMENSIONS] * self.scales[items, _GAIN, None]

    def fold(self, history: History) -> Floats:
        """[VIEWS, dimensions]: the user, as each view of the history has it."""
        return _fold(history.seeds, history.views, self.directions, self.scales)

    def search(self, user: Floats, most: int) -> tuple[Ints, Floats]:
        """Items and their scores, of which the best is 1."""
        point = user[:1, :_SEARCHED_DIMENSIONS] + user[1:2, :_SEARCHED_DIMENSIONS]
        (scores,), (items,) = self.index.search(point, most)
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
