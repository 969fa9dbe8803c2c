"""What the console asks of the service, beyond the endpoints that every client has."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from recsieve_shared import limits
from recsieve_shared.schemas.lists import Body
from recsieve_shared.schemas.values import Id, Name

Span = Literal["5m", "1h", "24h"]


class Shop(BaseModel):
    """What the active recommender knows."""

    items: int
    users: int
    fields: list[str]
    """The items' attributes that the console shows."""
    picture: str | None
    """The one of `fields` that holds a picture's address."""
    context: dict[str, list[str]]
    """Each context column, with some of its values."""


class Overview(BaseModel):
    model: str | None
    rankers: list[str]
    scenarios: list[str]
    shop: Shop | None
    """There is none without a model, or with a click model."""


class Card(BaseModel):
    item_id: str
    fields: dict[str, Any]


class ItemSearch(Body):
    text: Name
    """An item's id, or words of its title."""
    n: int = Field(8, ge=1, le=limits.PAGE)


class Cards(BaseModel):
    items: list[Card]


class UserLookup(Body):
    user_id: Id
    n: int = Field(30, ge=1, le=limits.PAGE)


class Step(Card):
    """An event of a user's."""

    event: str | None = None
    """Its kind, which only events since training keep."""
    received: float | None = None
    """In seconds since 1970, if it came since training."""
    days_ago: float | None = None
    """On the data's clock, if training saw it and it had a time."""


class Profile(BaseModel):
    attributes: dict[str, Any]
    friends: int
    events: int
    """How many of the user's events shape their lists."""
    history: list[Step]
    """The latest of those, newest first."""
    degraded: bool
    """The store is down, so events since training are missing."""


class TrafficQuery(Body):
    span: Span = "5m"


class Stretch(BaseModel):
    """What all workers together did between two times, which are in seconds since 1970."""

    start: float
    end: float
    answered: int
    """Requests for lists or scores."""
    failed: int
    """Such requests that were refused, or that failed."""
    median_ms: float | None
    p99_ms: float | None
    degraded: dict[str, int]
    """Answers that were given without each part."""
    events: int
    clicks: float
    """Events with a list's `request_id`, other than impressions and dislikes."""


class Traffic(BaseModel):
    seconds: int
    """The length of the span. A service that started lately has less to show."""
    stretches: list[Stretch]
    total: Stretch
    stage_ms: dict[str, float]
    """The mean time in each stage of the funnel."""
    route_items: dict[str, int]
    """Items served that each route had offered."""
