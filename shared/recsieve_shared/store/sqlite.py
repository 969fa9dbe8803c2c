"""Live state in one SQLite file, which the workers of one machine share.

A batch goes in and comes out as one JSON text. Python gives up the interpreter for each row that it
steps through, and a busy worker is slow to get it back.
"""

import asyncio
import secrets
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from recsieve_shared.live import Change, LiveEvent, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import StoreSettings
from recsieve_shared.state import locked
from recsieve_shared.store.encoding import pack_changes, pack_events, unpack_changes, unpack_events
from recsieve_shared.store.protocol import (
    CHANGE_BYTES_PER_PAGE,
    CHANGES_PER_READ,
    EVENTS_PER_READ,
    FORMAT_VERSION,
    ROWS_PER_EXPORT,
    EventPage,
    News,
    Position,
    StoreDown,
    StoreUnfit,
    newer_format,
)

_WRITER = """
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;  -- on macOS, a plain fsync leaves the data in the drive's cache
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -32768;
PRAGMA wal_autocheckpoint = 40000;
"""
_CREATE = """
PRAGMA page_size = 1024;  -- each event changes a page of each index, and whole pages are written
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE store AS SELECT '{name}' AS name;
CREATE TABLE events (number INTEGER PRIMARY KEY, user TEXT, id TEXT, in_history INTEGER, line TEXT);
CREATE INDEX events_by_user ON events (user, in_history);
CREATE UNIQUE INDEX events_by_id ON events (id) WHERE id IS NOT NULL;
CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, key TEXT, fields TEXT, deleted INTEGER, UNIQUE (kind, key)
);
CREATE INDEX links_by_friend ON changes (substr(key, 18)) WHERE kind = 'links';
PRAGMA user_version = {format};
COMMIT;
"""
_ADD_EVENTS = """
INSERT OR IGNORE INTO events (user, id, in_history, line)
SELECT json_extract(value, '$[0]'), nullif(json_extract(value, '$[1]'), ''),
       json_extract(value, '$[2]'), json_extract(value, '$[3]')
FROM json_each(?)
"""
_PUT = """
REPLACE INTO changes (kind, key, fields, deleted)
SELECT new.kind, new.key, json_patch(coalesce(old.fields, '{}'), new.fields), new.deleted
FROM (SELECT json_extract(value, '$[0]') AS kind, json_extract(value, '$[1]') AS key,
             json_extract(value, '$[2]') AS fields, json_extract(value, '$[3]') AS deleted
      FROM json_each(?)) AS new
LEFT JOIN changes AS old USING (kind, key)
"""
_ERASE = (
    "UPDATE events SET user = NULL, line = NULL WHERE user = :user",  # the id's hash stays, so a retry adds nothing
    "DELETE FROM changes WHERE kind = 'users' AND key = :user",
    "DELETE FROM changes WHERE kind = 'links' AND key BETWEEN :user AND :user || '.'",
    "DELETE FROM changes INDEXED BY links_by_friend WHERE kind = 'links' AND substr(key, 18) = :user",
)
# group_concat promises no order, so whoever reads these sorts them.
_HISTORY = """
SELECT CAST(group_concat('[' || number || ',' || substr(line, 1, instr(line, char(10))) || ',null,null,null]') AS BLOB)
FROM (SELECT number, line FROM events WHERE user = ? AND in_history = 1 ORDER BY number DESC LIMIT ?)
"""
_EVENTS = "SELECT CAST(group_concat('[' || number || ',' || line) AS BLOB) FROM events WHERE number > ? AND number <= ?"
# The changes that follow `after`, until there are so many rows or bytes, and the number of the very last change.
_CHANGES = """
WITH RECURSIVE page (number, bytes) AS (
    SELECT :after, 0
    UNION ALL
    SELECT next.number, bytes + length(next.fields)
    FROM page JOIN changes AS next ON next.number = (SELECT min(number) FROM changes WHERE number > page.number)
    WHERE bytes < :bytes LIMIT 1 + :rows
)
SELECT CAST(json_group_array(json_array(number, kind, key, fields || '', deleted)) AS BLOB),
       (SELECT coalesce(max(number), 0) FROM changes)
FROM page CROSS JOIN changes USING (number) WHERE number > :after
"""
_HEADS = """
SELECT name, (SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'changes'),
             (SELECT coalesce(max(number), 0) FROM events)
FROM store
"""

