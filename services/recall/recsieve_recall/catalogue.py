"""The items: their ids, which of them may be offered, and what is known about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from recsieve_recall.attributes import Attributes, Numbers
from recsieve_recall.clock import Clock
from recsieve_shared.arrays import Flags, Floats, grown
from recsieve_shared.vocabulary import MISSING, Vocabulary


@dataclass(eq=False)
class Catalogue:
    """Arrays have a row for each id, and may have spare rows after those."""

    ids: Vocabulary
    closed: bool  # an items table was given, so an id that is only in events isn't shown
    offered: Flags
    born: Floats  # the day of an item's `created_at`, or else of its first event
    attributes: Attributes

    def __post_init__(self) -> None:
        if not self.offered.shape == self.born.shape == (len(self.ids),):
            raise ValueError("the catalogue's arrays don't match its ids")

    def number(self, item_id: str, clock: Clock) -> int:
        """The item's number, which is new if the item is."""
        item = self.ids.number(item_id)
        if item == MISSING:
            item = self.ids.add(item_id)
            self.offered, self.born = grown(self.offered, item + 1), grown(self.born, item + 1)
            self.offered[item], self.born[item] = not self.closed, clock.now
        return item

    def put(self, item: int, values: Mapping[str, Any], clock: Clock) -> None:
        self.attributes.put(item, values)
        self.offered[item] = self.attributes.get(item, "available") not in (False, 0)
        created = self.attributes.columns.get("created_at")
        if isinstance(created, Numbers) and created.get(item):
            self.born[item] = clock.day_of(np.array([created.values[item]]))[0]
