"""Why an item is on a page, or isn't, and what each stage of the funnel did."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

CauseKind = Literal["item", "tag", "friend", "attribute", "context"]
Outcome = Literal[
    "shown",
    "unknown",
    "not_in_catalogue",
    "deleted",
    "unavailable",
    "disliked",
    "seen",
    "excluded",
    "earlier_page",
    "filtered",
    "not_recalled",
    "ranked",
    "rule",
]


class Cause(TypedDict):
    kind: CauseKind
    """An item of the user's, a tag, a friend, an attribute of the user, or a part of the context."""
    value: str | None
    """The id, the tag or the name. Only the admin key is told a friend's id."""
    title: NotRequired[str]
    """An item's title, if it has one."""
    share: float
    """How much of the route's score goes when this is left out, from 0 to 1."""


class Reason(TypedDict):
    route: str
    place: int
    """Among the items that the route brought, from 1."""
    because: list[Cause]
    """The strongest first. Empty if the route's score depends on no one thing about the user."""
    text: str


class Effect(TypedDict):
    cause: str
    """A route whose evidence the ranker weighed, `attribute`, `bursts`, `boost` or `pin`."""
    change: float
    """The score with this cause, less the score without it. A boost's is to the figure that orders the page."""
    text: str


class StageTrace(TypedDict):
    name: str
    ms: float
    items: int | None
    """How many items left the stage."""


class RouteTrace(TypedDict):
    name: str
    ms: float
    """Timed on a second call."""
    offered: int
    brought: int
    """Of those offered, the best that may be shown, up to the route's quota."""
    candidates: int
    """Of those brought, the ones that reached the ranker."""
    shown: int


class Trace(TypedDict):
    available: int
    """Items in the catalogue that are available."""
    stages: list[StageTrace]
    """In order: store, recall, features, rank, page, and the time that explaining took."""
    routes: list[RouteTrace]
