"""What an event means: how much interest it shows, and whether it hides its item from its user."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Protocol, Self

import numpy as np

from recsieve_shared.arrays import Doubles, Flags, Floats, Ints

IMPRESSION = "impression"
DISLIKE = "dislike"


class Event(Protocol):
    """An event as the service receives it."""

    @property
    def user_id(self) -> str: ...
    @property
    def item_id(self) -> str: ...
    @property
    def timestamp(self) -> float: ...
    @property
    def event(self) -> str | None: ...
    @property
    def rating(self) -> float | None: ...


@dataclass(frozen=True)
class Events:
    """Events as columns, oldest first."""

    users: Ints
    items: Ints
    times: Doubles  # Unix seconds, or 0 where events have no times
    interest: Floats  # 0 for an impression, a dislike or a low rating
    seen: Flags
    disliked: Flags
    context: Ints  # [events, context fields]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @property
    def pairs(self) -> np.ndarray:
        """One number for each user and item."""
        return self.users.astype(np.int64) << 32 | self.items

    @property
    def liked(self) -> Flags:
        """Events that show interest in an item that their user never disliked."""
        liked = self.interest > 0
        if self.disliked.any():
            liked &= ~np.isin(self.pairs, self.pairs[self.disliked])
        return liked


@dataclass(frozen=True)
class EventRules:
    weights: dict[str, float]
    unit: float  # the lightest weight in the training data, which counts as 1
    seen: list[str] | None  # the kinds that count as seen; None for all but impressions
    lowest_liked: float  # the middle of the rating scale
    repeats: bool

    def weight(self, kind: str | None) -> float:
        return 0.0 if kind in (IMPRESSION, DISLIKE) else self.weights.get(kind or "", 1.0) / self.unit

    def meaning(self, kinds: Sequence[str | None], codes: np.ndarray, ratings: Doubles) -> tuple[Floats, Flags, Flags]:
        """Interest, seen and disliked, of events whose kinds are `kinds[codes]`. A missing rating is NaN."""
        low = ratings < self.lowest_liked
        interest = np.array([self.weight(kind) for kind in kinds], np.float32)[codes] * ~low
        seen = np.array([kind != IMPRESSION if self.seen is None else kind in self.seen for kind in kinds], bool)
        return interest, seen[codes] | low, np.array([kind == DISLIKE for kind in kinds], bool)[codes]

    def read(self, events: Sequence[Event], users: Ints, items: Ints) -> Events:
        """Live events, given in any order, without those whose item has no number."""
        times = np.array([event.timestamp for event in events], np.float64)
        ratings = np.array([event.rating for event in events], np.float64)
        kinds = [event.event and event.event.strip().lower() for event in events]
        meaning = self.meaning(kinds, np.arange(len(events)), ratings)
        order = np.argsort(times, kind="stable")
        return Events(users, items, times, *meaning, np.empty((len(events), 0), np.int32))[order[items[order] >= 0]]
