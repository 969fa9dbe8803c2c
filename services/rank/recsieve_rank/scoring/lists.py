"""Take rows apart and put them together."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from recsieve_shared.rows import Rows, Schema

_PIECE = 512  # candidates scored at a time, so that the work stays in the CPU's cache


def select(rows: Rows, lists: slice | np.ndarray) -> Rows:
    return Rows(*(array[lists] for array in vars(rows).values()))


def join(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def merged(rows: Rows) -> Rows:
    """Lists that say nothing of their request, such as a table's rows, are as good as one long list."""
    if len(rows.numbers) <= 1 or rows.request_numbers.size or rows.request_codes.size or rows.history.size:
        return rows
    numbers, codes = as_matrix(rows.numbers)[None], as_matrix(rows.codes)[None]
    return Rows(rows.request_numbers[:1], rows.request_codes[:1], rows.history[:1], numbers, codes)


def pieces(rows: Rows) -> Iterator[Rows]:
    """Every candidate in order, in short single lists."""
    rows = merged(rows)
    if len(rows.numbers) == 1 and 0 < rows.numbers.shape[1] <= _PIECE:
        yield rows
        return
    for place in range(len(rows.numbers)):
        one = slice(place, place + 1)
        request = rows.request_numbers[one], rows.request_codes[one], rows.history[one]
        for start in range(0, rows.numbers.shape[1], _PIECE):
            yield Rows(*request, rows.numbers[one, start : start + _PIECE], rows.codes[one, start : start + _PIECE])


def blank(schema: Schema) -> Rows:
    """One candidate of which nothing is known."""
    return Rows(
        np.zeros((1, len(schema.request.numbers)), np.float32),
        np.zeros((1, schema.request.slots), np.int32),
        np.zeros((1, schema.history, schema.item.slots), np.int32),
        np.zeros((1, 1, len(schema.item.numbers)), np.float32),
        np.zeros((1, 1, schema.item.slots), np.int32),
    )


def as_matrix(array: np.ndarray) -> np.ndarray:
    """All but the last axis as one, contiguous, so that each kernel is compiled for a single type."""
    return np.ascontiguousarray(array).reshape(math.prod(array.shape[:-1]), array.shape[-1])
