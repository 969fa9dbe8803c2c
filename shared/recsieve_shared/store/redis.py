"""Live state in Redis, which any number of machines share. The keys and operations are in redis.lua."""

import asyncio
import secrets
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, LiveEvent, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import StoreSettings
from recsieve_shared.state import locked, private_folder
from recsieve_shared.store.archive import Archive
from recsieve_shared.store.encoding import check_format, pack_changes, pack_events, unpack_change, unpack_events
from recsieve_shared.store.protocol import CHANGES_PER_READ, EVENTS_PER_READ, FORMAT_VERSION, News, Position, StoreDown

PREFIX = "{recsieve}:"  # the braces keep the keys in one slot of a cluster

_TIMEOUT = 3.0  # seconds, for all but a history


class RedisStore:
    def __init__(self, url: str, archive: Path, settings: StoreSettings) -> None:
        try:
            # Nothing is retried: a write whose answer was lost would be stored twice.
            pool = BlockingConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0), socket_timeout=None, timeout=None)
        except ValueError as error:
            raise InputError("--redis: should be a URL such as redis://localhost:6379/0") from error
        self._redis = Redis.from_pool(pool)
        self._script = self._redis.register_script(files(__package__).joinpath("redis.lua").read_text())
        self._archive = Archive(private_folder(archive))
        self._settings = settings
        self._asked: list[str] = []
        self._histories: asyncio.Task[list[bytes]] | None = None

    async def add_events(self, events: Sequence[Event]) -> int:
        bounds = (self._settings.user_events, self._settings.log_events, self._settings.history_events)
        return await self._run("add_events", pack_events(events), *bounds)

    async def history(self, user_id: str) -> list[LiveEvent]:
        """Requests that arrive together share one round trip."""
        if self._histories is None:
            self._histories = asyncio.create_task(self._fetch_histories())
        place = len(self._asked)
        self._asked.append(tombstone(user_id))
        return unpack_events((await self._histories)[place])

    async def _fetch_histories(self) -> list[bytes]:
        asked, self._asked, self._histories = self._asked, [], None
        return await self._run("histories", *asked, timeout=self._settings.timeout)

    async def put(self, changes: Sequence[Change]) -> None:
        await self._run("put", pack_changes(changes))

    async def erase(self, user_id: str) -> None:
        """Readers stop seeing the user's events at once, and `tidy` removes them from the log and the archive."""
        user = tombstone(user_id)
        await self._run("erase", user, pack_changes([Change("erased", user, {})]))

    async def read(self, after: Position) -> News:
        sizes = (CHANGES_PER_READ, EVENTS_PER_READ, self._settings.log_events)
        found, *news = await self._run("read", *after, *sizes, secrets.token_hex(8), FORMAT_VERSION)
        check_format(found, "Redis")
        name, change, event, more, rows, lines = news
        changes = [unpack_change(*orjson.loads(row)) for row in rows]
        return News(changes, unpack_events(lines), Position(name.decode(), change, event), bool(more))

    async def tidy(self) -> None:
        with suppress(BlockingIOError), locked(self._archive.folder / "lock", wait=False):
            name, trimmed, head, erasing = await self._run("upkeep")
            if erasing:
                await self._scrub(name.decode(), trimmed, head, dict(zip(erasing[::2], erasing[1::2], strict=True)))
            part = self._settings.log_events // 10
            for start in range(trimmed, head - self._settings.log_events - part + 1, part):
                await self._move_on(name.decode(), start, start + part)

    async def _move_on(self, name: str, start: int, stop: int) -> None:
        """The file is whole before the log is trimmed, and a second try after a crash writes the same file."""
        pages = [await self._run("events", *page) for page in _pages(start, stop)]
        await asyncio.to_thread(self._archive.write, name, start + 1, map(unpack_events, pages))
        await self._run("trim", stop)

    async def _scrub(self, name: str, start: int, stop: int, erasing: dict[bytes, bytes]) -> None:
        for page in _pages(start, stop):
            await self._run("scrub", *page)
        await asyncio.to_thread(self._archive.erase, name, {user.decode(): int(at) for user, at in erasing.items()})
        for user, erased_at in erasing.items():
            await self._run("scrubbed", user, erased_at)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _run(self, operation: str, *arguments: str | bytes | int, timeout: float = _TIMEOUT) -> Any:
        try:
            async with asyncio.timeout(timeout):
                return await self._script([PREFIX], [operation, *arguments])
        except TimeoutError as error:
            raise StoreDown(f"Redis gave no answer in {timeout:g} s") from error
        except (RedisError, OSError) as error:
            raise StoreDown(f"Redis: {error}") from error


def _pages(start: int, stop: int) -> list[tuple[int, int]]:
    return [(first, min(first + EVENTS_PER_READ, stop)) for first in range(start, stop, EVENTS_PER_READ)]
