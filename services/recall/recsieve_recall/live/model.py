"""One artifact in one worker, with what has happened since training laid over it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recsieve_recall.funnel import Funnel, Scorer
from recsieve_recall.known.attributes import Words
from recsieve_recall.known.clock import DAY
from recsieve_recall.known.events import DISLIKE, Events
from recsieve_recall.live import updates
from recsieve_recall.live.bursts import Bursts
from recsieve_recall.live.histories import Histories, Read
from recsieve_recall.pages.cursor import Checksums
from recsieve_recall.pages.filters import Filters
from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, LiveEvent, tombstones
from recsieve_shared.rows import Schema
from recsieve_shared.store.protocol import News, Position
from recsieve_shared.table import TableEncoder
from recsieve_shared.web.refusal import Refusal

log = logging.getLogger("recsieve")


class Ranker(Scorer, Protocol):
    @property
    def name(self) -> str: ...
    @property
    def schema(self) -> Schema: ...


class LiveFunnel:
    def __init__(self, funnel: Funnel, added: float) -> None:
        """`added` is when the artifact came to this state folder."""
        self.funnel = funnel
        self.filters = Filters(funnel.catalogue, funnel.clock)
        self.checksums = Checksums(funnel.catalogue.ids)
        self.bursts = Bursts(funnel)
        self.position = Position()
        self.texts_when_loaded = self.texts
        self._added = added
        self._histories = Histories()
        self._tombstones = funnel.people.tombstones  # grows as erasures need those of later users
        self._erased: set[str] = set()

    @property
    def texts(self) -> int:
        """How many ids and attribute values the funnel remembers."""
        tables = self.funnel.people, self.funnel.catalogue
        columns = (column for table in tables for column in table.attributes.columns.values())
        return sum(len(table.ids) for table in tables) + sum(
            len(one.words) for one in columns if isinstance(one, Words)
        )

    async def later_events(self, user_id: str | None, read: Read) -> Events | None:
        """The user's events since training, or None if the store is down."""
        return await self._histories.of(user_id, read, self._as_arrays, self.position.event)

    def _as_arrays(self, events: list[LiveEvent]) -> Events:
        return self.funnel.as_arrays(self.since_training(events))

    def since_training(self, events: list[LiveEvent]) -> list[LiveEvent]:
        """The events that the artifact doesn't hold. One that is dated in the future happened when it was received."""
        return [
            event if event.timestamp <= event.received + DAY else event._replace(timestamp=event.received)
            for event in events
            if event.received > self._added or not self._trained_on(event)
        ]

    def _trained_on(self, event: LiveEvent) -> bool:
        """Of an event that was here before the artifact came. What it held of an erased user is gone."""
        funnel = self.funnel
        if event.user_id in self._erased:
            return False
        if self.position.store in funnel.last_event_by_store:
            return event.number <= funnel.last_event_by_store[self.position.store]
        # Without an export of this store it is a guess, and counting a dislike twice does no harm.
        if event.event == DISLIKE:
            return False
        if funnel.last_time is not None:
            return event.timestamp <= funnel.last_time
        return funnel.catalogue.ids.number(event.item_id) in funnel.people.seen[funnel.people.ids.number(event.user_id)]

    def apply(self, news: News) -> None:
        self.position = news.position
        for change in news.changes:
            _attempt(self._apply_change, change)
        # These are in the model's trends, even those of erased users.
        counted = self.funnel.last_event_by_store.get(news.position.store, 0)
        if events := self.since_training([event for event in news.events if event.number > counted]):
            _attempt(updates.observe, self.funnel, events)
            _attempt(self.bursts.observe, events)

    def _apply_change(self, change: Change) -> None:
        match change.table:
            case "items" if change.deleted:
                updates.delete_item(self.funnel, change.row["item_id"])
            case "items":
                updates.put_items(self.funnel, [change.row])
                self.filters.note_change(self.funnel.catalogue.ids.number(change.row["item_id"]))
            case "users":
                updates.put_users(self.funnel, [change.row])
            case "links":
                updates.put_links(self.funnel, [change.row])
            case "erased":
                for user_id in self._users_under(change.key):
                    updates.erase_user(self.funnel, user_id)
                    self._histories.forget(user_id)
                    self._erased.add(user_id)

    def _users_under(self, stone: str) -> set[str]:
        ids = self.funnel.people.ids
        if unhashed := range(len(self._tombstones), len(ids)):
            self._tombstones = np.concatenate([self._tombstones, tombstones(ids[user] for user in unhashed)])
        users = np.flatnonzero(self._tombstones == np.frombuffer(bytes.fromhex(stone), np.int64))
        return {ids[user] for user in users.tolist()}


@dataclass(frozen=True)
class Model:
    """A recommender has `live`, and a click model from `recsieve ctr train` has `table`."""

    version: str
    rankers: Sequence[Ranker]
    live: LiveFunnel | None = None
    table: TableEncoder | None = None

    def ranker(self, name: str | None) -> Ranker:
        for ranker in self.rankers:
            if name in (None, ranker.name):
                return ranker
        names = ", ".join(ranker.name for ranker in self.rankers)
        raise InputError(f"ranker: model {self.version} has no ranker {name!r}; it has {names}")

    def recommender(self) -> LiveFunnel:
        if self.live is None:
            raise Refusal(409, f"model {self.version} is a click model, so it answers only /v1/predict")
        return self.live


def _attempt(update: Callable[..., None], *arguments: object) -> None:
    """An entry that can't be applied must not hold up the deletions behind it in the log."""
    try:
        update(*arguments)
    except Exception:
        log.exception("an entry of the log could not be applied")
