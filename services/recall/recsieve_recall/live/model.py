"""One artifact in one worker, with what has happened since training laid over it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recsieve_recall import updates
from recsieve_recall.bursts import Bursts
from recsieve_recall.cursor import Checksums
from recsieve_recall.events import DISLIKE
from recsieve_recall.filters import Filters
from recsieve_recall.funnel import Funnel, Scorer
from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, LiveEvent, tombstone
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
        self.ids_when_loaded = self.ids
        self._added = added
        self._tombstones = np.empty(0, np.uint64)  # of the users, by number, as far as an erasure has needed them

    @property
    def ids(self) -> int:
        return len(self.funnel.people.ids) + len(self.funnel.catalogue.ids)

    def unheld(self, events: list[LiveEvent]) -> list[LiveEvent]:
        """Without the events that training had: those from before its last one that were already here when it came.

        Counting a dislike twice does no harm, so none is taken on trust.
        """
        last_time = self.funnel.last_time
        if last_time is None:
            return events
        return [
            event
            for event in events
            if event.timestamp > last_time or event.received > self._added or event.event == DISLIKE
        ]

    def apply(self, news: News) -> None:
        for change in news.changes:
            _attempt(self._apply_change, change)
        if events := self.unheld(news.events):
            _attempt(updates.observe, self.funnel, events)
            _attempt(self.bursts.observe, events)
        self.position = news.position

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
                for user in self._users_under(change.key):
                    updates.erase_user(self.funnel, self.funnel.people.ids[user])

    def _users_under(self, stone: str) -> list[int]:
        ids = self.funnel.people.ids
        if unhashed := range(len(self._tombstones), len(ids)):
            more = np.array([int(tombstone(ids[user]), 16) for user in unhashed], np.uint64)
            self._tombstones = np.concatenate([self._tombstones, more])
        return np.flatnonzero(self._tombstones == np.uint64(int(stone, 16))).tolist()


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
