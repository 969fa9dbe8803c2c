"""The sizes of rankers, and how they are trained. What is left unset is chosen to suit the data."""

from typing import Annotated

from pydantic import Field

from recsieve_shared.settings.section import Section


class RankerSettings(Section):
    embedding_dim: int | None = Field(None, ge=1, le=256)
    """How many numbers stand for each field."""
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] | None = Field(None, min_length=1, max_length=8)
    """The widths of the MLP's layers."""
    cin: list[Annotated[int, Field(ge=1, le=512)]] | None = Field(None, min_length=1, max_length=4)
    """How many maps each layer of the CIN has."""
    crosses: list[Annotated[list[str], Field(min_length=2, max_length=3)]] = Field([], max_length=64)
    """Pairs or triples of fields. Each combination of their values gets a weight in a ranker's linear part."""
    learning_rate: float | None = Field(None, gt=0)
    """The step size for a network's layers."""
    l2: float | None = Field(None, ge=0)
    """Weight decay on embeddings, against the mean loss."""
    batch_size: int | None = Field(None, ge=1, le=65536)
    """How many lists, or rows of a table, make one step."""
    epochs: int | None = Field(None, ge=1, le=1000)
    """The most passes over the data. Training stops sooner when the held-out loss no longer falls."""


# The settings of Wu and Yu's Atte-xDeepFM paper.
PAPER = RankerSettings(
    embedding_dim=16, hidden=[512, 256, 128], cin=[128, 128], learning_rate=4e-4, l2=2e-6, batch_size=4096, epochs=5
)
