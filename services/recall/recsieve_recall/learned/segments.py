"""What is popular within groups of events: by place, device or hour, or by who the user is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.past import Past
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.strongest import strongest, summed
from recsieve_recall.tables.tally import Tally, tally_columns
from recsieve_shared.arrays import Ints
from recsieve_shared.rows import UNKNOWN, Field

SEGMENT_COLUMNS = tally_columns(("segments",), ("share", "surplus"))

_MOST_ITEMS = 200
_HALF_LIFE = 16.0  # days
_PRIOR = 20.0  # a group's events count for little until it has this many


@dataclass(frozen=True)
class Segments:
    """A row for each value of each field. Weights: an item's share of the group, and its excess over everyone's."""

    table: Ragged
    first_rows: Ints  # [slots]
    sizes: Ints  # [slots]

    @classmethod
    def fit(cls, past: Past, fields: tuple[Field, ...], codes: Ints) -> Self:
        """`codes` is [liked events, slots]."""
        sizes, slots = np.array([field.size for field in fields], np.int32), [field.slots for field in fields]
        first_rows = (np.cumsum(sizes, dtype=np.int32) - sizes).repeat(slots)
        _, newest = np.unique(past.liked.pairs[::-1], return_index=True)  # a user has one vote per item
        voters = len(past.liked) - 1 - newest
        items, votes = past.liked.items[voters], np.exp2(np.maximum(past.days[voters] / _HALF_LIFE, -40))
        voter, slot = np.nonzero(codes[voters] > UNKNOWN)
        rows = first_rows[slot] + codes[voters[voter], slot]
        counts = summed(rows, items[voter], votes[voter], (int(sizes.sum()), past.items))

        totals = counts.sum(axis=1).repeat(np.diff(counts.indptr))
        expected = totals * (np.bincount(items, votes, past.items) / votes.sum())[counts.indices]
        share, surplus = counts.data / (totals + _PRIOR), np.maximum(counts.data - expected, 0) / (totals + _PRIOR)
        lengths, kept = strongest(counts.indptr, share + surplus, _MOST_ITEMS)
        table = Ragged.of_lengths(lengths, counts.indices[kept], np.column_stack([share[kept], surplus[kept]]))
        return cls(table, first_rows, sizes.repeat(slots))

    def tally(self, codes: Ints) -> Tally:
        rows = (self.first_rows + codes)[(codes > UNKNOWN) & (codes < self.sizes)]
        return Tally(self.table, rows, np.ones((len(rows), 1), np.float32))
