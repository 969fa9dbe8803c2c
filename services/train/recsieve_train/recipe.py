"""How a model was asked to be trained, which its artifact keeps so that the next one can be trained alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import ValidationError

from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.settings import Settings

_TRAINING_TABLES = {"events", "recall", "ranker"}


@dataclass(frozen=True)
class Recipe:
    """The funnel itself knows its context and its rule on repeats."""

    rankers: tuple[str, ...] = ("auto",)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # only the keys that were set

    @classmethod
    def of(cls, rankers: Sequence[str], settings: Settings) -> Self:
        return cls(tuple(rankers), _stated(settings))

    def settings_under(self, newer: Settings) -> Settings:
        """Each key that `newer` sets, and the recipe's for the others."""
        stated = _stated(newer)
        tables = {name: self.settings.get(name, {}) | stated.get(name, {}) for name in _TRAINING_TABLES}
        try:
            return Settings.model_validate(tables | {"store": newer.store})
        except ValidationError as error:
            raise InputError(f"the active model's settings: {first_cause(error)}; give that key in --config") from error


def _stated(settings: Settings) -> dict[str, dict[str, Any]]:
    tables = settings.model_dump(mode="json", include=_TRAINING_TABLES, exclude_unset=True)
    return {name: keys for name, keys in tables.items() if keys}
