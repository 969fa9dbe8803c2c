"""What every store does. A write is all or nothing, and is stored when it returns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from recsieve_shared.live import Change, LiveEvent
from recsieve_shared.schemas.writes import Event

FORMAT_VERSION = 1
CHANGES_PER_READ = 500
EVENTS_PER_READ = 1000  # few enough that taking them in holds up no request for long
ROWS_PER_EXPORT = 4000
CHANGE_BYTES_PER_PAGE = 1 << 20  # a page ends with the row that passes this; one with an embedding has tens of kB


class StoreDown(Exception):
    """The store can't be reached or written now. A write that raised this may or may not have been stored."""


class StoreUnfit(StoreDown):
    """The store can't be used until someone changes it or the settings, so a service doesn't start on it."""


def newer_format(found: int, store: object) -> StoreUnfit:
    return StoreUnfit(f"{store}: holds live state in the newer format {found}; upgrade recsieve to use it")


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


class EventPage(NamedTuple):
    lines: bytes  # each a LiveEvent as a JSON array, joined by commas
    last: int  # the number up to which the page accounts for every event
    missing: int = 0  # events whose archived file is gone


class Store(Protocol):
    async def add_events(self, events: Sequence[Event]) -> int:
        """Returns how many were new, by `event_id`."""

    async def history(self, user_id: str, most: int | None = None) -> list[LiveEvent]:
        """The user's latest events other than impressions, in order of arrival, without their ids and context.

        They are at most `user_events`, and at most `most`, which is above 0 and takes only a few values.
        """

    async def put(self, changes: Sequence[Change]) -> None:
        """Lay each row over what was put for its key before."""

    async def erase(self, user_id: str) -> None:
        """Drop the user's events, attributes and links, and leave a tombstone."""

    async def head(self) -> Position:
        """The end of the log."""

    async def read(self, after: Position) -> News:
        """The next part of the log. A reader that is far behind skips to the latest `log_events` events."""

    async def earlier_stores(self) -> dict[str, int]:
        """Stores that lost their data but left archived events, each with the last one's number."""

    async def export_events(self, store: str, after: int, through: int) -> EventPage:
        """The next events of this store or an earlier one, however old, and none that has been erased."""

    async def export_changes(self, after: int) -> bytes:
        """The next changes, for `unpack_changes`."""

    async def tidy(self) -> None:
        """Do the upkeep that is too slow for a request. Any number of workers may call this at any time."""

    async def close(self) -> None: ...
