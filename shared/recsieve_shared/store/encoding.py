"""Events and changes as both stores hold them. Keys are hashes, so they are short whatever an id holds."""

import time
from collections.abc import Sequence

import orjson

from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, LiveEvent, digest, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.store.protocol import FORMAT_VERSION

# An event's user, its id or "", whether it joins the user's history, and its line. The line is a LiveEvent
# as a JSON array, less the opening bracket and the number, which the store supplies.
PackedEvent = tuple[str, str, bool, str]


def pack_events(events: Sequence[Event]) -> str:
    """A JSON array of PackedEvent."""
    now = time.time()
    return orjson.dumps([_pack_event(event, now) for event in events]).decode()


def _pack_event(event: Event, now: float) -> PackedEvent:
    timestamp = now if event.timestamp is None else event.timestamp
    context = (event.__pydantic_extra__ or {}) | (event.context or {})
    kind = event.event or None
    facts = (event.user_id, event.item_id, kind, event.rating, event.event_id, event.request_id, context or None)
    line = orjson.dumps((now, timestamp, *facts))[1:].decode()
    event_key = digest(event.event_id) if event.event_id else ""
    return tombstone(event.user_id), event_key, event.event != "impression", line


def unpack_events(joined: str | bytes | None) -> list[LiveEvent]:
    """From whole lines, joined by commas."""
    if not joined:
        return []
    return list(map(LiveEvent._make, orjson.loads(b"[%s]" % joined if isinstance(joined, bytes) else f"[{joined}]")))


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


def unpack_change(table: str, key: str, fields: str, deleted: bool) -> Change:
    row = {orjson.loads(name): orjson.loads(value) for name, value in orjson.loads(fields).items()}
    return Change(table, key, row, bool(deleted))  # type: ignore[arg-type]


def check_format(found: int, store: object) -> None:
    if found > FORMAT_VERSION:
        raise InputError(f"{store}: holds live state in the newer format {found}; upgrade recsieve to use it")
