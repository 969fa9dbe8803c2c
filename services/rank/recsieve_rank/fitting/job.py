"""What a fitting process is asked to do, and what comes of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Discriminator

from recsieve_rank.registry import RANKERS, Recipe
from recsieve_rank.scoring.forest import Forest
from recsieve_rank.scoring.network import Network
from recsieve_shared.rows import Schema
from recsieve_shared.settings.ranker import RankerSettings


@dataclass(frozen=True)
class Job:
    name: str
    schema: Schema
    train: tuple[str, ...]
    valid: tuple[str, ...]
    settings: RankerSettings
    device: str
    threads: int = 1
    forest: Forest | None = None  # the frozen trees of a hybrid, once they are fitted
    effort: float | None = None  # an earlier fit's, to repeat without looking at `valid`

    @property
    def recipe(self) -> Recipe:
        return RANKERS[self.name]

    @property
    def train_paths(self) -> list[Path]:
        return list(map(Path, self.train))

    @property
    def valid_paths(self) -> list[Path]:
        return list(map(Path, self.valid))

    @property
    def wants_trees(self) -> bool:
        return self.recipe.trees > 0 and self.forest is None


@dataclass(frozen=True)
class Outcome:
    model: Annotated[Forest | Network, Discriminator("kind")]
    effort: float  # where early stopping fell: trees per list for a forest, epochs for a network
    seconds: float = 0
