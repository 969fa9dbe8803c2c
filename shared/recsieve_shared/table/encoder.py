"""The one way from a table's cells to codes, for training, for `ctr predict` and for POST /v1/predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsieve_shared import limits
from recsieve_shared.arrays import Doubles, Floats, Ints, Longs
from recsieve_shared.errors import InputError
from recsieve_shared.kernel import kernel
from recsieve_shared.rows import EMPTY, UNKNOWN, Field, Rows, Schema, Side
from recsieve_shared.table.cells import HASH_BITS, NO_TAG, Cells, Input
from recsieve_shared.table.json_rows import Row, json_cells

_DIRECTORY_BITS = 20


@dataclass(eq=False)
class TableEncoder:
    inputs: list[Input]  # those of text first
    unused: list[str]  # the table's other columns, such as the label
    keys: Longs  # sorted: the texts that were frequent enough to have a code of their own
    codes: Ints  # [keys], from 1 in each input, the most frequent first
    edges: list[Doubles]  # for each input that isn't text, where its bins meet

    def __post_init__(self) -> None:
        texts = sum(each.is_text for each in self.inputs)
        if not all(each.is_text for each in self.inputs[:texts]) or len(self.edges) != len(self.inputs) - texts:
            raise ValueError("the inputs don't match the bins")
        if (texts + 1) << HASH_BITS >= 2**63:
            raise ValueError("there are too many inputs")
        if any(values.ndim != 1 or (np.diff(values) <= 0).any() for values in (self.keys, *self.edges)):
            raise ValueError("the keys or the bins are out of order")
        starts = self.keys.searchsorted(np.arange(1, texts + 2) << HASH_BITS)
        known = np.diff(starts)
        if not self.codes.shape == self.keys.shape == (known.sum(),):
            raise ValueError("the keys don't match the inputs")
        if ((self.codes < 1) | (self.codes > np.repeat(known, known))).any():
            raise ValueError("a code is out of range")
        sizes = [*(known + 1).tolist(), *(len(edges) + 2 for edges in self.edges)]
        fields = [
            Field(each.name, size, each.slots, ordered=not each.is_text)
            for each, size in zip(self.inputs, sizes, strict=True)
        ]
        self.schema = Schema(Side(), Side(fields=tuple(fields)))
        # Hashes are spread evenly, so a key's leading bits lead to the one or two known keys that it could be.
        self._shift = HASH_BITS - min(int(known.max(initial=0)).bit_length(), _DIRECTORY_BITS - texts.bit_length())
        entries = (texts + 1) << (HASH_BITS - self._shift)
        self._directory = self.keys.searchsorted(np.arange(entries + 1) << self._shift)
        self._edges = np.concatenate([np.empty(0), *self.edges])
        self._edge_starts = np.cumsum([0, *map(len, self.edges)])

    def encode_rows(self, rows: Sequence[Row]) -> Rows:
        """JSON objects, each as a list of one candidate. Raises InputError, naming the row and the column."""
        # An absent column costs as much as any other, so the size of the body says little.
        if len(rows) > (most := limits.SCORED_VALUES // max(self.schema.item.slots, 1)):
            raise InputError(f"rows: this model reads so many columns that it takes at most {most:,} rows at a time")
        return self.encode(json_cells(self.inputs, self.unused, rows))

    def encode(self, cells: Cells) -> Rows:
        count, text_slots = cells.keys.shape
        codes = np.empty((count, text_slots + len(self.edges)), np.int32)
        _code_texts(np.ascontiguousarray(cells.keys), self.keys, self._directory, self._shift, self.codes, codes)
        _code_numbers(np.ascontiguousarray(cells.numbers), self._edges, self._edge_starts, codes)
        return Rows(
            request_numbers=np.empty((count, 0), np.float32),
            request_codes=np.empty((count, 0), np.int32),
            history=np.empty((count, 0, codes.shape[1]), np.int32),
            numbers=np.empty((count, 1, 0), np.float32),
            codes=codes[:, None, :],
        )


@dataclass(frozen=True)
class TableProbes:
    """A few rows as a request would send them, and the scores that each ranker must give them."""

    rows: list[dict[str, Any]]
    scores: dict[str, Floats]  # a ranker's name -> [rows]


@kernel
def _code_texts(keys: Longs, known: Longs, directory: Longs, shift: int, known_codes: Ints, codes: Ints) -> None:
    for row in range(len(keys)):
        for slot in range(keys.shape[1]):
            key = keys[row, slot]
            code = EMPTY if key == NO_TAG else UNKNOWN
            for place in range(directory[key >> shift], directory[(key >> shift) + 1]):
                if known[place] == key:
                    code = known_codes[place]
            codes[row, slot] = code


@kernel
def _code_numbers(numbers: Doubles, edges: Doubles, starts: Longs, codes: Ints) -> None:
    first_slot = codes.shape[1] - numbers.shape[1]
    for row in range(len(numbers)):
        for place in range(numbers.shape[1]):
            number, code = numbers[row, place], 1
            for edge in edges[starts[place] : starts[place + 1]]:
                code += edge <= number
            codes[row, first_slot + place] = UNKNOWN if np.isnan(number) else code
