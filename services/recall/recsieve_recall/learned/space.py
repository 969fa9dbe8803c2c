"""Items' vectors, with an index to search around a user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import faiss
import numpy as np

from recsieve_recall.known.history import History
from recsieve_recall.learned.nearest import Nearest
from recsieve_recall.learned.vectors import Vectors
from recsieve_shared.arrays import Floats, Ints

SEARCHED_DIMENSIONS = 64  # the leading ones, which carry the most


@dataclass(eq=False)
class Space:
    vectors: Vectors
    nearest: Nearest

    def __post_init__(self) -> None:
        if self.nearest.centroids.shape[1] != min(self.vectors.directions.shape[1], SEARCHED_DIMENSIONS):
            raise ValueError("the vectors and their index don't match")
        if ((self.nearest.items < 0) | (self.nearest.items >= len(self.vectors.scales))).any():
            raise ValueError("the index holds an item that has no vector")

    @classmethod
    def of(cls, vectors: Vectors, histories: Sequence[History]) -> Self:
        """The index is made just thorough enough for these histories."""
        items = vectors.placed()
        queries = np.array([query_point(user)[0] for user in map(vectors.fold, histories) if user.any()], np.float32)
        return cls(vectors, Nearest.fit(items, vectors.leading(items, SEARCHED_DIMENSIONS), queries))

    @cached_property
    def index(self) -> Any:
        return self.nearest.build(self.vectors.leading(self.nearest.items, SEARCHED_DIMENSIONS))

    def search(self, user: Floats, most: int) -> tuple[Ints, Floats]:
        """Items and their scores, of which the best is 1."""
        (scores,), (items,) = self.index.search(query_point(user), most)
        found = np.count_nonzero(scores > 0)  # FAISS pads with -1 at the lowest float
        return items[:found].astype(np.int32), scores[:found] / scores[0]

    def put(self, item: int, vector: Floats) -> None:
        index, items = self.index, np.array([item])
        if self.vectors.put(item, vector):
            # Built once. Without it, removing scans every item.
            index.set_direct_map_type(faiss.DirectMap.Hashtable)  # type: ignore[attr-defined]
            index.remove_ids(items)
        if vector.any():
            index.add_with_ids(self.vectors.leading(items, SEARCHED_DIMENSIONS), items)


def query_point(user: Floats) -> Floats:
    """[1, searched dimensions]: the whole history and its recent part, alike."""
    return user[:1, :SEARCHED_DIMENSIONS] + user[1:2, :SEARCHED_DIMENSIONS]
