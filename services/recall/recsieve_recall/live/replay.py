"""Lay the store's log over a model that has just been loaded."""

import asyncio
from collections.abc import Iterator
from time import monotonic, thread_time

from recsieve_recall.live.model import LiveFunnel
from recsieve_shared.background import in_background
from recsieve_shared.store.protocol import News, Store

_CHANGES_PER_SLICE = 10
_EVENTS_PER_SLICE = 50
_BUSY_SECONDS = 0.0003  # of the event loop's own time during a slice, which show that requests were served


async def replay(store: Store, live: LiveFunnel, *, gently: bool) -> None:
    """Its thread competes with requests for the interpreter. `gently` leaves them three quarters of the time."""
    more = True
    while more:
        news = await store.read(live.position)
        more = news.more
        for part in _slices(news) if gently else [news]:
            began, loop_began = monotonic(), thread_time()
            await in_background(live.apply, part)
            if gently and thread_time() - loop_began > _BUSY_SECONDS:
                await asyncio.sleep(3 * (monotonic() - began))


def _slices(news: News) -> Iterator[News]:
    """At least one. Each has the position of the whole, which nobody reads until the model is loaded."""
    for start in range(0, len(news.changes), _CHANGES_PER_SLICE):
        yield news._replace(changes=news.changes[start : start + _CHANGES_PER_SLICE], events=[])
    for start in range(0, max(len(news.events), 1), _EVENTS_PER_SLICE):
        yield news._replace(changes=[], events=news.events[start : start + _EVENTS_PER_SLICE])
