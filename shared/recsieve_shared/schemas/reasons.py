"""Why an item is on a page, or isn't, and what each stage of the funnel did."""

from typing import Literal, NotRequired

from pydantic import with_config
from typing_extensions import TypedDict

described = with_config(use_attribute_docstrings=True)  # a field's docstring is its description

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


@described
class Cause(TypedDict):
    kind: CauseKind
    """An item of the user's, a tag, a friend, an attribute of the user, or a part of the context."""
    value: str | None
    """The id, the tag or the name. Null for a deleted item, and for a friend unless the admin key asks."""
    title: NotRequired[str]
    """An item's title, if it has one."""
    share: float
    """How much of the route's score goes when this is left out, from 0 to 1."""


@described
class Reason(TypedDict):
    route: str
    place: int
    """Among the items that the route brought, from 1."""
    because: list[Cause]
    """The strongest first. Empty if the route's score depends on no one thing about the user."""
    text: str
    """The reason as a sentence."""


@described
class Effect(TypedDict):
    cause: str
    """A route whose evidence the ranker weighed, `attribute`, `bursts`, `boost` or `pin`."""
    change: float
    """The score with this cause, less the score without it. A boost's is to the figure that orders the page."""
    text: str
    """The effect as a sentence."""


@described
class StageTrace(TypedDict):
    name: str
    ms: float
    items: int | None
    """How many items left the stage."""


@described
class RouteTrace(TypedDict):
    name: str
    ms: float
    """Timed on a second call."""
    offered: int
    """Items that it gave a score."""
    brought: int
    """Of those offered, the best that may be shown, up to the route's quota."""
    candidates: int
    """Of those brought, the ones that reached the ranker."""
    shown: int
    """Of those, the ones on the page."""


@described
class Trace(TypedDict):
    available: int
    """Items in the catalogue that are available."""
    stages: list[StageTrace]
    """In order: store, recall, features, rank, page, and the time that explaining took."""
    routes: list[RouteTrace]
