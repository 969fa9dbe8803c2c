"""New items with few events, so that they get a chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsieve_recall.catalogue import Catalogue
from recsieve_recall.events import Events
from recsieve_recall.past import Past
from recsieve_recall.people import People
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_shared.arrays import Floats, Ints, grown

_NEWEST = 300


@dataclass(eq=False)
class Fresh(Route):
    columns = ("freshness", "pace")

    newest: Ints
    events: Floats  # [items]

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not past.clock.ticks:
            raise Unfed("needs events with a timestamp")
        offered = np.flatnonzero(past.catalogue.offered).astype(np.int32)
        newest = offered[np.argsort(-past.catalogue.born[offered], kind="stable")[:_NEWEST]]
        return cls(newest, np.bincount(past.liked.items, minlength=past.items).astype(np.float32))

    def retrieve(self, query: Query) -> Offer:
        self.events = grown(self.events, len(query.catalogue.born))

        def evidence(items: Ints) -> Floats:
            youth, events = 1 / (1 + np.maximum(query.now - query.catalogue.born[items], 0)), self.events[items]
            return np.array([youth / np.sqrt(1 + events / 20), youth * events]).T

        return Offer(self.newest, evidence(self.newest)[:, 0].copy(), evidence)

    def observe(self, events: Events, days: Floats, people: People) -> None:
        self.events = grown(self.events, int(events.items.max()) + 1)
        self._admit(np.unique(events.items[self.events[events.items] == 0]))
        np.add.at(self.events, events.items, np.float32(1))

    def put_item(self, item: int, values: Mapping[str, Any], catalogue: Catalogue) -> None:
        if item >= len(self.events) or not self.events[item]:
            self._admit(np.array([item], np.int32))

    def _admit(self, items: Ints) -> None:
        if len(items):
            self.newest = np.concatenate([items, self.newest[~np.isin(self.newest, items)]])[:_NEWEST]
