"""The body that recall sends to rank: the shapes of the rows' five arrays, then their bytes.

The answer is the scores alone, as float32. Everything is little-endian.
"""

import math
import struct

import numpy as np

from recsieve_shared.arrays import Floats
from recsieve_shared.errors import InputError
from recsieve_shared.rows import EMPTY, Rows, Schema

_MAGIC = b"RSW1"
_HEADER = struct.Struct("<4sIII")  # lists, candidates, places in the history; the schema gives the other sizes


def pack_rows(rows: Rows) -> bytes:
    arrays = (rows.request_numbers, rows.request_codes, rows.history, rows.numbers, rows.codes)
    header = _HEADER.pack(_MAGIC, *rows.numbers.shape[:2], rows.history.shape[1])
    return b"".join([header, *(array.tobytes() for array in arrays)])


def unpack_rows(body: bytes, schema: Schema) -> Rows:
    """Rankers' kernels trust their input, so all of it is checked here."""
    if len(body) < _HEADER.size or not body.startswith(_MAGIC):
        raise InputError("body: not rows from this release's recall service")
    _, lists, candidates, places = _HEADER.unpack_from(body)
    layout = [
        (np.float32, (lists, len(schema.request.numbers))),
        (np.int32, (lists, schema.request.slots)),
        (np.int32, (lists, places, schema.item.slots)),
        (np.float32, (lists, candidates, len(schema.item.numbers))),
        (np.int32, (lists, candidates, schema.item.slots)),
    ]
    size = _HEADER.size + 4 * sum(math.prod(shape) for _, shape in layout)
    if len(body) != size or not lists * candidates or places not in (0, schema.history):
        raise InputError("body: the rows don't have the shape that this ranker reads")

    # Kernels are compiled for writable arrays, and bytes would give read-only ones.
    buffer, offset = bytearray(body), _HEADER.size
    arrays: list[np.ndarray] = []
    for dtype, shape in layout:
        array = np.frombuffer(buffer, dtype, math.prod(shape), offset).reshape(shape)
        if not (np.isfinite(array) if dtype is np.float32 else array >= EMPTY).all():
            raise InputError("body: the rows hold a number that isn't finite, or a negative code")
        arrays.append(array)
        offset += array.nbytes
    return Rows(*arrays)


def pack_scores(scores: Floats) -> bytes:
    return scores.astype(np.float32, copy=False).tobytes()


def unpack_scores(body: bytes, rows: Rows) -> Floats:
    return np.frombuffer(bytearray(body), np.float32).reshape(rows.numbers.shape[:2])
