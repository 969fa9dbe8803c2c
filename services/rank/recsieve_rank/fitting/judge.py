"""Turn fitted models into calibrated rankers, and choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from recsieve_rank.fitting.calibration import Mixture, calibrate, mix
from recsieve_rank.fitting.job import Outcome
from recsieve_rank.fitting.objective import loss_for
from recsieve_rank.ranker import Part, Ranker, logits_of
from recsieve_shared.rows import Examples, Schema


@dataclass(frozen=True)
class Fitted:
    ranker: Ranker
    tested: Ranker  # the ranker before any refit, which has not seen the held-out examples
    seconds: float
    loss: float  # held out: log loss for a table, softmax loss for lists
    kept: bool = True  # false for one that `auto` tried and rejected


class Judge:
    """Compares fitted models, alone and blended, on the held-out examples."""

    def __init__(self, schema: Schema, valid: Examples, outcomes: dict[str, Outcome]) -> None:
        self._schema, self._valid, self._outcomes = schema, valid, outcomes
        self._loss = loss_for(valid.labels, valid.weights)
        self._logits = {name: logits_of(outcome.model, valid.rows) for name, outcome in outcomes.items()}

    def best(self, tried: Sequence[str]) -> tuple[str, ...]:
        """A blend costs the time of all its members, so each one more must lower the loss by more than chance would."""
        best: tuple[str, ...] = ()
        for size in range(1, len(tried) + 1):
            challenger = min(combinations(tried, size), key=lambda names: self._mixed(names).loss)
            if not best or _clearly_better(self._mixed(challenger), self._mixed(best)):
                best = challenger
        return best

    def fitted(self, names: Sequence[str]) -> Fitted:
        mixture = self._mixed(names)
        slope, level = calibrate(mixture.logits, self._valid)
        outcomes = [self._outcomes[name] for name in names]
        parts = (Part(one.model, float(slope * weight)) for one, weight in zip(outcomes, mixture.weights, strict=True))
        ranker = Ranker("+".join(names), self._schema, tuple(parts), level)
        return Fitted(ranker, ranker, sum(outcome.seconds for outcome in outcomes), mixture.loss)

    def refitted(self, first: Fitted, outcomes: Sequence[Outcome]) -> Fitted:
        """New models in the places of the old. They have seen the held-out examples, which can't weigh them fairly."""
        parts = tuple(replace(part, model=one.model) for part, one in zip(first.ranker.parts, outcomes, strict=True))
        logits = np.sum([part.weight * logits_of(part.model, self._valid.rows) for part in parts], axis=0, dtype=float)
        ranker = replace(first.ranker, parts=parts, level=calibrate(logits, self._valid, slope=1)[1])
        return replace(first, ranker=ranker, seconds=first.seconds + sum(outcome.seconds for outcome in outcomes))

    def _mixed(self, names: Sequence[str]) -> Mixture:
        return mix([self._logits[name] for name in names], self._loss)


def _clearly_better(challenger: Mixture, holder: Mixture) -> bool:
    gains = holder.losses - challenger.losses
    return gains.sum() > gains.std() * np.sqrt(len(gains))
