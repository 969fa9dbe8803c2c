"""From raw rows to what a network reads. Training and serving both go through here."""

from dataclasses import dataclass, replace

import numpy as np

from recsieve_rank.scoring.forest import Forest
from recsieve_rank.scoring.lists import as_matrix, pieces
from recsieve_rank.scoring.row_map import RowMap
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared.arrays import Ints
from recsieve_shared.kernel import unchecked_kernel
from recsieve_shared.rows import EMPTY, Rows

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Encoder:
    request_scaler: Scaler
    item_scaler: Scaler
    request: RowMap
    item: RowMap
    crosses: Ints  # [crosses, 3]: slots, counting the request's and then the item's; a pair repeats its last
    buckets: int  # how many weights the crosses are hashed into
    history: int
    forest: Forest | None = None

    def __post_init__(self) -> None:
        slots = len(self.request.columns) + len(self.item.columns)
        if self.crosses.shape[1:] != (3,) or not ((self.crosses >= 0) & (self.crosses < slots)).all():
            raise ValueError("a cross names a slot that the rows don't have")

    def __call__(self, rows: Rows) -> Rows:
        """The same rows with numbers scaled, and codes replaced by rows of the tables."""
        return Rows(
            self.request_scaler(rows.request_numbers),
            self.request(rows.request_codes),
            self.item(rows.history if self.history else rows.history[:, :0]),
            self.item_scaler(rows.numbers),
            self.item(with_leaves(rows, self.forest).codes),
        )

    def wide_rows(self, encoded: Rows) -> Ints:
        """[L, C, slots + crosses]: the linear weights that each candidate adds up."""
        if not self.crosses.size:
            return encoded.codes
        lists, candidates, slots = encoded.codes.shape
        rows = np.empty((lists, candidates, slots + len(self.crosses)), np.int32)
        rows[..., :slots] = encoded.codes
        _hash_crosses(as_matrix(encoded.request_codes), self.crosses, self.item.size, max(self.buckets, 1), rows)
        return rows


def with_leaves(rows: Rows, forest: Forest | None) -> Rows:
    """Each tree's leaf becomes one more field of the candidate."""
    if forest is None:
        return rows
    leaves = np.concatenate([forest.leaves(piece) for piece in pieces(rows)]) + np.int32(1)
    return replace(rows, codes=np.concatenate([rows.codes, leaves.reshape(*rows.codes.shape[:2], -1)], axis=2))


@unchecked_kernel
def _hash_crosses(request: Ints, crosses: Ints, first: int, buckets: int, rows: Ints) -> None:
    shared, slots = request.shape[1], rows.shape[2] - len(crosses)
    keys = np.empty(shared + slots, np.uint64)  # 0 for an empty slot
    for one in range(rows.shape[0]):
        for place in range(rows.shape[1]):
            for slot in range(shared + slots):
                row = request[one, slot] if slot < shared else rows[one, place, slot - shared]
                key = np.uint64(2 * row + 1 + (slot < shared)) * _MIXER
                keys[slot] = 0 if row == EMPTY else (key ^ (key >> np.uint64(29))) | np.uint64(1)
            for cross in range(len(crosses)):
                a = keys[np.uint32(crosses[cross, 0])]
                b = keys[np.uint32(crosses[cross, 1])]
                c = keys[np.uint32(crosses[cross, 2])]
                mixed = a * b * c  # The keys are odd, so only an empty slot makes this 0.
                bucket = ((mixed >> np.uint64(32)) * np.uint64(buckets)) >> np.uint64(32)
                rows[one, place, slots + cross] = first + np.int64(bucket) if mixed else EMPTY
