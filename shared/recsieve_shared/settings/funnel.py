"""What events mean, and how candidates are recalled."""

from typing import Annotated

from pydantic import Field

from recsieve_shared import limits
from recsieve_shared.settings.section import Section


class EventSettings(Section):
    weights: dict[str, Annotated[float, Field(ge=0, le=1000)]] = Field(
        {"cart": 3, "addtocart": 3, "add_to_cart": 3, "purchase": 5, "transaction": 5, "buy": 5}
    )
    """How much interest each kind of event shows. A kind that isn't named weighs 1."""
    seen: list[str] | None = None
    """The kinds of event that hide an item from its user. By default, all but `impression`."""
    rating_scale: tuple[float, float] | None = None
    """The lowest and the highest rating. By default, the narrowest usual scale that holds the data."""


class RecallSettings(Section):
    candidates: int = Field(300, ge=1, le=limits.CANDIDATES)
    """How many items the ranker scores per request."""
    routes: list[str] | None = Field(None, min_length=1)
    """Exactly these routes. By default, those that help on held-out data."""
