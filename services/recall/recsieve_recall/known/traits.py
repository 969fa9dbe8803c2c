"""Attributes as the codes that routes and rankers read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.attributes import Attributes, Numbers, Words
from recsieve_shared.arrays import Doubles, Flags, Ints, Longs
from recsieve_shared.kernel import kernel, prefetch
from recsieve_shared.rows import EMPTY, UNKNOWN, Field

_MOST_TRAITS = 12
_SLOTS = 8
_BANDS = 6


@dataclass(frozen=True)
class Traits:
    """The columns that sort rows into groups: categories, tag lists, and numbers cut into bands."""

    fields: tuple[Field, ...]
    edges: dict[str, Doubles]  # where each number's bands meet

    @classmethod
    def choose(cls, attributes: Attributes, *, numbers: bool) -> Self:
        fields, edges = [], {}
        for name, column in attributes.columns.items():
            if isinstance(column, Words) and groups_rows(name, column):
                fields.append(Field(name, len(column.words) + 1, min(int(column.codes.lengths.max()), _SLOTS)))
            elif numbers and isinstance(column, Numbers) and column.present.any():
                cuts = np.quantile(column.values[column.present], np.arange(1, _BANDS) / _BANDS, method="lower")
                edges[name] = np.unique(cuts)
                fields.append(Field(name, len(edges[name]) + 2, ordered=True))
        return cls(tuple(fields[:_MOST_TRAITS]), edges)

    def codes(self, attributes: Attributes, rows: Ints, leading: int = 0) -> Ints:
        """[rows, leading + slots]. The leading columns are the caller's. An unknown row has only unknown values."""
        codes, first = np.empty((len(rows), leading + sum(field.slots for field in self.fields)), np.int32), leading
        for field in self.fields:
            column = attributes.columns[field.name]
            if isinstance(column, Words):
                _first_words(column.codes.spans, column.codes.values, rows, codes, first, field.slots)
            else:
                _bands(column.values, column.present, self.edges[field.name], rows, codes, first)
            first += field.slots
        return codes


def groups_rows(name: str, column: Words) -> bool:
    """Titles, addresses and the like name one row each, and say nothing of what rows have in common."""
    shared = 0 < len(column.words) <= len(column.codes.values) / 2
    return name != "title" and (shared or (name == "tags" and len(column.words) > 0))


@kernel
def _first_words(spans: Longs, words: Ints, rows: Ints, codes: Ints, first: int, slots: int) -> None:
    for row in rows:
        prefetch(spans, row)
    for row in rows:
        prefetch(words, spans[row, 0] if 0 <= row < len(spans) else 0)
    for place, row in enumerate(rows):
        start, end = (spans[row, 0], spans[row, 1]) if 0 <= row < len(spans) else (0, 0)
        for slot in range(slots):
            codes[place, first + slot] = words[start + slot] + 1 if start + slot < end else EMPTY if slot else UNKNOWN


@kernel
def _bands(values: Doubles, present: Flags, edges: Doubles, rows: Ints, codes: Ints, column: int) -> None:
    for place, row in enumerate(rows):
        codes[place, column] = UNKNOWN
        if 0 <= row < len(present) and present[row]:
            codes[place, column] = 1
            for edge in edges:
                codes[place, column] += edge < values[row]
