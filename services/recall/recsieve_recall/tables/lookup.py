"""A hash table for kernels, which numbers distinct keys in the order that they arrive.

Its size follows a request's work and not the catalogue. A cell holds a key's number plus one, or 0.
"""

import numpy as np

from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.kernel import unchecked_kernel


@unchecked_kernel
def new_cells(keys: int) -> Ints:
    size = 16
    while size < 3 * keys:
        size *= 2
    return np.zeros(size, np.int32)


@unchecked_kernel
def cell_of(key: int, cells: Ints, keys: Ints) -> int:
    """The cell that holds the key, or the empty one where it belongs."""
    last = np.uint64(len(cells) - 1)
    cell = np.uint64(key) * np.uint64(0x9E3779B1) & last
    while cells[cell] and keys[np.uint64(cells[cell] - 1)] != key:
        cell = (cell + np.uint64(1)) & last
    return cell  # type: ignore[return-value]


@unchecked_kernel
def absent(keys: Ints, among: Ints) -> Longs:
    """The places of the keys that aren't among the others."""
    cells = new_cells(len(among))
    for place, key in enumerate(among):
        cells[cell_of(key, cells, among)] = place + 1
    places, found = np.empty(len(keys), np.int64), 0
    for place, key in enumerate(keys):
        places[found] = place
        found += cells[cell_of(key, cells, among)] == 0
    return places[:found]
