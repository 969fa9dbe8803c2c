"""Sending events and changing the catalogue."""

from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from recsieve_shared import limits
from recsieve_shared.schemas.lists import Body
from recsieve_shared.schemas.values import Attribute, Context, Id, Kind, Name, Number, Scalar, Tags, Time, tidied


class Row(BaseModel):
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)

    _tidied = model_validator(mode="before")(tidied)


class Event(Row):
    """Any other column is context."""

    __pydantic_extra__: dict[Name, Scalar] = Field(init=False)

    user_id: Id
    item_id: Id
    timestamp: Time | None = None
    """By default, when it is received."""
    event: Kind | None = None
    """Its kind, as free text. An `impression` shows no interest, and a `dislike` hides the item for good."""
    rating: Number | None = None
    """One below the middle of its scale counts as seen, and as no liking."""
    event_id: Id | None = None
    """An id counts once, so an event that has one is safe to send again."""
    request_id: Id | None = None
    """Of the list that led to the event. It credits the event to an experiment's arm."""
    context: Context | None = None
    """The same as further columns, for names that the fields above have taken."""


class ItemRow(Row):
    """Any other column is an attribute, and null clears one."""

    __pydantic_extra__: dict[Name, Attribute] = Field(init=False)

    item_id: Id
    tags: Tags | None = None
    """A list, or text joined by `|`."""
    created_at: Time | None = None
    """By default, an item is as old as its first event."""
    available: bool | None = None
    """False keeps the item out of every list."""
    embedding: list[Number] | None = Field(None, max_length=limits.VALUES, fail_fast=True)
    """As long as those that the active model was trained on."""


class UserRow(Row):
    """Any other column is an attribute, and null clears one."""

    __pydantic_extra__: dict[Name, Attribute] = Field(init=False)

    user_id: Id
    tags: Tags | None = None
    """A list, or text joined by `|`."""


class LinkRow(Body):
    user_id: Id
    friend_id: Id
    """Whom the user follows."""
    weight: float = Field(1, ge=0, le=1e30)
    """0 ends the link."""


class EventBatch(Body):
    events: list[Event] = Field(max_length=limits.ROWS, fail_fast=True)


class ItemBatch(Body):
    items: list[ItemRow] = Field(max_length=limits.ROWS, fail_fast=True)


class UserBatch(Body):
    users: list[UserRow] = Field(max_length=limits.ROWS, fail_fast=True)


class LinkBatch(Body):
    links: list[LinkRow] = Field(max_length=limits.ROWS, fail_fast=True)


class Receipt(TypedDict):
    accepted: int
    duplicates: int


class Stored(TypedDict):
    stored: int


class Deleted(TypedDict):
    deleted: str
