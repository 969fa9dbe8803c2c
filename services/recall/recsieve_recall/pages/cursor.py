"""A cursor lists the checksums of the ids shown so far. It needs no store, and outlives clicks and swaps."""

import base64
import struct
import zlib

import numpy as np

from recsieve_shared import limits
from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.errors import InputError
from recsieve_shared.vocabulary import Vocabulary

_PREFIX = "c1"
_NUMBER = 0x7FFFFFFF  # the part of an index entry below its checksum
_START = np.empty(0, np.int64)


class Checksums:
    """Finds a model's items by their ids' checksums. Of two ids with one checksum, a later page shows neither."""

    def __init__(self, ids: Vocabulary) -> None:
        self._ids = ids
        self._added: dict[int, list[int]] = {}  # the vocabulary's own index has only the ids from training
        self._indexed = len(ids.index)

    def items(self, checksums: Longs) -> Ints:
        for item in range(self._indexed, len(self._ids)):
            self._added.setdefault(_checksum(self._ids[item]), []).append(item)
        self._indexed = len(self._ids)
        index = self._ids.index
        starts, ends = index.searchsorted(checksums << 31), index.searchsorted(checksums << 31 | _NUMBER)
        places = [place for span in zip(starts.tolist(), ends.tolist(), strict=True) for place in range(*span)]
        added = [item for checksum in checksums.tolist() for item in self._added.get(checksum, ())]
        return np.concatenate([index[places] & _NUMBER, added]).astype(np.int32)


def read_cursor(cursor: str | None) -> Longs:
    if not cursor:
        return _START
    try:
        packed = base64.b64decode(cursor[len(_PREFIX) :] + "=" * ((len(_PREFIX) - len(cursor)) % 4), b"-_", True)
        shown = np.frombuffer(packed, "<u4").astype(np.int64)
        if cursor.startswith(_PREFIX) and 1 < len(shown) <= limits.DEPTH and shown[-1] == _seal(shown[:-1]):
            return shown[:-1]
    except ValueError:
        pass
    raise InputError("cursor: isn't one that this service gave out; pass `next_cursor` of the page before, whole")


def write_cursor(earlier: Longs, item_ids: list[str]) -> str | None:
    """None once the depth limit is reached."""
    shown = [*earlier.tolist(), *map(_checksum, item_ids)]
    if len(shown) >= limits.DEPTH:
        return None
    packed = struct.pack(f"<{len(shown) + 1}I", *shown, _seal(shown))
    return _PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def _checksum(item_id: str) -> int:
    return zlib.crc32(item_id.encode())


def _seal(shown: Longs | list[int]) -> int:
    """A cursor that was cut short would repeat items in silence."""
    return (int(sum(shown)) + len(shown)) % 2**32
