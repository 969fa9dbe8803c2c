"""Bring served lists and the store's events to an experiment's ledger, away from any request."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from math import inf
from pathlib import Path

from recsieve_recall.experiments.ledger import Entry, Ledger, Totals
from recsieve_recall.experiments.split import Split
from recsieve_recall.known.events import DISLIKE, IMPRESSION
from recsieve_shared.live import LiveEvent, tombstone
from recsieve_shared.registry import Registry
from recsieve_shared.schemas.experiments import Experiment
from recsieve_shared.state import locked, private_folder
from recsieve_shared.store.protocol import News, Position, Store, StoreDown

_MOST_READS = 200  # of the log in one turn, which bounds what is held in memory
_LOCK_POLL_SECONDS = 0.02
_LOCK_PATIENCE_SECONDS = 10


class Counting:
    """Each worker brings its own served lists. Events are read from the log, by whichever worker comes first."""

    def __init__(self, folder: Path, registry: Registry, store: Store) -> None:
        self.folder = private_folder(folder)
        self.lowest_liked = -inf  # a lower rating takes no list
        self._registry, self._store = registry, store
        self._served: Counter[tuple[str, str]] = Counter()  # by experiment and user

    def note_served(self, user_id: str, request_id: str) -> None:
        self._served[Split.experiment_of(request_id), user_id] += 1

    async def begin(self, experiment: Experiment) -> None:
        await asyncio.to_thread(self._ledger(experiment).add, {}, await self._store.head())

    async def end(self) -> None:
        """Once no experiment runs, nothing is kept about its users."""
        async with self._turn():
            for path in self.folder.glob("*.sqlite*"):
                path.unlink()

    async def settle(self) -> tuple[Experiment, list[Totals]] | None:
        """Counts what is new, if an experiment runs, and returns its totals."""
        if self._registry.read().experiment is None:
            self._served.clear()
            return None
        async with self._turn():
            served, self._served = self._served, Counter()
            experiment = self._registry.read().experiment
            if experiment is None:
                return None
            split, ledger = Split(experiment), self._ledger(experiment)
            entries = {
                tombstone(user_id): Entry(split.arm_of(user_id), count)
                for (served_by, user_id), count in served.items()
                if served_by == experiment.id
            }
            position, totals = await asyncio.to_thread(ledger.read)
            reached = await self._read_log(split, position, entries)
            if entries or reached != position:
                totals = await asyncio.to_thread(ledger.add, entries, reached)
            return experiment, totals

    async def _read_log(self, split: Split, position: Position, entries: dict[str, Entry]) -> Position:
        """While the store is down, its events wait in the log."""
        with suppress(StoreDown):
            if not position.store:  # the ledger was deleted, and with it the lists that earlier events answered
                return await self._store.head()
            for _ in range(_MOST_READS):
                news = await self._store.read(position)
                self._credit(split, news, entries)
                position = news.position
                if not news.more:
                    break
                await asyncio.sleep(0)
        return position

    def _credit(self, split: Split, news: News, entries: dict[str, Entry]) -> None:
        entries |= {change.key: Entry() for change in news.changes if change.table == "erased"}
        for event in news.events:
            if self._takes(event, split.experiment) and (list_id := split.list_of(event.user_id, event.request_id)):
                entries.setdefault(tombstone(event.user_id), Entry(split.arm_of(event.user_id))).taken.add(list_id)

    def _takes(self, event: LiveEvent, experiment: Experiment) -> bool:
        if experiment.events:
            return event.event in experiment.events
        return event.event not in (IMPRESSION, DISLIKE) and (event.rating is None or event.rating >= self.lowest_liked)

    def _ledger(self, experiment: Experiment) -> Ledger:
        return Ledger(self.folder / f"{experiment.id}.sqlite", len(experiment.arms))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """The lock is polled, since a thread that waited for it could not be cancelled."""
        with ExitStack() as stack:
            for _ in range(round(_LOCK_PATIENCE_SECONDS / _LOCK_POLL_SECONDS)):
                with suppress(BlockingIOError):
                    stack.enter_context(locked(self.folder / "lock", wait=False))
                    break
                await asyncio.sleep(_LOCK_POLL_SECONDS)
            else:
                raise StoreDown("another worker has held the experiment's ledger for too long")
            yield
