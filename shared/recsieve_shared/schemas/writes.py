"""Sending events and changing the catalogue."""

from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from recsieve_shared import limits
from recsieve_shared.schemas.lists import Body
from recsieve_shared.schemas.values import Attribute, Context, Id, Kind, Name, Number, Scalar, Tags, Time, tidied


class Row(BaseModel):
    model_config = ConfigDict(extra="allow")

    _tidied = model_validator(mode="before")(tidied)


class Event(Row):
    """Any other column is context."""

    __pydantic_extra__: dict[Name, Scalar] = Field(init=False)

    user_id: Id
    item_id: Id
    timestamp: Time | None = None
    event: Kind | None = None
    rating: Number | None = None
    event_id: Id | None = None
    request_id: Id | None = None
    context: Context | None = None


class ItemRow(Row):
    """Any other column is an attribute, and null clears one."""

    __pydantic_extra__: dict[Name, Attribute] = Field(init=False)

    item_id: Id
    tags: Tags | None = None
    created_at: Time | None = None
    available: bool | None = None
    embedding: list[Number] | None = Field(None, max_length=limits.VALUES, fail_fast=True)


class UserRow(Row):
    """Any other column is an attribute, and null clears one."""

    __pydantic_extra__: dict[Name, Attribute] = Field(init=False)

    user_id: Id
    tags: Tags | None = None


class LinkRow(Body):
    user_id: Id
    friend_id: Id
    weight: float = Field(1, ge=0, le=1e30)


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
