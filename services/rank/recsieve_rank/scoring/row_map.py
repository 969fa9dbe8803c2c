"""Turn one side's codes into rows of a table. Rare and new values share their field's unknown row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsieve_rank.scoring.lists import as_matrix
from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.kernel import kernel
from recsieve_shared.rows import EMPTY, UNKNOWN, Field, Side


@dataclass(frozen=True)
class RowMap:
    """A field's rows lie together: the unknown row, then bins in order or other values from the commonest down."""

    fields: tuple[Field, ...]
    columns: Ints  # [slots], where the codes have each slot of these fields
    rows: Ints  # the row of each code, field after field

    def __post_init__(self) -> None:
        if any(field.size < 1 or field.slots < 1 for field in self.fields):
            raise ValueError("a field has no values or no slots")
        slots, codes = sum(field.slots for field in self.fields), sum(field.size for field in self.fields)
        if self.columns.shape != (slots,) or self.rows.shape != (codes,) or self.rows.min(initial=0) < 0:
            raise ValueError("the row map doesn't match its fields")

    @classmethod
    def fit(cls, side: Side, counts: Sequence[Longs], *, min_count: int, identity: bool = False) -> "RowMap":
        """`counts` says how often training met each code of each field."""
        columns: list[int] = []
        fields, rows = [], [np.zeros(0, np.int32)]
        next_column = next_row = 0
        for field, count in zip(side.fields, counts, strict=True):
            if identity or not field.identity:
                kept = 1 + np.flatnonzero(count[1:] >= (1 if field.ordered else min_count))
                if not field.ordered:
                    kept = kept[np.argsort(-count[kept], kind="stable")]
                fields.append(field)
                columns += range(next_column, next_column + field.slots)
                rows.append(np.full(field.size, next_row, np.int32))
                rows[-1][kept] += np.arange(1, len(kept) + 1, dtype=np.int32)
                next_row += len(kept) + 1
            next_column += field.slots
        return cls(tuple(fields), np.array(columns, np.int32), np.concatenate(rows))

    @cached_property
    def size(self) -> int:
        return int(self.rows.max(initial=-1)) + 1

    @cached_property
    def bounds(self) -> Ints:
        """[fields + 1]: the slot at which each field starts."""
        return np.cumsum([0, *(field.slots for field in self.fields)], dtype=np.int32)

    @cached_property
    def unknown(self) -> Ints:
        """[slots]: the unknown row of each slot's field."""
        return self.rows[self._spans[:, 0] + UNKNOWN]

    @cached_property
    def _spans(self) -> Longs:
        starts = np.cumsum([0, *(field.size for field in self.fields)])
        return np.repeat(np.stack([starts[:-1], np.diff(starts)], axis=1), np.diff(self.bounds), axis=0)

    def __call__(self, codes: Ints) -> Ints:
        rows = np.empty((*codes.shape[:-1], len(self.columns)), np.int32)
        if rows.size:
            _look_up(as_matrix(codes), self.columns, self._spans, self.rows, as_matrix(rows))
        return rows


@kernel
def _look_up(codes: Ints, columns: Ints, spans: Longs, rows: Ints, found: Ints) -> None:
    for slot in range(len(columns)):
        column, start, size = columns[slot], spans[slot, 0], spans[slot, 1]
        for place in range(len(codes)):
            code = codes[place, column]
            found[place, slot] = EMPTY if code < 0 else rows[start + (code if code < size else UNKNOWN)]
