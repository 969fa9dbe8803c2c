"""Events and changes as both stores hold them. Keys are hashes, so they are short whatever an id holds."""

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import orjson

from recsieve_shared.live import Change, LiveEvent, digest, tombstone
from recsieve_shared.schemas.writes import Event

if TYPE_CHECKING:
    import polars as pl

# An event's user, its id or "", whether it joins the user's history, and its line. The line is a LiveEvent
# as a JSON array, less the opening bracket and the number, which the store supplies. A line end comes before
# `event_id`: JSON ignores it, and a history keeps only what is above it.
PackedEvent = tuple[str, str, bool, str]

_live_event = partial(tuple.__new__, LiveEvent)  # twice as fast as LiveEvent._make


def pack_events(events: Sequence[Event]) -> str:
    """A JSON array of PackedEvent."""
    now = time.time()
    return orjson.dumps([_pack_event(event, now) for event in events]).decode()


def _pack_event(event: Event, now: float) -> PackedEvent:
    timestamp = now if event.timestamp is None else event.timestamp
    context = (event.__pydantic_extra__ or {}) | (event.context or {})
    deed = orjson.dumps((now, timestamp, event.user_id, event.item_id, event.event or None, event.rating))
    details = orjson.dumps((event.event_id, event.request_id, context or None))
    line = (b"%s\n,%s" % (deed[1:-1], details[1:])).decode()
    event_key = digest(event.event_id) if event.event_id else ""
    return tombstone(event.user_id), event_key, event.event != "impression", line


def unpack_events(joined: bytes | None) -> list[LiveEvent]:
    """From whole lines, joined by commas."""
    return list(map(_live_event, orjson.loads(b"[%s]" % joined))) if joined else []


def event_frame(lines: Sequence[Sequence[Any]]) -> tuple["pl.DataFrame", Sequence[dict[str, Any] | None]]:
    """From parsed lines: every column of LiveEvent but the last, and each event's context."""
    import polars as pl

    numbers = {"number": pl.Int64, "received": pl.Float64, "timestamp": pl.Float64, "rating": pl.Float64}
    *columns, contexts = zip(*lines, strict=True) if lines else [()] * len(LiveEvent._fields)
    named = zip(LiveEvent._fields[:-1], columns, strict=True)
    return pl.DataFrame([pl.Series(name, cells, numbers.get(name, pl.String)) for name, cells in named]), contexts


def pack_changes(changes: Sequence[Change]) -> str:
    """A JSON array of table, key, fields and `deleted`, in which no key comes twice."""
    merged: dict[tuple[str, str], Change] = {}
    for change in changes:
        earlier = merged.pop(change[:2], None)
        merged[change[:2]] = change._replace(row=earlier.row | change.row) if earlier else change
    packed = [(table, key, _fields(row), deleted) for table, key, row, deleted in merged.values()]
    return orjson.dumps(packed).decode()


def _fields(row: dict) -> str:
    """Names and values are JSON text inside the object, so a store merges them without reading them."""
    return orjson.dumps({orjson.dumps(name).decode(): orjson.dumps(row[name]).decode() for name in row}).decode()


def unpack_changes(packed: bytes) -> dict[int, Change]:
    """By number and in order, from a JSON array of number, table, key, fields and `deleted`."""
    return {
        number: Change(table, key, _row(fields), bool(deleted))
        for number, table, key, fields, deleted in sorted(orjson.loads(packed))
    }


def _row(fields: str) -> dict[str, Any]:
    return {orjson.loads(name): orjson.loads(value) for name, value in orjson.loads(fields).items()}
