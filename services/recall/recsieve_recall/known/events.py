"""What an event means: how much interest it shows, and whether it hides its item from its user."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Protocol, Self

import numpy as np

from recsieve_shared.arrays import Doubles, Flags, Floats, Ints, in_sorted
from recsieve_shared.vocabulary import MISSING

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

    def joined(self, other: Self) -> Self:
        parts = (np.concatenate([getattr(self, column.name), getattr(other, column.name)]) for column in fields(self))
        both = type(self)(*parts)
        in_order = not (len(self) and len(other)) or self.times[-1] <= other.times[0]
        return both if in_order else both[both.times.argsort(kind="stable")]

    @property
    def pairs(self) -> np.ndarray:
        """One number for each user and item."""
        return self.users.astype(np.int64) << 32 | self.items

    @property
    def liked(self) -> Flags:
        """Events that show interest in an item that their user never disliked."""
        liked = self.interest > 0
        if self.disliked.any():
            critics = np.flatnonzero(np.isin(self.users, self.users[self.disliked], kind="table"))
            pairs = self[critics].pairs
            liked[critics] &= ~in_sorted(np.sort(pairs[self.disliked[critics]]), pairs)
        return liked


class Meaning(NamedTuple):
    interest: float
    seen: bool
    disliked: bool


@dataclass(frozen=True)
class EventRules:
    weights: dict[str, float]
    unit: float  # the lightest weight in the training data, which counts as 1
    seen: list[str] | None  # the kinds that count as seen; None for all but impressions
    lowest_liked: float  # the middle of the rating scale
    repeats: bool

    def weight(self, kind: str | None) -> float:
        return 0.0 if kind in (IMPRESSION, DISLIKE) else self.weights.get(kind or "", 1.0) / self.unit

    def _meaning(self, kind: str | None, low_rating: bool) -> Meaning:
        seen = kind != IMPRESSION if self.seen is None else kind in self.seen
        return Meaning(0.0 if low_rating else self.weight(kind), seen or low_rating, kind == DISLIKE)

    def meaning_of(self, event: Event) -> Meaning:
        low_rating = event.rating is not None and event.rating < self.lowest_liked
        return self._meaning(event.event and event.event.strip().lower(), low_rating)

    def meanings(self, kinds: Sequence[str | None], codes: np.ndarray, ratings: Doubles) -> tuple[Floats, Flags, Flags]:
        """The same as columns, for events whose kinds are `kinds[codes]`. A missing rating is NaN."""
        interest, seen, disliked = _columns([self._meaning(kind, low) for kind in kinds for low in (False, True)])
        rows = 2 * codes + (ratings < self.lowest_liked)
        return interest[rows], seen[rows], disliked[rows]

    def read(self, events: Sequence[Event], users: Sequence[int], items: Sequence[int]) -> Events:
        """Live events, given in any order, without those whose item has no number."""
        times = [event.timestamp for event in events]
        order = sorted((place for place, item in enumerate(items) if item != MISSING), key=times.__getitem__)
        return Events(
            np.array([users[place] for place in order], np.int32),
            np.array([items[place] for place in order], np.int32),
            np.array([times[place] for place in order], np.float64),
            *_columns([self.meaning_of(events[place]) for place in order]),
            context=np.empty((len(order), 0), np.int32),
        )


def _columns(meanings: Sequence[Meaning]) -> tuple[Floats, Flags, Flags]:
    interest, seen, disliked = zip(*meanings, strict=True) if meanings else ((), (), ())
    return np.array(interest, np.float32), np.array(seen, bool), np.array(disliked, bool)


NO_EVENTS = Events(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), *_columns([]), np.empty((0, 0), np.int32))
