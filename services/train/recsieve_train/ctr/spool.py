"""A table's cells on disk, from which any shuffled slice can be read."""

import math
from typing import BinaryIO

import numpy as np

from recsieve_shared.arrays import Flags
from recsieve_shared.table import Cells


class Spool:
    """Each chunk is kept as two runs of shuffled rows, one per label.

    A slice takes the same stretch of every run. So it is a random sample of the whole table, with the table's share of
    each label, even if the file was sorted.
    """

    def __init__(self, file: BinaryIO, text_slots: int, numbers: int) -> None:
        self.rows_by_label = [0, 0]
        self._file = file
        self._row = np.dtype([("keys", np.int64, (text_slots,)), ("numbers", np.float64, (numbers,))])
        self._runs: list[tuple[int, int, bool]] = []  # first row, rows, label
        self._random = np.random.default_rng(0)

    def __len__(self) -> int:
        return sum(self.rows_by_label)

    def add(self, cells: Cells, labels: Flags, held_out: float) -> Cells:
        """Returns the rows that no slice below `held_out` will have."""
        rest = []
        for label in (False, True):
            chosen = self._random.permutation(np.flatnonzero(labels == label))
            run = np.empty(len(chosen), self._row)
            run["keys"], run["numbers"] = cells.keys[chosen], cells.numbers[chosen]
            self._file.write(run.tobytes())
            self._runs.append((len(self), len(run), label))
            self.rows_by_label[label] += len(run)
            rest.append(chosen[math.ceil(held_out * len(run)) :])
        kept = np.concatenate(rest)
        return Cells(cells.keys[kept], cells.numbers[kept])

    def slice(self, start: float, stop: float) -> tuple[Cells, Flags]:
        """The rows from one share of the table to another, in random order."""
        pieces, labels = [], []
        for first, rows, label in self._runs:
            skipped, count = math.ceil(start * rows), math.ceil(stop * rows) - math.ceil(start * rows)
            self._file.seek((first + skipped) * self._row.itemsize)
            pieces.append(self._file.read(count * self._row.itemsize))
            labels.append(np.full(count, label))
        together = np.frombuffer(b"".join(pieces), self._row)
        order = self._random.permutation(len(together))
        return Cells(together["keys"][order], together["numbers"][order]), np.concatenate(labels)[order]
