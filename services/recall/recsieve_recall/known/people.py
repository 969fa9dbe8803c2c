"""The users: what each has done, who their friends are, and what is known about them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.attributes import Attributes
from recsieve_recall.known.clock import Clock
from recsieve_recall.known.events import Events
from recsieve_recall.known.history import History
from recsieve_recall.tables.lookup import absent
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.tally import NOTHING, Tally
from recsieve_shared.arrays import Floats, Ints, Longs
from recsieve_shared.kernel import kernel
from recsieve_shared.vocabulary import Vocabulary

HISTORY_LENGTH = 1000
ACTIVITY_LENGTH = 64
MOST_FRIENDS = 200

_MOST_TAKEN = 500  # caps a bot's weight at that of a heavy user
_ACTIVITY_HALF_LIFE = 14.0  # days


@dataclass(eq=False)
class People:
    ids: Vocabulary
    history: Ragged  # liked events up to training, newest first; weights: day, interest
    seen: Ragged  # sorted items, disliked ones included
    disliked: Ragged  # sorted items
    activity: Ragged  # each user's latest distinct items, kept up live for others' lists; see `_activity_weights`
    friends: Ragged  # closest first; weights: closeness
    attributes: Attributes
    tombstones: Longs  # [users], by which an erasure finds its user

    @classmethod
    def fit(
        cls,
        ids: Vocabulary,
        events: Events,
        liked: Events,
        days: Floats,
        friends: Ragged,
        attributes: Attributes,
        tombstones: Longs,
    ) -> tuple[Self, Ragged]:
        """Also each user's latest distinct liked items, newest first, which routes are fitted on."""
        liked = liked[np.arange(len(liked))[::-1]]
        weights = np.column_stack([days[::-1], liked.interest])
        history = Ragged.grouped(liked.users, len(ids), liked.items, weights).head(HISTORY_LENGTH)
        newest = np.sort(np.unique(liked.pairs, return_index=True)[1])
        taken = Ragged.grouped(liked.users[newest], len(ids), liked.items[newest], weights[newest]).head(_MOST_TAKEN)
        activity = taken.head(ACTIVITY_LENGTH)
        activity.weights = _activity_weights(activity.weights[:, 0], activity.lengths.repeat(activity.lengths))
        seen, disliked = (
            Ragged.of_pairs(events.pairs[marked], len(ids))
            for marked in (events.seen | events.disliked, events.disliked)
        )
        return cls(ids, history, seen, disliked, activity, friends, attributes, tombstones), taken

    def history_of(self, user: int, later: Events | None, recent: Ints, clock: Clock) -> History:
        """The trained history, then the user's later events, then the request's recent items."""
        span = self.history.span(user)
        items, events = self.history.values[span], self.history.weights[span]
        if later:
            days = clock.day_of(later.times)
            items, events = _with_later(items, events, later.items, days, later.interest)
        if len(recent):
            items = np.concatenate([recent[::-1], items])
            events = np.concatenate([np.full((len(recent), 2), (clock.now, 1), np.float32), events])
        if later or len(recent):
            disliked = np.concatenate([self.disliked[user], later.items[later.disliked] if later else NOTHING])
            if len(disliked):
                kept = absent(items, disliked)
                items, events = items[kept], events[kept]
        return History.of(items[:HISTORY_LENGTH], events[:HISTORY_LENGTH], clock.now)

    def votes(self, voters: Ints, views: Floats, own: Ints, now: float) -> Tally:
        """What these users took, ever and lately."""
        tally = Tally(self.activity, voters, views, own)
        if now:
            tally.rescale(slice(views.shape[1], None), 1 / float(_recency(now)))
        return tally

    def observe(self, events: Events, days: Floats) -> None:
        """Let friends and similar users see what was just taken."""
        liked = events.liked
        users, items = events.users[liked], events.items[liked]
        _, places, added = np.unique(users, return_inverse=True, return_counts=True)
        counts = np.minimum(self.activity.lengths_of(users) + added[places], ACTIVITY_LENGTH)
        self.activity.push(users, items, _activity_weights(days[liked], counts), ACTIVITY_LENGTH)
        for user, item in zip(events.users[events.disliked], events.items[events.disliked], strict=True):
            self.activity.remove(user, item)

    def befriend(self, user: int, friend: int, closeness: float) -> None:
        """A closeness of 0 ends the link."""
        if closeness > 0 and user != friend:
            self.friends.put_first(user, friend, closeness, MOST_FRIENDS)
        else:
            self.friends.remove(user, friend)

    def erase(self, user: int) -> None:
        """Others' links, and routes' tables, still hold the number. It is retired, so that they lead to no one."""
        self.ids.retire(user)
        for table in (self.history, self.seen, self.disliked, self.activity, self.friends):
            table.put(user, [])
        self.attributes.put(user, dict.fromkeys(self.attributes.columns))


@kernel
def _with_later(items: Ints, events: Floats, later: Ints, days: Floats, interest: Floats) -> tuple[Ints, Floats]:
    """Merges by day, since an event may be sent long after it happened. `later` is oldest first, unlike the rest."""
    room = len(items) + min(len(later), HISTORY_LENGTH)
    merged, merged_events = np.empty(room, np.int32), np.empty((room, 2), np.float32)
    trained, live, used = 0, len(later) - 1, 0
    while used < room and (live >= 0 or trained < len(items)):
        if live >= 0 and (trained == len(items) or days[live] >= events[trained, 0]):
            merged[used], merged_events[used, 0], merged_events[used, 1] = later[live], days[live], interest[live]
            used, live = used + (interest[live] > 0), live - 1
        else:
            merged[used] = items[trained]
            merged_events[used, 0], merged_events[used, 1] = events[trained, 0], events[trained, 1]
            used, trained = used + 1, trained + 1
    return merged[:used], merged_events[:used]


def _activity_weights(days: np.ndarray, counts: np.ndarray) -> Floats:
    """[events, 2]: a vote that is shared among the `counts` items of its user, and the same vote by its recency."""
    votes = counts**-0.5
    return np.column_stack([votes, votes * _recency(days)]).astype(np.float32)


def _recency(days: np.ndarray | float) -> np.ndarray:
    """Grows with the day in place of decaying with age, so that stored weights never change."""
    return np.exp2(np.minimum(np.maximum(days / _ACTIVITY_HALF_LIFE, -60), 60))
