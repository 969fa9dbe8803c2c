"""What has happened since training, as the store hands it to a worker."""

import hashlib
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from recsieve_shared.arrays import Longs


class LiveEvent(NamedTuple):
    """Times are seconds since 1970, UTC."""

    number: int  # its place in the store, from 1
    received: float
    timestamp: float  # as stated, which may be implausible; otherwise the time received
    user_id: str
    item_id: str
    event: str | None
    rating: float | None
    event_id: str | None
    request_id: str | None
    context: dict[str, Any] | None


Table = Literal["items", "users", "links", "erased"]


class Change(NamedTuple):
    """Everything that has been put for one item, user or link. A store keeps only the latest state of each."""

    table: Table
    key: str
    row: dict[str, Any]
    deleted: bool = False

    @classmethod
    def of(cls, table: Table, row: dict[str, Any], deleted: bool = False) -> "Change":
        """The key of whatever concerns a user holds their tombstone, so that erasing finds it."""
        if table == "items":
            return cls(table, digest(row["item_id"]), row, deleted)
        ends = ("user_id", "friend_id") if table == "links" else ("user_id",)
        return cls(table, "-".join(tombstone(row[end]) for end in ends), row, deleted)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def tombstone(user_id: str) -> str:
    """What stands for a user once they are erased."""
    return hashlib.blake2b(user_id.encode(), digest_size=8, person=b"recsieve erased").hexdigest()


def tombstones(user_ids: Iterable[str]) -> Longs:
    """Each user's tombstone, as its eight bytes."""
    return np.frombuffer(bytearray.fromhex("".join(map(tombstone, user_ids))), np.int64)
