"""Asking for lists and scores."""

from typing import Annotated, Any, NotRequired

import orjson
from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from recsieve_shared import limits
from recsieve_shared.schemas.filter import Filter
from recsieve_shared.schemas.reasons import Effect, Outcome, Reason, Trace
from recsieve_shared.schemas.values import Attribute, Context, Id, Ids, Name, Time, refusal

Count = Annotated[int, Field(ge=1, le=limits.PAGE)]


class Body(BaseModel):
    """A misspelt field is an error, and a field's docstring is its description."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class ListOptions(Body):
    fields: list[Name] | None = Field(None, max_length=limits.COLUMNS, fail_fast=True)
    """Item attributes to return with each id."""
    ranker: Name | None = None
    """One of the artifact's rankers. By default, its first."""
    explain: bool = False
    """Adds each item's reasons and each stage's time."""


class Visit(ListOptions):
    user_id: Id | None = None
    """A guest or a stranger gets a full list too."""
    recent_items: Ids | None = None
    """Just viewed, or in the cart; oldest first."""
    context: Context | None = None
    timestamp: Time | None = None
    """The time for `hour` and `weekday`. By default, now."""


class ListRequest(Visit):
    exclude: Ids | None = None
    exclude_seen: bool | None = None
    """Overrides the artifact's rule on repeats."""
    filter: Filter | None = None
    cursor: str | None = None
    """`next_cursor` of the page before."""
    scenario: Name | None = None
    """A set of routes, filter, boosts, pins and diversity rules from the settings."""


class RecommendRequest(ListRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "42", "n": 10}]})

    n: Count = 10


class RecommendQuery(RecommendRequest):
    """As a query string spells it: a list repeats its name, and `filter` and `context` are JSON."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, query: dict[str, Any]) -> dict[str, Any]:
        query = {name: value for name, value in query.items() if value}
        for name, value in query.items():
            if name in ("filter", "context"):
                try:
                    query[name] = orjson.loads(value)
                except orjson.JSONDecodeError as error:
                    raise refusal(f"{name}: should be one JSON object") from error
            elif name in ("fields", "exclude", "recent_items") and isinstance(value, str):
                query[name] = value.split(",") if name == "fields" else [value]
        return query


class SimilarRequest(RecommendRequest):
    """`user_id` and `recent_items` only say what to leave out."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"item_id": "42", "n": 10}]})

    item_id: Id


class WhyNotRequest(RecommendRequest):
    """The request whose list the item is missing from."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "42", "item_id": "7"}]})

    item_id: Id


class RecallRequest(ListRequest):
    n: Count | None = None
    """By default, as many candidates as the ranker would be given."""


class RankRequest(Visit):
    item_ids: Ids


class PredictRequest(Body):
    rows: list[dict[str, Attribute]] = Field(max_length=limits.ROWS, fail_fast=True)
    ranker: Name | None = None


class Item(TypedDict):
    item_id: str
    score: float
    routes: list[str]
    fields: NotRequired[dict[str, Any]]
    reasons: NotRequired[list[Reason]]
    effects: NotRequired[list[Effect]]


class Stamp(TypedDict):
    request_id: str
    model: str
    degraded: list[str]
    arm: NotRequired[str]


class Page(Stamp):
    ranker: str | None
    items: list[Item]
    next_cursor: str | None
    why_short: NotRequired[str]
    trace: NotRequired[Trace]


class Verdict(Stamp):
    item_id: str
    outcome: Outcome
    text: str
    rank: int | None
    score: float | None
    reasons: list[Reason]
    effects: list[Effect]


class Candidate(TypedDict):
    item_id: str
    routes: dict[str, float]
    reasons: NotRequired[list[Reason]]
    effects: NotRequired[list[Effect]]


class Recalled(Stamp):
    candidates: list[Candidate]
    trace: NotRequired[Trace]


class Scores(TypedDict):
    model: str
    ranker: str
    scores: list[float]
