"""The items: their ids, which of them may be shown, and what is known about them."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recsieve_recall.known.attributes import Attributes, Numbers
from recsieve_recall.known.clock import Clock
from recsieve_shared.arrays import Flags, Floats, Ints, grown
from recsieve_shared.vocabulary import Vocabulary

# An item stays new until the clock can date it, so its age is the same whether changes come live or are replayed.
_UNBORN = np.float32(1e9)


@dataclass(eq=False)
class Catalogue:
    """Arrays have a row for each id, and may have spare rows after those."""

    ids: Vocabulary
    only_listed: bool  # an items table was given, so an id that is only in events isn't shown
    showable: Flags
    born: Floats  # the day of an item's `created_at`, or else of its first event
    undated: Flags  # training saw neither, so the item counts as old until it gets one
    attributes: Attributes
    deleted: set[int] = field(default_factory=set, init=False)
    _due: list[tuple[float, int]] = field(default_factory=list, init=False)  # a heap: items created after the clock

    def __post_init__(self) -> None:
        if not self.showable.shape == self.born.shape == self.undated.shape == (len(self.ids),):
            raise ValueError("the catalogue's arrays don't match its ids")

    def add(self, item_id: str) -> int:
        """Number an id that is new."""
        item = self.ids.add(item_id)
        self.showable, self.born, self.undated = (
            grown(one, item + 1) for one in (self.showable, self.born, self.undated)
        )
        self.showable[item], self.born[item] = not self.only_listed, _UNBORN
        return item

    def put(self, item: int, values: Mapping[str, Any], clock: Clock) -> None:
        created = self.attributes.get(item, "created_at")
        self.attributes.put(item, values)
        self.deleted.discard(item)
        self.showable[item] = self.attributes.get(item, "available") not in (False, 0)
        column = self.attributes.columns.get("created_at")
        if isinstance(column, Numbers) and clock.ticks and column.get(item) not in (None, created):
            self.born[item], self.undated[item] = _UNBORN, False
            heapq.heappush(self._due, (float(column.values[item]), item))
            self._date_those_due(clock)

    def delete(self, item: int) -> None:
        self.showable[item] = False
        self.deleted.add(item)

    def observe(self, items: Ints, days: Floats, clock: Clock) -> None:
        """Date the items that the clock has reached, and those with no date that have their first event."""
        self._date_those_due(clock)
        self.born[items[self.undated[items]]] = _UNBORN
        self.undated[items] = False
        unborn = self.born[items] == _UNBORN
        np.minimum.at(self.born, items[unborn], days[unborn])

    def _date_those_due(self, clock: Clock) -> None:
        while self._due and self._due[0][0] <= clock.times[-1]:
            created, item = heapq.heappop(self._due)
            self.born[item] = clock.day_of(np.array([created]))[0]
