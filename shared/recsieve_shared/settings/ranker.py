"""The sizes of rankers."""

from recsieve_shared.settings.section import Section


class RankerSettings(Section):
    embedding_dim: int = 16
    """How many numbers stand for each field."""
