"""Join narrow matrices. numpy copies each of their short rows with a call of its own."""

from collections.abc import Sequence

import numpy as np

from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import unchecked_kernel


def side_by_side(blocks: Sequence[Floats], wanted: Ints | None = None) -> Floats:
    """`np.hstack(blocks)[:, wanted]`, where `wanted` is in rising order."""
    if wanted is None:
        wanted = np.arange(sum(block.shape[1] for block in blocks), dtype=np.int32)
    matrix, first, filled = np.empty((len(blocks[0]), len(wanted)), np.float32), 0, 0
    for block in blocks:
        filled = _paste(np.ascontiguousarray(block, np.float32), first, wanted, filled, matrix)
        first += block.shape[1]
    if filled < len(wanted):
        raise ValueError("a wanted column doesn't exist")
    return matrix


@unchecked_kernel
def _paste(block: Floats, first: int, wanted: Ints, filled: int, matrix: Floats) -> int:
    """The block's columns are numbered from `first`. Returns how many of the matrix's are filled then."""
    if len(block) != len(matrix):
        raise ValueError("the blocks differ in length")
    end = filled
    while end < len(wanted) and first <= wanted[end] < first + block.shape[1]:
        end += 1
    for row in range(len(block)):
        for column in range(np.uint32(filled), np.uint32(end)):
            matrix[row, column] = block[row, np.uint32(wanted[column] - first)]
    return end
