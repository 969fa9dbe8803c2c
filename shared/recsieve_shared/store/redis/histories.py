"""Users' histories, whose reading is the store's part in every request."""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from recsieve_shared.settings.serving import StoreSettings
from recsieve_shared.store.protocol import EVENTS_PER_READ
from recsieve_shared.store.redis.link import TIMEOUT, Link, answering

SHARDS = 16  # one for each first digit of a tombstone

Waiting = dict[str, list[asyncio.Future[bytes]]]


class Reader:
    """Reads users' latest `most` events. Requests that arrive together share one round trip."""

    def __init__(self, link: Link, most: int, timeout: float) -> None:
        self._link, self._most, self._timeout = link, most, timeout
        self._waiting: Waiting = {}
        self._trips: set[asyncio.Task[None]] = set()  # the event loop holds a task only weakly

    def lines(self, user: str) -> asyncio.Future[bytes]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            self._trips = {trip for trip in self._trips if not trip.done()} | {loop.create_task(self._answer())}
        future = loop.create_future()
        self._waiting.setdefault(user, []).append(future)
        return future

    async def _answer(self) -> None:
        waiting, self._waiting = self._waiting, {}
        try:
            async with answering(self._timeout):
                found: list = await self._fetch(waiting)
        except Exception as error:
            found = [error] * len(waiting)
        for futures, lines in zip(waiting.values(), found, strict=True):
            for future in futures:
                if not future.cancelled():
                    (future.set_result if type(lines) is bytes else future.set_exception)(lines)

    async def _fetch(self, users: Collection[str]) -> list[bytes]:
        cluster = await self._link.cluster()
        if cluster is None:
            return await self._link.read("histories", "".join(users), -self._most)
        pipeline = cluster.pipeline()
        for user in users:
            pipeline.lrange(f"{shard_prefix(user[0])}history:{user}", -self._most, -1)
        return [b",".join(lines) for lines in await pipeline.execute()]


class Shards:
    """A cluster's histories. No script spans slots, so they are copied from the log, which alone decides what counts.

    Each shard takes the log in order and skips what it has. So whoever comes next finishes the work of a worker that
    died halfway. A single Redis keeps its histories in the same script as the log, and there is nothing to do here.
    """

    def __init__(self, link: Link, settings: StoreSettings) -> None:
        self._link = link
        self._bounds = settings.user_events, max(settings.history_events // SHARDS, 1)
        self._spreading = asyncio.Lock()  # the first of several writers does the others' work too

    async def spread(self, through: int) -> None:
        """On return, histories hold the events up to this number."""
        if not await self._link.cluster():
            return
        async with answering(2 * TIMEOUT), self._spreading:
            store, done = b"", 0
            while part := await self._link.run("unspread", store, done, through, EVENTS_PER_READ):
                store, done, entries = part
                await self._remember(store, done, entries)

    async def _remember(self, store: bytes, through: int, entries: list[bytes]) -> None:
        by_shard = defaultdict(list)
        for entry in entries:
            by_shard[shard_prefix(chr(entry[0]))].append(entry)
        await asyncio.gather(
            *(
                self._link.run("remember_in_shard", store, through, b"\n".join(own), *self._bounds, prefix=prefix)
                for prefix, own in by_shard.items()
            )
        )

    async def forget(self, store: str, through: int, user: str) -> None:
        if await self._link.cluster():
            await self.spread(through)
            await self._link.run("forget_in_shard", store, through, user, prefix=shard_prefix(user[0]))


@cache
def shard_prefix(digit: str) -> str:
    """Shards lie in even steps along the slots, so that each node gets its share of them."""
    prefixes = (f"{{recsieve-{number}}}:" for number in count())
    return next(p for p in prefixes if key_slot(p.encode()) * SHARDS // REDIS_CLUSTER_HASH_SLOTS == int(digit, 16))
