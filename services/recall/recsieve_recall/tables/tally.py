"""Weighted votes of a few rows of a table: the work of most routes."""

import numpy as np

from recsieve_recall.tables.lookup import cell_of, new_cells
from recsieve_recall.tables.ragged import Ragged, prefetch_rows
from recsieve_shared.arrays import Floats, Ints, Longs
from recsieve_shared.kernel import unchecked_kernel

NOTHING = np.empty(0, np.int32)

_ENTRIES = 4000  # what one tally reads at most, shared among its rows, whose strongest entries come first


class Tally:
    """For each value in the given rows, the sum of view × weight: one sum per view of the rows and kind of weight.

    `views` is [rows, views]. Values in `own` are summed too, but set no record for the others to be compared with.
    With `support`, two more sums follow: a value's largest weight of the first kind, and how many rows hold it.
    """

    def __init__(self, table: Ragged, rows: Ints, views: Floats, own: Ints = NOTHING, *, support: bool = False) -> None:
        self.items, self.sums, self.scores, self._scales, self._cells = _tally(
            table.spans, table.values, table.weights, rows, views, own, support
        )

    def evidence(self, items: Ints) -> Floats:
        """[items, 2 × sums]: each sum, then each over the highest that any value got."""
        return _evidence(items, self._cells, self.items, self.sums, self._scales)

    def rescale(self, sums: slice, factor: float) -> None:
        self.sums[sums] *= factor
        self._scales[sums] /= factor

    def match(self, table: Ragged, rows: Ints) -> Floats:
        """[rows, sums]: the cosine between these sums and each row of `table`, whose weights have length 1."""
        return _match(table.spans, table.values, table.weights, rows, self._cells, self.items, self.sums)


def tally_columns(views: tuple[str, ...], kinds: tuple[str, ...], *, support: bool = False) -> tuple[str, ...]:
    """The names of a tally's evidence."""
    sums = [f"{kind}_{view}" for kind in kinds for view in views] + ["closest", "rows"] * support
    return (*sums, *(f"{name}_relative" for name in sums))


# Spans are checked when a table is made, rows are checked here, and values are only ever used as keys.
@unchecked_kernel
def _tally(
    spans: Longs, values: Ints, weights: Floats, rows: Ints, views: Floats, own: Ints, support: bool
) -> tuple[Ints, Floats, Floats, Floats, Ints]:
    if len(views) != len(rows):
        raise ValueError("each row needs its views")
    prefetch_rows(spans, values, weights, rows)
    view_count, kinds = views.shape[1], weights.shape[1]
    width, reach, most = view_count * kinds + 2 * support, _ENTRIES // max(len(rows), 1), len(own)
    for row in rows:
        if 0 <= row < len(spans):
            most += min(spans[row, 1] - spans[row, 0], reach)

    cells, items, found = new_cells(most), np.empty(most + 1, np.int32), 0
    for item in own:
        cell = cell_of(item, cells, items)
        if not cells[cell]:
            items[found] = item
            found += 1
            cells[cell] = found
    owned = found

    slots, entry = np.empty(most, np.uint32), 0
    for row in rows:
        if 0 <= row < len(spans):
            for item in values[spans[row, 0] : min(spans[row, 1], spans[row, 0] + reach)]:
                cell = cell_of(item, cells, items)
                new = cells[cell] == 0  # kept free of branches, since it can't be predicted
                items[found] = item
                found += new
                cells[cell] += new * found
                slots[entry] = cells[cell] - 1
                entry += 1

    sums, entry = np.zeros((width, found), np.float32), 0
    for place, row in enumerate(rows):
        if 0 <= row < len(spans):
            row_weights = weights[spans[row, 0] : min(spans[row, 1], spans[row, 0] + reach)]
            row_slots = slots[entry : entry + len(row_weights)]
            entry += len(row_weights)
            for view in range(view_count):
                strength = views[place, view]
                if not strength:
                    continue
                for kind in range(kinds):
                    column = sums[kind * view_count + view]
                    for step in range(len(row_slots)):
                        column[row_slots[step]] += strength * row_weights[step, kind]
            for step in range(len(row_slots) if support and kinds else 0):
                sums[width - 2, row_slots[step]] = max(sums[width - 2, row_slots[step]], row_weights[step, 0])
                sums[width - 1, row_slots[step]] += 1

    scales, scores = np.zeros(width, np.float32), np.zeros(found, np.float32)
    for place in range(width):
        column, highest = sums[place], np.zeros(1, np.float32)
        bits, record = column[owned:].view(np.int32), np.int32(0)  # as integers, so that the loop vectorises
        for slot in range(len(bits)):
            record = max(record, bits[slot])
        highest.view(np.int32)[0] = record
        scales[place] = scale = np.float32(1 / highest[0] if highest[0] > 1e-20 else 0)
        for slot in range(found):
            scores[slot] += column[slot] * scale
    return items[:found], sums, scores, scales, cells


@unchecked_kernel
def _evidence(asked: Ints, cells: Ints, items: Ints, sums: Floats, scales: Floats) -> Floats:
    width = len(sums)
    evidence = np.zeros((len(asked), 2 * width), np.float32)
    for place, item in enumerate(asked):
        slot = cells[cell_of(item, cells, items)] - 1
        if slot >= 0:
            for column in range(width):
                evidence[place, column] = sums[column, slot]
                evidence[place, width + column] = sums[column, slot] * scales[column]
    return evidence


@unchecked_kernel
def _match(spans: Longs, values: Ints, weights: Floats, rows: Ints, cells: Ints, keys: Ints, sums: Floats) -> Floats:
    width, kinds = len(sums), weights.shape[1]
    if not kinds or width % kinds:
        raise ValueError("the table has other kinds of weight than the tally")
    views, scales = width // kinds, np.zeros(width, np.float32)
    for column in range(width):
        square = np.float32(1e-20)
        for slot in range(sums.shape[1]):
            square += sums[column, slot] ** 2
        scales[column] = square**-0.5

    prefetch_rows(spans, values, weights, rows)
    cosines = np.zeros((len(rows), width), np.float32)
    for place, row in enumerate(rows):
        if 0 <= row < len(spans):
            for entry in range(spans[row, 0], spans[row, 1]):
                slot = cells[cell_of(values[entry], cells, keys)] - 1
                for kind in range(kinds if slot >= 0 else 0):
                    for column in range(kind * views, (kind + 1) * views):
                        cosines[place, column] += weights[entry, kind] * sums[column, slot] * scales[column]
    return cosines
