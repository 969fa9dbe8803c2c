"""What one place on a site wants of its lists."""

from pydantic import Field

from recsieve_shared import limits
from recsieve_shared.schemas.filter import Filter
from recsieve_shared.schemas.values import Id, Name
from recsieve_shared.settings.section import Section


class Boost(Section):
    filter: Filter
    """The items to boost."""
    factor: float = Field(gt=0, le=1e6)
    """Multiplies the score by which matching items are ordered. Below 1, it buries them."""


class Pin(Section):
    item_id: Id
    """It is left out for a user who may not be shown it."""
    position: int = Field(1, ge=1, le=limits.DEPTH)
    """Counted from 1, across pages."""


class Diversity(Section):
    field: Name
    """An item attribute. Of a list, each value counts."""
    at_most: int = Field(ge=1)
    """How many items of a page may share a value of the field."""


class Scenario(Section):
    routes: list[str] | None = Field(None, min_length=1)
    """The routes that offer candidates. By default, all of the artifact's."""
    filter: Filter | None = None
    """Holds together with a request's own filter."""
    boosts: tuple[Boost, ...] = ()
    """Move matching items up or down."""
    pins: tuple[Pin, ...] = ()
    """Put items in fixed places."""
    diversity: tuple[Diversity, ...] = ()
    """Keep one brand or category from filling a page."""
