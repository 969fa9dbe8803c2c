"""Trees as leaf bitmasks (QuickScorer), with each condition tested on all candidates at once.

A tree's leaves are numbered from the left. A row that goes right at a node can't reach the leaves on that node's left,
so it clears their bits. When every node has been tested, the lowest bit still set is the row's leaf.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from recsieve_rank.scoring.columns import Columns
from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.kernel import unchecked_kernel
from recsieve_shared.rows import Rows

LEAVES = 31  # the most that a tree may have: one bit each of an int32, whose last bit always stays set


@dataclass(frozen=True)
class Forest:
    columns: Columns
    starts: Ints  # [trees + 1], each tree's first node
    splits: Ints  # [nodes], the column tested, counting the request's and then the candidate's
    thresholds: Floats  # [nodes], a larger number goes right
    sets: Ints  # [nodes + 1], where a categorical node's part of `goes_right` starts; other nodes have none
    goes_right: Flags  # by category; a node's last flag also stands for all later categories
    cleared: Ints  # [nodes], the bits of the leaves on the left
    values: Floats  # [trees, LEAVES + 1]
    kind: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        nodes = self.splits.size
        if not (
            self.splits.shape == self.thresholds.shape == self.cleared.shape == (nodes,)
            and self.sets.shape == (nodes + 1,)
            and self.values.shape == (self.starts.size - 1, LEAVES + 1)
            and _divides(self.starts, nodes)
            and _divides(self.sets, self.goes_right.size)
            and self.goes_right.ndim == 1
            and min(self.splits.min(initial=0), self.cleared.min(initial=0)) >= 0
        ):
            raise ValueError("the trees' arrays don't fit together")

    def logits(self, rows: Rows) -> Floats:
        """[C], for one list."""
        return _add_up(self._leaves(rows), self.values)

    def leaves(self, rows: Rows) -> Ints:
        """[C, trees], for one list."""
        return self._leaves(rows).T

    def _leaves(self, rows: Rows) -> Ints:
        request, items = self.columns(rows)
        nodes = self.splits, self.thresholds, self.sets, self.goes_right, self.cleared
        return _find_leaves(request[:, 0], items, self.starts, *nodes)


def _divides(starts: Ints, total: int) -> bool:
    return starts.ndim == 1 and starts[0] == 0 and starts[-1] == total and bool((starts[:-1] <= starts[1:]).all())


@unchecked_kernel
def _find_leaves(
    request: Floats,
    items: Floats,
    starts: Ints,
    splits: Ints,
    thresholds: Floats,
    sets: Ints,
    goes_right: Flags,
    cleared: Ints,
) -> Ints:
    count = items.shape[1]
    leaves = np.empty((len(starts) - 1, count), np.int32)
    lost = np.empty(count, np.int32)
    for tree in range(len(leaves)):
        lost_by_all = 0
        for place in range(count):
            lost[place] = 0
        for node in range(starts[tree], starts[tree + 1]):
            column, threshold, bits = splits[node] - len(request), thresholds[node], cleared[node]
            first, last = sets[node], sets[node + 1] - sets[node] - 1
            if column >= len(items):
                raise ValueError("a tree splits on a column that the rows don't have")
            if column < 0:
                value = request[splits[node]]
                if value > threshold if last < 0 else goes_right[first + min(max(np.int32(value), 0), last)]:
                    lost_by_all |= bits
            elif last < 0:
                for place in range(count):
                    lost[place] |= bits if items[np.uint32(column), place] > threshold else np.int32(0)
            else:
                for place in range(count):
                    category = min(np.uint32(np.int32(items[np.uint32(column), place])), np.uint32(last))
                    lost[place] |= bits * goes_right[np.uint32(first) + category]
        for place in range(count):
            leaves[tree, place] = trailing_zeros(np.int32(~(lost[place] | lost_by_all)))
    return leaves


@unchecked_kernel
def _add_up(leaves: Ints, values: Floats) -> Floats:
    logits = np.zeros(leaves.shape[1], np.float32)
    for tree in range(len(leaves)):
        for place in range(len(logits)):
            logits[place] += values[tree, np.uint32(leaves[tree, place])]
    return logits
