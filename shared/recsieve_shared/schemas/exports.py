"""The pages that `recsieve export` reads."""

from pydantic import BaseModel, Field

from recsieve_shared.schemas.lists import Body
from recsieve_shared.schemas.values import Name

_MOST = 2**53  # Redis's scripts count in doubles


class Extent(BaseModel, use_attribute_docstrings=True):
    """Where the store's log ends just now."""

    format: int
    store: str
    last_change: int
    last_event: int
    earlier_stores: dict[str, int]
    """Stores that lost their data but left archived events, each with the last one's number."""


class ChangeRange(Body):
    store: Name
    """A name from `GET /v1/export`."""
    after: int = Field(0, ge=0, le=_MOST)
    """The number of the last entry that has been read."""


class EventRange(ChangeRange):
    through: int = Field(ge=1, le=_MOST)
    """The number of the last event that is wanted."""
