"""Embedding tables. They are gathered outside the network, so workers share one mapped copy."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.lists import as_matrix
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import unchecked_kernel
from recsieve_shared.rows import EMPTY, Rows

Array = TypeVar("Array")


class Inputs(NamedTuple, Generic[Array]):
    """What a network is given, as arrays or as tensors. W is the width of a table."""

    request_numbers: Array  # [L, numbers]
    request_vectors: Array  # [L, fields, W]
    history: Array  # [L, H, fields, W]
    present: Array  # [L, H], 1 where the history has an item
    numbers: Array  # [L, C, numbers]
    vectors: Array  # [L, C, fields, W]
    wide: Array  # [L, C], the sum of the linear weights of the candidate's values and crosses


@dataclass(frozen=True)
class Tables:
    request: Floats  # [rows, W]
    item: Floats  # [rows, W]
    wide: Floats  # [item rows + buckets, 1]

    def __post_init__(self) -> None:
        if not self.request.ndim == self.item.ndim == 2 or self.wide.shape[1:] != (1,):
            raise ValueError("an embedding table has the wrong shape")

    def gather(self, encoder: Encoder, encoded: Rows, wide_rows: Ints) -> Inputs[Floats]:
        return Inputs(
            encoded.request_numbers,
            _pooled(self.request, encoded.request_codes, encoder.request.bounds),
            _pooled(self.item, encoded.history, encoder.item.bounds),
            _present(encoded.history),
            encoded.numbers,
            _pooled(self.item, encoded.codes, encoder.item.bounds),
            _sum(self.wide, as_matrix(wide_rows)).reshape(wide_rows.shape[:2]),
        )


def _present(history: Ints) -> Floats:
    return (
        (history != EMPTY).any(axis=2).astype(np.float32) if history.size else np.zeros(history.shape[:2], np.float32)
    )


def _pooled(table: Floats, rows: Ints, bounds: Ints) -> Floats:
    shape = *rows.shape[:-1], len(bounds) - 1, table.shape[1]
    return _pool(table, as_matrix(rows), bounds).reshape(shape) if rows.size else np.empty(shape, np.float32)


@unchecked_kernel
def _pool(table: Floats, rows: Ints, bounds: Ints) -> Floats:
    """The mean of each field's filled slots."""
    pooled = np.zeros((len(rows), len(bounds) - 1, table.shape[1]), np.float32)
    for field in range(len(bounds) - 1):
        start, stop = np.uint32(bounds[field]), np.uint32(bounds[field + 1])
        for place in range(len(rows)):
            filled = 0
            for slot in range(start, stop):
                row = rows[place, slot]
                if row >= len(table):
                    raise ValueError("an embedding table is shorter than its row map")
                if row >= 0:
                    filled += 1
                    for column in range(table.shape[1]):
                        pooled[place, field, column] += table[np.uint32(row), column]
            if filled > 1:
                for column in range(table.shape[1]):
                    pooled[place, field, column] /= np.float32(filled)
    return pooled


@unchecked_kernel
def _sum(table: Floats, rows: Ints) -> Floats:
    sums = np.zeros(len(rows), np.float32)
    for place in range(len(rows)):
        total = np.float32(0)
        for slot in range(rows.shape[1]):
            row = rows[place, slot]
            if row >= len(table):
                raise ValueError("the linear weights are fewer than their row map")
            if row >= 0:
                total += table[np.uint32(row), 0]
        sums[place] = total
    return sums
