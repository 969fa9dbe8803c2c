"""The store's operations on Redis. The keys, and what happens to them, are in log.lua and histories.lua."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from recsieve_shared.live import Change, LiveEvent, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import StoreSettings
from recsieve_shared.state import locked, private_folder
from recsieve_shared.store.encoding import pack_changes, pack_events, unpack_changes, unpack_events
from recsieve_shared.store.protocol import (
    CHANGE_BYTES_PER_PAGE,
    CHANGES_PER_READ,
    EVENTS_PER_READ,
    ROWS_PER_EXPORT,
    EventPage,
    News,
    Position,
)
from recsieve_shared.store.redis.archive import Archive
from recsieve_shared.store.redis.histories import Reader, Shards
from recsieve_shared.store.redis.link import Link


class Snapshot(NamedTuple):
    store: str
    trimmed: int
    head: int
    erasing: dict[str, int]  # from a tombstone to the last event that it erases
    lines: bytes


class RedisStore:
    def __init__(self, url: str, archive: Path, settings: StoreSettings) -> None:
        self._link = Link(url)
        self._reader_of = cache(partial(Reader, self._link, timeout=settings.timeout))  # one for each length
        self._shards = Shards(self._link, settings)
        self._archive = Archive(private_folder(archive))
        self._settings = settings

    async def add_events(self, events: Sequence[Event]) -> int:
        settings = self._settings
        bounds = () if await self._link.cluster() else (settings.user_events, settings.history_events)
        new, last = await self._link.run("add_events", pack_events(events), settings.log_events, *bounds)
        await self._shards.spread(last)  # even if none is new: their first sending may have stopped halfway
        return new

    async def history(self, user_id: str, most: int | None = None) -> list[LiveEvent]:
        reader = self._reader_of(most or self._settings.user_events)
        return unpack_events(await reader.lines(tombstone(user_id)))

    async def put(self, changes: Sequence[Change]) -> None:
        await self._link.run("put", pack_changes(changes))

    async def erase(self, user_id: str) -> None:
        """Readers stop seeing the user's events at once, and `tidy` removes them from the log and the archive."""
        user = tombstone(user_id)
        store, erased_at = await self._link.run("erase", user, pack_changes([Change("erased", user, {})]))
        await self._shards.forget(store.decode(), erased_at, user)

    async def head(self) -> Position:
        store, change, event = await self._link.run("head")
        return Position(store.decode(), change, event)

    async def read(self, after: Position) -> News:
        sizes = (CHANGES_PER_READ, CHANGE_BYTES_PER_PAGE, EVENTS_PER_READ, self._settings.log_events)
        store, change, event, more, rows, lines = await self._link.run("read", *after, *sizes)
        changes = list(unpack_changes(rows).values())
        return News(changes, unpack_events(lines), Position(store.decode(), change, event), bool(more))

    async def earlier_stores(self) -> dict[str, int]:
        current, parts = (await self.head()).store, await asyncio.to_thread(self._archive.parts)
        return {part.store: part.last for part in parts if part.store != current}

    async def export_events(self, store: str, after: int, through: int) -> EventPage:
        last = min(after + ROWS_PER_EXPORT, through)
        log = await self._snapshot(after, last)
        if store != log.store:
            erasing = dict.fromkeys(log.erasing, through)
            return await asyncio.to_thread(self._archive.read, store, after, through, erasing)
        if after < log.trimmed:
            return await asyncio.to_thread(self._archive.read, store, after, min(through, log.trimmed), log.erasing)
        return EventPage(log.lines, last)

    async def export_changes(self, after: int) -> bytes:
        return await self._link.run("changes", after, ROWS_PER_EXPORT, CHANGE_BYTES_PER_PAGE)

    async def tidy(self) -> None:
        with suppress(BlockingIOError), locked(self._archive.folder / "lock", wait=False):
            log = await self._snapshot()
            await self._shards.spread(log.head)
            part = self._settings.log_events // 10
            for start in range(log.trimmed, log.head - self._settings.log_events - part + 1, part):
                await self._move_on(log.store, start, start + part)
            if log.erasing:  # last, since a full Redis refuses this until the log has been trimmed
                await self._scrub(log)

    async def _move_on(self, store: str, start: int, stop: int) -> None:
        """The file is whole before the log is trimmed, and a second try after a crash writes the same file."""
        pages = [await self._link.run("events", *page) for page in _pages(start, stop)]
        await asyncio.to_thread(self._archive.write, store, start + 1, stop, pages)
        await self._link.run("trim", store, stop)

    async def _scrub(self, log: Snapshot) -> None:
        for page in _pages(log.trimmed, log.head):
            await self._link.run("scrub", *page)
        await asyncio.to_thread(self._archive.erase, log.store, log.erasing)
        for user, erased_at in log.erasing.items():
            await self._shards.forget(log.store, erased_at, user)
            await self._link.run("scrubbed", user, erased_at)

    async def _snapshot(self, after: int = 0, through: int = 0) -> Snapshot:
        store, trimmed, head, pairs, lines = await self._link.run("snapshot", after, through)
        erasing = {user.decode(): int(at) for user, at in zip(pairs[::2], pairs[1::2], strict=True)}
        return Snapshot(store.decode(), trimmed, head, erasing, lines)

    async def close(self) -> None:
        await self._link.close()


def _pages(start: int, stop: int) -> list[tuple[int, int]]:
    return [(first, min(first + EVENTS_PER_READ, stop)) for first in range(start, stop, EVENTS_PER_READ)]
