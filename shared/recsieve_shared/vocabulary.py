"""Text to numbers and back, in arrays that workers share."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recsieve_shared.arrays import Bytes, Ints, Longs

MISSING = -1


@dataclass(eq=False)
class Vocabulary:
    """Distinct texts, numbered from 0 in the order given. Those added after training stay in this process."""

    utf8: Bytes
    starts: Longs  # [texts + 1]
    index: Longs  # [texts], sorted: a text's CRC-32 above its number
    _added: dict[str, int] = field(default_factory=dict, init=False)
    _added_texts: list[str] = field(default_factory=list, init=False)
    _retired: set[int] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        numbers = self.index & 0x7FFFFFFF
        if self.starts.shape != (len(self.index) + 1,) or (numbers >= len(self.index)).any():
            raise ValueError("the index doesn't match the texts")
        if self.starts[0] != 0 or self.starts[-1] != len(self.utf8) or (np.diff(self.starts) < 0).any():
            raise ValueError("the texts' offsets are out of order")
        # A memoryview hands out Python ints several times faster than an array does.
        self._utf8, self._starts, self._index = self.utf8.data, self.starts.data, self.index.data
        # Where the entries begin for each value of a checksum's first bits. A search would miss the cache at each step.
        bits = (len(self.index) // 8).bit_length()
        self._shift, self._buckets = 32 - bits, self._bucket_starts(bits).data

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        starts = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64), out=starts[1:])
        index = np.fromiter(map(zlib.crc32, encoded), np.int64) << 31 | np.arange(len(encoded))
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), starts, np.sort(index))

    def __len__(self) -> int:
        return len(self.index) + len(self._added_texts)

    def __getitem__(self, number: int) -> str:
        if number >= len(self._index):
            return self._added_texts[number - len(self._index)]
        return str(self._utf8[self._starts[number] : self._starts[number + 1]], "utf-8", "surrogatepass")

    def number(self, text: str) -> int:
        """The text's number, or MISSING."""
        encoded = text.encode("utf-8", "surrogatepass")
        crc, index, starts = zlib.crc32(encoded), self._index, self._starts
        bucket = crc >> self._shift
        for entry in index[self._buckets[bucket] : self._buckets[bucket + 1]]:
            if entry >> 31 == crc:
                number = entry & 0x7FFFFFFF
                if self._utf8[starts[number] : starts[number + 1]] == encoded and number not in self._retired:
                    return number
        return self._added.get(text, MISSING)

    def numbers(self, texts: Iterable[str]) -> Ints:
        """A number or MISSING for each text."""
        return np.fromiter(map(self.number, texts), np.int32)

    def known(self, texts: Iterable[str]) -> Ints:
        """The numbers of the texts that have one."""
        return np.array([number for number in map(self.number, texts) if number != MISSING], np.int32)

    def add(self, text: str) -> int:
        """The text's number, which is new if the text is."""
        number = self.number(text)
        if number == MISSING:
            number = self._added[text] = len(self)
            self._added_texts.append(text)
        return number

    def retire(self, number: int) -> None:
        """Its text no longer leads to this number, and gets a new one if it is added again."""
        if number < len(self._index):
            self._retired.add(number)
        elif self._added.get(self[number]) == number:
            del self._added[self[number]]

    def _bucket_starts(self, bits: int) -> Ints:
        firsts = self.index.searchsorted(np.arange(1 << bits) << (63 - bits))
        return np.append(firsts, len(self.index)).astype(np.int32)
