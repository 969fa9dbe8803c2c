"""What routes are fitted on: the data as it stood at one moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.clock import Clock
from recsieve_recall.known.context import Context
from recsieve_recall.known.events import EventRules, Events
from recsieve_recall.known.people import People
from recsieve_recall.known.traits import Traits
from recsieve_recall.learned.neighbours import co_occurrences
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Floats, Longs


@dataclass(frozen=True)
class Past:
    """Tables that several routes start from are computed once, when first asked for."""

    liked: Events
    days: Floats  # of each liked event
    taken: Ragged  # each user's distinct liked items, newest first, and few enough that a bot is one more user
    ordered: bool  # the order of a user's events means something
    clock: Clock
    rules: EventRules
    catalogue: Catalogue
    people: People
    traits: Traits  # of users
    context: Context
    vectors: Floats | None  # [items, dimensions], the items' own; zero where an item has none

    @property
    def items(self) -> int:
        return len(self.catalogue.ids)

    @cached_property
    def takers(self) -> Ragged:
        """Each item's users: `taken`, the other way round. Those for whom it is the most recent come first."""
        users, places = self.taken.entries()
        order = np.argsort((places - self.taken.spans[users, 0]).astype(np.int16), kind="stable")
        return Ragged.grouped(self.taken.values[order], self.items, users[order])

    @cached_property
    def popularity(self) -> Longs:
        """How many users took each item."""
        return self.takers.lengths

    @cached_property
    def neighbours(self) -> Ragged:
        return co_occurrences(self.taken, self.takers)
