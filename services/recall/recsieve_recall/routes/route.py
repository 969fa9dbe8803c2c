"""What every route is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.events import Events
from recsieve_recall.known.people import People
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.tables.columns import side_by_side
from recsieve_recall.tables.tally import NOTHING, Tally
from recsieve_shared.arrays import Floats, Ints

Evidence = Callable[[Ints], Floats]  # any items → [items, columns], whichever route brought them


class Unfed(Exception):
    """The data can't feed a route. The message says what it would need."""


class Offer(NamedTuple):
    """A route's answer to one query. It needn't mind what may be shown: the merge sees to that."""

    items: Ints  # distinct, in any order
    scores: Floats  # higher is better, and only positive ones count
    evidence: Evidence

    @classmethod
    def of(cls, tally: Tally) -> Self:
        return cls(tally.items, tally.scores, tally.evidence)

    @classmethod
    def only_evidence(cls, evidence: Evidence) -> Self:
        return cls(NOTHING, np.empty(0, np.float32), evidence)

    @classmethod
    def empty(cls, columns: int) -> Self:
        return cls.only_evidence(no_evidence(columns))


def no_evidence(columns: int) -> Evidence:
    return lambda items: np.zeros((len(items), columns), np.float32)


def combined(first: Offer, second: Offer) -> Offer:
    """The offer of a route with two sources, whose scores are on one scale. Their evidence lies side by side."""

    def evidence(items: Ints) -> Floats:
        return side_by_side([first.evidence(items), second.evidence(items)])

    if not len(first.items) or not len(second.items):
        return (first if len(first.items) else second)._replace(evidence=evidence)
    items, places = np.unique(np.concatenate([first.items, second.items]), return_inverse=True)
    scores = np.bincount(places, np.concatenate([first.scores, second.scores]))
    return Offer(items, scores.astype(np.float32), evidence)


class ItemChange(NamedTuple):
    item: int
    values: Mapping[str, Any]  # which the catalogue has just taken; none for an id that an event brought
    appeared: bool  # it may be shown, and couldn't be before
    catalogue: Catalogue


class Route(ABC):
    """A source of candidates: a dataclass of arrays, which the artifact stores as it is."""

    columns: ClassVar[tuple[str, ...]]  # the names of its evidence
    follows_items: ClassVar[bool] = False  # its offers resemble the history's items, so it can answer `similar`

    @classmethod
    @abstractmethod
    def fit(cls, past: Past) -> Self:
        """Raises Unfed if the data lacks what the route needs."""

    @abstractmethod
    def retrieve(self, query: Query) -> Offer: ...

    def observe(self, events: Events, days: Floats, people: People) -> None:  # noqa: B027
        """Learn of liked events since training, which `people` doesn't hold yet."""

    def put_item(self, change: ItemChange) -> None:  # noqa: B027
        """Learn of an item that is new, or has changed. No other method meets an item before this one has."""
