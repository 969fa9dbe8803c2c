"""Lay rows out as the columns that trees split on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsieve_rank.scoring.lists import as_matrix
from recsieve_rank.scoring.row_map import RowMap
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import kernel
from recsieve_shared.rows import Field, Rows

_TAGS = 32  # a tag list becomes one yes-or-no column for each of its commonest tags


@dataclass(frozen=True)
class Columns:
    """Each side's numbers as they are, then its fields, by their values' places in the row map."""

    request: RowMap
    item: RowMap

    def __call__(self, rows: Rows) -> tuple[Floats, Floats]:
        """The requests' columns, [columns, L], and the candidates', [columns, L * C]."""
        return (
            _side(rows.request_numbers, rows.request_codes, self.request, self._starts[0]),
            _side(rows.numbers, rows.codes, self.item, self._starts[1]),
        )

    def categorical(self, request_numbers: int, item_numbers: int) -> list[int]:
        """The columns whose values have no order, counting from the request's first."""
        firsts = request_numbers, request_numbers + self._starts[0][-1] + item_numbers
        return [
            int(first + start)
            for first, starts, row_map in zip(firsts, self._starts, (self.request, self.item), strict=True)
            for field, start in zip(row_map.fields, starts, strict=False)
            if field.slots == 1 and not field.ordered
        ]

    @cached_property
    def _starts(self) -> list[Ints]:
        return [np.cumsum([0, *map(_width, side.fields)], dtype=np.int32) for side in (self.request, self.item)]


def _width(field: Field) -> int:
    return 1 if field.slots == 1 else min(field.size, _TAGS)


def _side(numbers: Floats, codes: Ints, row_map: RowMap, starts: Ints) -> Floats:
    numbers = as_matrix(numbers)
    columns = np.zeros((numbers.shape[1] + starts[-1], len(numbers)), np.float32)
    columns[: numbers.shape[1]] = numbers.T
    rows = as_matrix(row_map(codes))
    _fill(rows, row_map.unknown, row_map.bounds, starts + np.int32(numbers.shape[1]), columns)
    return columns


@kernel
def _fill(rows: Ints, unknown: Ints, bounds: Ints, starts: Ints, columns: Floats) -> None:
    for field in range(len(bounds) - 1):
        single = bounds[field + 1] - bounds[field] == 1
        for slot in range(bounds[field], bounds[field + 1]):
            for place in range(len(rows)):
                value = rows[place, slot] - unknown[slot]
                if single:
                    columns[starts[field], place] = max(value, 0)
                elif 0 <= value < starts[field + 1] - starts[field]:
                    columns[starts[field] + value, place] = 1
