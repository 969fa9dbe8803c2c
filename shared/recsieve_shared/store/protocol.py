"""What every store does. A write is all or nothing, and is stored when it returns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from recsieve_shared.live import Change, LiveEvent
from recsieve_shared.schemas.writes import Event

FORMAT_VERSION = 1
CHANGES_PER_READ = 500
EVENTS_PER_READ = 1000  # few enough that taking them in holds up no request for long


class StoreDown(Exception):
    """The store can't be reached or written now. A write that raised this may or may not have been stored."""


class Position(NamedTuple):
    """How far a reader has come. One from another store, or from before a store lost its data, starts over."""

    store: str = ""
    change: int = 0
    event: int = 0


class News(NamedTuple):
    """Changes come first: there are no events while more changes wait."""

    changes: list[Change]
    events: list[LiveEvent]
    position: Position
    more: bool


class Store(Protocol):
    async def add_events(self, events: Sequence[Event]) -> int:
        """Returns how many were new, by `event_id`."""

    async def history(self, user_id: str) -> list[LiveEvent]:
        """The user's latest events other than impressions, in order of arrival."""

    async def put(self, changes: Sequence[Change]) -> None:
        """Lay each row over what was put for its key before."""

    async def erase(self, user_id: str) -> None:
        """Drop the user's events, attributes and links, and leave a tombstone."""

    async def read(self, after: Position) -> News:
        """The next part of the log. A reader that is far behind skips to the latest `log_events` events."""

    async def tidy(self) -> None:
        """Do the upkeep that is too slow for a request. Any number of workers may call this at any time."""

    async def close(self) -> None: ...
