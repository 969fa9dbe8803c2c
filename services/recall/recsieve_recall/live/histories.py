"""A user's live events, at a cost that doesn't grow with their number."""

from bisect import bisect
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import NamedTuple

from recsieve_recall.known.events import Events
from recsieve_shared.live import LiveEvent

LATEST = 256  # events, which a request reads from the store

_KEPT_USERS = 200
_KEPT_SECONDS = 60.0  # so that what the store has let go lapses here too

# A user's last so many events, or with None all of them. It answers None while the store is down.
Read = Callable[[int | None], Awaitable[list[LiveEvent] | None]]
AsArrays = Callable[[list[LiveEvent]], Events]


class _Kept(NamedTuple):
    events: Events
    last: LiveEvent
    until: float


class Histories:
    """Few users have more than LATEST events. Theirs are read whole now and then, and kept as arrays."""

    def __init__(self) -> None:
        self._kept: dict[str | None, _Kept] = {}

    async def of(self, user_id: str | None, read: Read, as_arrays: AsArrays, taken_in: int) -> Events | None:
        """None if the store is down. `taken_in` is the number of the last event that the model has been told of."""
        latest = await read(LATEST)
        if latest is None:
            return None
        if len(latest) < LATEST:
            return as_arrays(latest)

        kept = self._kept.get(user_id)
        if kept and monotonic() < kept.until and kept.last in latest:
            return kept.events.joined(as_arrays(latest[latest.index(kept.last) + 1 :]))
        whole = await read(None)
        if whole is None:
            return None
        # Events that the model hasn't taken in stay out, since their items may not have numbers yet.
        cut = bisect(whole, taken_in, key=lambda event: event.number)
        older, newest = whole[:cut], whole[cut:]
        events = as_arrays(older)
        if older:
            self._keep(user_id, _Kept(events, older[-1], monotonic() + _KEPT_SECONDS))
        return events.joined(as_arrays(newest))

    def forget(self, user_id: str | None) -> None:
        self._kept.pop(user_id, None)

    def _keep(self, user_id: str | None, kept: _Kept) -> None:
        self.forget(user_id)
        self._kept[user_id] = kept
        if len(self._kept) > _KEPT_USERS:
            del self._kept[next(iter(self._kept))]
