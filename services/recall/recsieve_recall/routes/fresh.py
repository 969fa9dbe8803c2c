"""New items with few events, so that they get a chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.events import Events
from recsieve_recall.known.people import People
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import ItemChange, Offer, Route, Unfed
from recsieve_shared.arrays import Floats, Ints, grown

_NEWEST = 300


@dataclass(eq=False)
class Fresh(Route):
    columns = ("freshness", "pace")

    newest: Ints
    events: Floats  # [items]

    def __post_init__(self) -> None:
        if ((self.newest < 0) | (self.newest >= len(self.events))).any():
            raise ValueError("a new item doesn't exist")

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not past.clock.ticks:
            raise Unfed("needs events with a timestamp")
        newest = _newest(np.arange(past.items, dtype=np.int32), past.catalogue)
        return cls(newest, np.bincount(past.liked.items, minlength=past.items).astype(np.float32))

    def retrieve(self, query: Query) -> Offer:
        def evidence(items: Ints) -> Floats:
            youth, events = 1 / (1 + np.maximum(query.now - query.catalogue.born[items], 0)), self.events[items]
            return np.array([youth / np.sqrt(1 + events / 20), youth * events]).T

        return Offer(self.newest, evidence(self.newest)[:, 0].copy(), evidence)

    def observe(self, events: Events, days: Floats, people: People) -> None:
        np.add.at(self.events, events.items, np.float32(1))

    def put_item(self, change: ItemChange) -> None:
        self.events = grown(self.events, change.item + 1)
        if change.appeared or "created_at" in change.values:
            items = np.concatenate([[change.item], self.newest[self.newest != change.item]], dtype=np.int32)
            self.newest = _newest(items, change.catalogue)


def _newest(items: Ints, catalogue: Catalogue) -> Ints:
    items = items[catalogue.showable[items]]
    return items[np.argsort(-catalogue.born[items], kind="stable")[:_NEWEST]]
