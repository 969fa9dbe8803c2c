"""A trained recommender, on its way into an artifact or out of one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from recsieve_rank.ranker import Ranker
from recsieve_recall.funnel import Funnel
from recsieve_recall.probes import record_probes
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.evaluation import Evaluation
from recsieve_train.recipe import Recipe


@dataclass(frozen=True)
class Trained:
    funnel: Funnel
    rankers: list[Ranker]  # the first serves
    evaluation: Evaluation
    recipe: Recipe = field(default_factory=Recipe)

    @classmethod
    def load(cls, path: Path) -> Self:
        artifact = Artifact(path)
        funnel, rankers = artifact.section("funnel", Funnel), artifact.section("rankers", list[Ranker])
        recipe = artifact.section("recipe", Recipe) if "recipe" in artifact else Recipe()
        return cls(funnel, rankers, artifact.section("evaluation", Evaluation), recipe)

    def save(self, path: Path) -> str:
        """Returns the artifact's version."""
        return write_artifact(path, vars(self) | {"probes": record_probes(self.funnel, self.rankers[0])})
