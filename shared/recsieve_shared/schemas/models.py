"""The registry over HTTP."""

from pydantic import BaseModel

from recsieve_shared.registry import Summary
from recsieve_shared.schemas.lists import Body


class Activation(Body):
    force: bool = False
    """Activate a model that is plainly worse than the active one. A damaged one is refused all the same."""


class Upload(Activation):
    activate: bool = True
    """False only stores the model, for an experiment or a later activation."""


class Outcome(BaseModel):
    version: str
    active: bool


class Listing(BaseModel, use_attribute_docstrings=True):
    active: str | None
    previous: str | None
    """What a rollback returns to."""
    models: list[Summary]
    """Oldest first."""
