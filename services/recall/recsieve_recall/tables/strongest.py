"""Cut a sparse matrix down to a table of each row's strongest entries."""

from typing import TYPE_CHECKING

import numpy as np

from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Floats, Longs
from recsieve_shared.kernel import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def summed(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    """The matrix whose cells are the sums of their weights."""
    from scipy.sparse import csr_array  # only fitting needs it

    return csr_array((weights, (rows, columns)), shape=shape)


def strongest(starts: np.ndarray, scores: np.ndarray, most: int) -> tuple[Longs, Longs]:
    """How many entries each row keeps, and their places, strongest first. Row r is `starts[r] : starts[r + 1]`."""
    return _strongest(starts.astype(np.int64), scores.astype(np.float32), most)


@kernel
def _strongest(starts: Longs, scores: Floats, most: int) -> tuple[Longs, Longs]:
    lengths, places, used = np.zeros(len(starts) - 1, np.int64), np.empty(len(scores), np.int64), 0
    for row in range(len(lengths)):
        if starts[row] < starts[row + 1]:
            for place in top(scores[starts[row] : starts[row + 1]], most):
                places[used] = starts[row] + place
                used += 1
                lengths[row] += 1
    return lengths, places[:used]
