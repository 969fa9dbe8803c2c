"""Asking for lists and scores."""

from typing import Annotated, Any, NotRequired

import orjson
from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from recsieve_shared import limits
from recsieve_shared.schemas.filter import Filter
from recsieve_shared.schemas.reasons import Effect, Outcome, Reason, Trace, described
from recsieve_shared.schemas.values import Context, Id, Ids, Name, TableRow, Time, refusal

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
    """Just viewed, or in the cart; oldest first. They shape the list, and are left out of it."""
    context: Context | None = None
    """Such as `{"device": "mobile"}`. Only the columns that training was told of count."""
    timestamp: Time | None = None
    """The time for `hour` and `weekday`. By default, now."""


class ListRequest(Visit):
    exclude: Ids | None = None
    """Ids to leave out."""
    exclude_seen: bool | None = None
    """Overrides the artifact's rule on repeats."""
    filter: Filter | None = None
    """Conditions on item attributes, all of which must hold."""
    cursor: str | None = None
    """`next_cursor` of the page before."""
    scenario: Name | None = None
    """A set of routes, filter, boosts, pins and diversity rules from the settings."""


class RecommendRequest(ListRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "42", "n": 10}]})

    n: Count = 10
    """The page has exactly this many distinct items, whenever that many may be shown."""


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
    """The item that the others should be like."""


class WhyNotRequest(RecommendRequest):
    """The request whose list the item is missing from."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"user_id": "42", "item_id": "7"}]})

    item_id: Id
    """The item that is missing."""


class RecallRequest(ListRequest):
    n: Count | None = None
    """By default, as many candidates as the ranker would be given."""


class RankRequest(Visit):
    item_ids: Ids
    """The items to sort."""


class PredictRequest(Body):
    rows: list[TableRow] = Field(max_length=limits.ROWS, fail_fast=True)
    """With the columns of the table that the model was trained on."""
    ranker: Name | None = None
    """One of the artifact's rankers. By default, its first."""


@described
class Item(TypedDict):
    item_id: str
    score: float
    """The estimated probability that the user takes the item."""
    routes: list[str]
    """Those that brought it."""
    fields: NotRequired[dict[str, Any]]
    """The attributes that were asked for. One that the item lacks is null."""
    reasons: NotRequired[list[Reason]]
    """With `explain`: one for each route that brought it."""
    effects: NotRequired[list[Effect]]
    """With `explain`: what moved its score."""


class Stamp(TypedDict):
    """Docstrings of fields aren't inherited, so these are described in their types."""

    request_id: Annotated[str, Field(description="Send it with the events that follow from this answer.")]
    model: Annotated[str, Field(description="The version that answered.")]
    degraded: Annotated[list[str], Field(description="The parts that failed: `store`, `ranker` or a route.")]
    arm: NotRequired[Annotated[str, Field(description="The user's arm, in an experiment.")]]


@described
class Page(Stamp):
    ranker: str | None
    """Null if the ranker failed."""
    items: list[Item]
    """Best first."""
    next_cursor: str | None
    """Null when there is no further page."""
    why_short: NotRequired[str]
    """What left the page with fewer items than were asked for."""
    trace: NotRequired[Trace]
    """With `explain`."""


@described
class Verdict(Stamp):
    item_id: str
    outcome: Outcome
    text: str
    """The outcome as a sentence."""
    rank: int | None
    """Its place among the candidates by score, or the place that it would have had. Null if it may not be shown."""
    score: float | None
    reasons: list[Reason]
    effects: list[Effect]


@described
class Candidate(TypedDict):
    item_id: str
    routes: dict[str, float]
    """Those that brought it, and what each scored it."""
    reasons: NotRequired[list[Reason]]
    """With `explain`."""
    effects: NotRequired[list[Effect]]
    """Empty, since nothing was ranked."""


@described
class Recalled(Stamp):
    candidates: list[Candidate]
    """The most promising first."""
    trace: NotRequired[Trace]
    """With `explain`."""


@described
class Scores(TypedDict):
    model: str
    ranker: str
    scores: list[float]
    """A probability for each row, in order."""
