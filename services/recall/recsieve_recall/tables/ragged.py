"""Rows of different lengths: the shape of histories, neighbours, friends and tags."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from recsieve_shared.arrays import Flags, Floats, Ints, Longs, grown
from recsieve_shared.kernel import kernel, long_kernel, prefetch, unchecked_kernel

_PREFETCHED_ENTRIES = 32  # of a row; the processor finds the rest by itself
_ENTRIES_PER_LINE = 5  # of the cache, at three weights each


@dataclass(eq=False)
class Ragged:
    """Row r is `values[spans[r, 0] : spans[r, 1]]`, with weights beside each value. A row out of range is empty."""

    spans: Longs  # [rows, 2]
    values: Ints  # [entries]
    weights: Floats  # [entries, kinds]
    _used: int = field(init=False)

    def __post_init__(self) -> None:
        self._used = len(self.values)
        if self.spans.shape[1:] != (2,) or self.values.ndim != 1 or self.weights.shape[:-1] != self.values.shape:
            raise ValueError("the spans, values and weights don't match")
        if len(self.spans) and (self.spans.min() < 0 or self.spans.max() > self._used or self.lengths.min() < 0):
            raise ValueError("a row lies outside the values")
        if self._used and self.values.min() < 0:
            raise ValueError("a value is negative")

    @classmethod
    def of_lengths(cls, lengths: ArrayLike, values: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """From values that lie row after row."""
        values, ends = np.ascontiguousarray(values, np.int32), np.cumsum(lengths, dtype=np.int64)
        weights = np.empty((len(values), 0)) if weights is None else weights
        spans = np.column_stack([ends - np.asarray(lengths, np.int64), ends])
        return cls(spans, values, np.ascontiguousarray(weights, np.float32))

    @classmethod
    def grouped(cls, rows: np.ndarray, count: int, values: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From (row, value) pairs in any order. Each row keeps the order of its pairs."""
        order = np.sort(rows.astype(np.int64) << 32 | np.arange(len(rows))) & 0xFFFFFFFF  # a quicker stable argsort
        lengths = np.bincount(rows, minlength=count)
        return cls.of_lengths(lengths, values[order], None if weights is None else weights[order])

    @classmethod
    def of_pairs(cls, pairs: np.ndarray, count: int) -> Self:
        """Sorted, distinct rows from numbers that hold a row above a value, as `Events.pairs` do."""
        pairs = np.sort(pairs)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return cls.of_lengths(np.bincount(pairs >> 32, minlength=count), pairs & 0xFFFFFFFF)

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, row: int) -> Ints:
        return self.values[self.span(row)]

    def span(self, row: int) -> slice:
        return slice(*self.spans[row].tolist()) if 0 <= row < len(self.spans) else slice(0)

    @property
    def lengths(self) -> Longs:
        return self.spans[:, 1] - self.spans[:, 0]

    def lengths_of(self, rows: Ints) -> Longs:
        spans = self.spans.take(rows, axis=0, mode="clip")
        return (spans[:, 1] - spans[:, 0]) * (rows < len(self.spans))

    def holds(self, rows: Ints, values: Ints) -> Flags:
        """Whether each of the rows holds the value beside it."""
        return _holds(self.spans, self.values, rows, values)

    def entries(self) -> tuple[Ints, Longs]:
        """Row after row: each entry's row, and its place in `values`."""
        lengths = self.lengths
        rows = np.repeat(np.arange(len(self), dtype=np.int32), lengths)
        return rows, np.arange(len(rows)) + (self.spans[:, 1] - np.cumsum(lengths))[rows]

    def head(self, most: int) -> Self:
        """A copy with the first `most` entries of each row."""
        return type(self)(*self._packed(np.minimum(self.lengths, most), spare=0))

    def put(self, row: int, values: ArrayLike, weights: ArrayLike = 0) -> None:
        """Replace a row. The room that replaced rows leave behind is taken back whenever the arrays are full."""
        values = np.asarray(values, np.int32)
        self.spans = grown(self.spans, row + 1)
        self.spans[row] = 0
        if self._used + len(values) > len(self.values):
            self._repack(len(values))
        start, self._used = self._used, self._used + len(values)
        self.values[start : self._used] = values
        self.weights[start : self._used] = weights
        self.spans[row] = start, self._used

    def put_first(self, row: int, value: int, weight: float, most: int) -> None:
        """`push` for one row of a table with one kind of weight."""
        self.push(np.array([row], np.int32), np.array([value], np.int32), np.array([[weight]], np.float32), most)

    def push(self, rows: Ints, values: Ints, weights: Floats, most: int) -> None:
        """Move or add each value to the front of its row, and keep the row's first `most`. Rows may repeat."""
        self.spans = grown(self.spans, int(rows.max(initial=-1)) + 1)
        if self._used + len(rows) * most > len(self.values):
            self._repack(len(rows) * most)
        self._used = _push(self.spans, self.values, self.weights, self._used, rows, values, weights, most)

    def remove(self, row: int, value: int) -> None:
        span = self.span(row)
        others = self.values[span] != value
        if not others.all():
            self.put(row, self.values[span][others], self.weights[span][others])

    def _repack(self, room: int) -> None:
        lengths = self.lengths
        self._used = int(lengths.sum())
        self.spans, self.values, self.weights = self._packed(lengths, spare=self._used // 2 + 2 * room)

    def _packed(self, lengths: Longs, spare: int) -> tuple[Longs, Ints, Floats]:
        """So much of each row, with no gaps between rows. Spare entries take no memory until they are used."""
        size = int(lengths.sum()) + spare
        spans, values = np.empty_like(self.spans), np.zeros(size, np.int32)
        weights = np.zeros((size, self.weights.shape[1]), np.float32)
        _pack(self.spans, self.values, self.weights, lengths, spans, values, weights)
        return spans, values, weights


@long_kernel
def _pack(
    spans: Longs, values: Ints, weights: Floats, lengths: Longs, new_spans: Longs, new_values: Ints, new_weights: Floats
) -> None:
    kinds, used = weights.shape[1], 0
    numbers, new_numbers = weights.reshape(-1), new_weights.reshape(-1)
    for row, length in enumerate(lengths):
        start = spans[row, 0]
        for step in range(length):
            new_values[np.uint64(used + step)] = values[np.uint64(start + step)]
        for step in range(length * kinds):
            new_numbers[np.uint64(used * kinds + step)] = numbers[np.uint64(start * kinds + step)]
        new_spans[row, 0], new_spans[row, 1] = used, used + length
        used += length


@unchecked_kernel
def prefetch_rows(spans: Longs, values: Ints, weights: Floats, rows: Ints) -> None:
    """For a kernel that is about to read these rows of a table."""
    for row in rows:
        if 0 <= row < len(spans):
            start, end = spans[row, 0], min(spans[row, 1], spans[row, 0] + _PREFETCHED_ENTRIES)
            prefetch(values, start)
            prefetch(values, end - 1)
            for entry in range(start, end, _ENTRIES_PER_LINE):
                prefetch(weights, entry)
            prefetch(weights, end - 1)


@kernel
def _holds(spans: Longs, values: Ints, rows: Ints, sought: Ints) -> Flags:
    found = np.zeros(len(rows), np.bool_)
    for place, row in enumerate(rows):
        if row < len(spans):
            for value in values[spans[row, 0] : spans[row, 1]]:
                found[place] |= value == sought[place]
    return found


@kernel
def _push(
    spans: Longs, values: Ints, weights: Floats, used: int, rows: Ints, firsts: Ints, first_weights: Floats, most: int
) -> int:
    """Each changed row is written anew after the others. Returns how many entries are used then."""
    for place, row in enumerate(rows):
        start = used
        values[used] = firsts[place]
        for kind in range(weights.shape[1]):
            weights[used, kind] = first_weights[place, kind]
        used += 1
        for entry in range(spans[row, 0], spans[row, 1]):
            if used - start < most and values[entry] != firsts[place]:
                values[used] = values[entry]
                for kind in range(weights.shape[1]):
                    weights[used, kind] = weights[entry, kind]
                used += 1
        spans[row, 0], spans[row, 1] = start, used
    return used
