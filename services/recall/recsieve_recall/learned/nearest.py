"""Search for the highest inner products with FAISS, as cheaply as measured recall allows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from recsieve_shared.arrays import Floats, Ints

_EXACT_BELOW = 3000  # items
_MOST_PROBED = 0.4  # of the cells; past that, one pass over all the items is quicker
_DEPTH = 100  # of the lists on which recall is measured
_KEPT_BY_LENGTH, _WANTED_RECALL = 0.995, 0.97


@dataclass(eq=False)
class Nearest:
    """An inverted file. Only its layout is stored, since a damaged FAISS index would end the process."""

    items: Ints  # those that are searched
    cells: Ints  # [items]
    centroids: Floats  # [cells, dimensions]
    probes: int

    def __post_init__(self) -> None:
        if self.items.ndim != 1 or self.items.shape != self.cells.shape or self.centroids.ndim != 2 or self.probes < 1:
            raise ValueError("the items and their cells don't match")
        if not self.centroids.size or ((self.cells < 0) | (self.cells >= len(self.centroids))).any():
            raise ValueError("an item is in a cell that doesn't exist")

    @classmethod
    def fit(cls, items: Ints, points: Floats, queries: Floats) -> Self:
        """Leaves out the vectors too short to be among any query's best, and probes no more cells than it must."""
        if len(items) < _EXACT_BELOW or not len(queries):
            return cls._flat(items, points)
        best = exact_search(points, queries, _DEPTH)
        lengths = np.linalg.norm(points, axis=1)
        kept = lengths >= np.quantile(lengths[best], 1 - _KEPT_BY_LENGTH) * 0.999
        wanted, items, points = items[best], items[kept], points[kept]
        if len(items) < _EXACT_BELOW:
            return cls._flat(items, points)

        directions, count = points / lengths[kept, None], int(2 * len(items) ** 0.5)
        means: Any = faiss.Kmeans(
            points.shape[1],
            count,
            niter=8,
            spherical=True,
            seed=0,
            min_points_per_centroid=1,
            max_points_per_centroid=48,
        )
        means.train(directions)
        nearest = cls(items, means.assign(directions)[1].astype(np.int32), means.centroids, 2)
        index = nearest.build(points)
        while index.nprobe < count and recall_of(index.search(queries, _DEPTH)[1], wanted) < _WANTED_RECALL:
            index.nprobe += index.nprobe // 4 + 1
        if index.nprobe > _MOST_PROBED * count:
            return cls._flat(items, points)
        return replace(nearest, probes=index.nprobe)

    @classmethod
    def _flat(cls, items: Ints, points: Floats) -> Self:
        """The longest vectors come first, so that few later ones displace them from a search's best."""
        items = items[np.argsort(-np.linalg.norm(points, axis=1), kind="stable")]
        return cls(items, np.zeros(len(items), np.int32), np.ones((1, points.shape[1]), np.float32), 1)

    def build(self, points: Floats) -> Any:
        """The FAISS index of these items' points."""
        count, dimensions = self.centroids.shape
        coarse = faiss.IndexFlatIP(dimensions)
        coarse.add(self.centroids)
        half = faiss.ScalarQuantizer.QT_fp16
        index = faiss.IndexIVFScalarQuantizer(coarse, dimensions, count, half, faiss.METRIC_INNER_PRODUCT, False)
        index.is_trained, index.nprobe = True, min(self.probes, count)
        cells, items = self.cells.astype(np.int64), self.items.astype(np.int64)  # FAISS keeps no reference to these
        add_preassigned(index, points, cells, items)
        return index


def exact_search(points: Floats, queries: Floats, most: int) -> np.ndarray:
    """[queries, most]: the places of each query's best points."""
    return faiss.knn(queries, points, most, faiss.METRIC_INNER_PRODUCT)[1]


def recall_of(found: np.ndarray, wanted: np.ndarray) -> float:
    return float((found[:, :, None] == wanted[:, None]).any(axis=1).mean())
