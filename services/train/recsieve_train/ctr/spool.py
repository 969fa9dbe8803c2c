"""A table's cells on disk, from which any shuffled slice can be read."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from recsieve_shared.arrays import Flags, Longs
from recsieve_shared.table import Cells, Input


class Spool:
    """Each chunk is kept as two runs of shuffled rows, one per label.

    A slice takes the same stretch of every run. So it is a random sample of the whole table, with the table's share of
    each label, even if the file was sorted.
    """

    def __init__(self, file: BinaryIO, inputs: Sequence[Input]) -> None:
        text_slots = sum(each.slots for each in inputs if each.is_text)
        numbers = sum(not each.is_text for each in inputs)
        self.rows_by_label = [0, 0]
        self._file = file
        self._row = np.dtype([("keys", np.int64, (text_slots,)), ("numbers", np.float64, (numbers,))])
        self._runs: list[tuple[int, int, bool]] = []  # first row, rows, label
        self._random = np.random.default_rng(0)

    def __len__(self) -> int:
        return sum(self.rows_by_label)

    def add(self, cells: Cells, labels: Flags) -> None:
        for label in (False, True):
            chosen = self._random.permutation(np.flatnonzero(labels == label))
            run = np.empty(len(chosen), self._row)
            run["keys"], run["numbers"] = cells.keys[chosen], cells.numbers[chosen]
            self._file.write(run.tobytes())
            self._runs.append((len(self), len(run), label))
            self.rows_by_label[label] += len(run)

    def slices(self, start: float, stop: float, rows: int) -> Iterator[tuple[Cells, Flags]]:
        """The table from one share of it to another, in shuffled pieces of about `rows` rows."""
        count = math.ceil((stop - start) * len(self) / rows)
        for low, high in pairwise(np.linspace(start, stop, count + 1)):
            pieces = [self._read(first, length, low, high) for first, length, _ in self._runs]
            labels = np.repeat(
                [label for *_, label in self._runs], [len(piece) // self._row.itemsize for piece in pieces]
            )
            together = np.frombuffer(b"".join(pieces), self._row)
            order = self._random.permutation(len(together))
            yield Cells(together["keys"][order], together["numbers"][order]), labels[order]

    def keys_from(self, start: float) -> Iterator[Longs]:
        """Of the same rows as `slices(start, 1)`, but read in the disk's order."""
        for first, length, _ in self._runs:
            yield np.frombuffer(self._read(first, length, start, 1), self._row)["keys"].copy()

    def _read(self, first: int, length: int, start: float, stop: float) -> bytes:
        skipped = math.ceil(start * length)
        self._file.seek((first + skipped) * self._row.itemsize)
        return self._file.read((math.ceil(stop * length) - skipped) * self._row.itemsize)
