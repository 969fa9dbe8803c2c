"""A table's values as plain arrays: a number stays one, and a text becomes a 64-bit key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from recsieve_shared.arrays import Bytes, Doubles, Longs
from recsieve_shared.kernel import kernel

MOST_TAGS = 32
NO_TAG = 0  # the key of an unused slot in a tag list
HASH_BITS = 51  # a key is its input's place, counted from 1, above this many bits of its text's hash

Kind = Literal["text", "tags", "number", "time", "hour", "weekday"]


@dataclass(frozen=True)
class Input:
    """One way to read a column, which makes one field. A column of times has three."""

    name: str
    column: str
    kind: Kind
    slots: int = 1

    def __post_init__(self) -> None:
        if not (2 <= self.slots <= MOST_TAGS if self.kind == "tags" else self.slots == 1):
            raise ValueError(f"{self.kind} can't have {self.slots} slots")

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "tags")


@dataclass(frozen=True)
class Cells:
    keys: Longs  # [rows, slots of the text inputs]
    numbers: Doubles  # [rows, other inputs], NaN where missing

    @classmethod
    def of(cls, inputs: Sequence[Input], utf8: bytes, lengths: Longs, numbers: Doubles) -> "Cells":
        """`utf8` has the texts end to end, input after input, and `lengths` [text inputs, rows] their sizes.

        Tags are joined by |, a missing text is empty, and `numbers` [other inputs, rows] has times in seconds.
        """
        slots = np.array([each.slots for each in inputs if each.is_text], np.int64)
        keys = np.full((lengths.shape[1], slots.sum()), NO_TAG, np.int64)
        _hash_texts(np.frombuffer(utf8, np.uint8), lengths, slots, keys)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        for place, each in enumerate(each for each in inputs if not each.is_text):
            if each.kind == "hour":
                numbers[place] = np.floor(numbers[place] / 3600) % 24
            elif each.kind == "weekday":
                numbers[place] = (np.floor(numbers[place] / 86_400) + 3) % 7  # 1970 began on a Thursday
        return cls(keys, numbers.T)


_SPACE, _BAR, _POINT, _ZERO, _NINE = b" |.09"


@kernel
def _hash_texts(utf8: Bytes, lengths: Longs, slots: Longs, keys: Longs) -> None:
    start = first_slot = 0
    for place in range(len(slots)):
        for row in range(lengths.shape[1]):
            end = start + lengths[place, row]
            slot = 0
            while slot < slots[place] and (start < end or slot == 0):
                stop = start if slots[place] > 1 else end
                while stop < end and utf8[stop] != _BAR:
                    stop += 1
                keys[row, first_slot + slot] = (place + 1) << HASH_BITS | _hash(utf8, start, stop)
                start, slot = stop + 1, slot + 1
            start = end
        first_slot += slots[place]


@kernel
def _hash(utf8: Bytes, start: int, end: int) -> int:
    """FNV-1a, mixed once more. Spaces around a text don't count, and 7.0 is 7, as it is in a typed file."""
    while start < end and utf8[start] <= _SPACE:
        start += 1
    while start < end and utf8[end - 1] <= _SPACE:
        end -= 1
    if end - start > 2 and utf8[end - 1] == _ZERO and utf8[end - 2] == _POINT and _ZERO <= utf8[end - 3] <= _NINE:
        end -= 2
    state = np.uint64(0xCBF29CE484222325)
    for place in range(start, end):
        state = (state ^ np.uint64(utf8[place])) * np.uint64(0x100000001B3)
    state = (state ^ state >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(state >> np.uint64(64 - HASH_BITS))  # type: ignore[return-value]