Statement = tuple[str, tuple | dict[str, str]]


class SqliteStore:
    """Readers never wait, so they run on the event loop. Writes wait for the disk, on a thread."""

    def __init__(self, path: Path, settings: StoreSettings) -> None:
        self._settings = settings
        try:
            with locked(path.with_suffix(".lock")):
                self._writer = sqlite3.connect(path, timeout=10, check_same_thread=False)
                (found,) = self._writer.execute("PRAGMA user_version").fetchone()
                if found > FORMAT_VERSION:
                    raise newer_format(found, path)
                if not found:
                    self._writer.executescript(_CREATE.format(name=secrets.token_hex(8), format=FORMAT_VERSION))
            self._writer.executescript(_WRITER)
            self._reader = sqlite3.connect(path, timeout=settings.timeout, check_same_thread=False)
            self._reader.execute("SELECT json('0')").fetchall()
        except sqlite3.Error as error:
            advice = "use a Python with SQLite 3.38 or later" if "json" in str(error) else "restore it from a backup"
            raise StoreUnfit(f"{path}: can't be opened as live state: {error}; {advice}") from error
        self._thread = ThreadPoolExecutor(1, "sqlite")

    async def add_events(self, events: Sequence[Event]) -> int:
        return await self._write((_ADD_EVENTS, (pack_events(events),)))

    async def history(self, user_id: str, most: int | None = None) -> list[LiveEvent]:
        kept = self._settings.user_events
        (joined,) = self._row(_HISTORY, tombstone(user_id), min(most or kept, kept))
        return sorted(unpack_events(joined))

    async def put(self, changes: Sequence[Change]) -> None:
        await self._write((_PUT, (pack_changes(changes),)))

    async def erase(self, user_id: str) -> None:
        user = tombstone(user_id)
        stone = pack_changes([Change("erased", user, {})])
        await self._write(*((statement, {"user": user}) for statement in _ERASE), (_PUT, (stone,)))

    async def head(self) -> Position:
        return Position(*self._row(_HEADS))

    async def read(self, after: Position) -> News:
        head = await self.head()
        if after == head:
            return News([], [], head, False)
        if after.store != head.store:
            after = Position(head.store)
        packed, last_change = self._changes(after.change, CHANGES_PER_READ)
        numbered = unpack_changes(packed)
        changes, change = list(numbered.values()), max(numbered, default=head.change)
        if change < last_change:
            return News(changes, [], after._replace(change=change), True)
        start = max(after.event, head.event - self._settings.log_events)
        end = min(start + EVENTS_PER_READ, head.event)
        events = sorted(unpack_events(self._row(_EVENTS, start, end)[0]))
        return News(changes, events, Position(head.store, change, end), end < head.event)

    async def earlier_stores(self) -> dict[str, int]:
        return {}

    async def export_events(self, store: str, after: int, through: int) -> EventPage:
        last = min(after + ROWS_PER_EXPORT, through)
        return EventPage(self._row(_EVENTS, after, last)[0] or b"", last)

    async def export_changes(self, after: int) -> bytes:
        return self._changes(after, ROWS_PER_EXPORT)[0]

    async def tidy(self) -> None:
        """The file is the archive, and erasing is immediate."""

    async def close(self) -> None:
        self._thread.shutdown()
        self._reader.close()
        self._writer.close()

    def _changes(self, after: int, rows: int) -> tuple[bytes, int]:
        return self._row(_CHANGES, after=after, rows=rows, bytes=CHANGE_BYTES_PER_PAGE)

    def _row(self, query: str, *values: object, **named: object) -> tuple:
        try:
            return self._reader.execute(query, named or values).fetchall()[0]
        except sqlite3.Error as error:
            raise StoreDown(f"SQLite can't be read: {error}") from error

    async def _write(self, *statements: Statement) -> int:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, statements)
        except sqlite3.Error as error:
            raise StoreDown(f"SQLite can't be written: {error}") from error

    def _commit(self, statements: Sequence[Statement]) -> int:
        """Returns how many rows changed."""
        with self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            return sum(self._writer.execute(*statement).rowcount for statement in statements)
