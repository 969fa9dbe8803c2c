"""A trained ranker, as it is stored and served."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Discriminator
from scipy.special import expit

from recsieve_rank.scoring.forest import Forest
from recsieve_rank.scoring.lists import blank, pieces
from recsieve_rank.scoring.network import Network
from recsieve_rank.scoring.prior import Prior
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Rows, Schema

Model = Annotated[Forest | Network | Prior, Discriminator("kind")]


@dataclass(frozen=True)
class Part:
    model: Model
    weight: float


@dataclass(frozen=True)
class Level:
    """What is added to every logit of a list. Training compares a list's candidates only with each other."""

    intercept: float
    scaler: Scaler
    slopes: Floats  # one for each of the request's numbers

    def __call__(self, rows: Rows) -> Floats:
        return self.scaler(rows.request_numbers) @ self.slopes + np.float32(self.intercept)


@dataclass(frozen=True)
class Ranker:
    """The weighted sum of its parts' logits, and the list's level, give a calibrated probability."""

    name: str
    schema: Schema
    parts: tuple[Part, ...]
    level: Level

    def __post_init__(self) -> None:
        if not self.parts or not all(part.weight > 0 for part in self.parts):
            raise ValueError("a ranker needs parts, each with a positive weight")
        # Scoring a row shows that the parts fit the schema, and leaves them warm.
        scores = self.score(blank(self.schema))
        if scores.shape != (1, 1) or not np.isfinite(scores).all():
            raise ValueError("it doesn't give a candidate one finite score")

    @cached_property
    def needs_history(self) -> bool:
        return any(isinstance(part.model, Network) and part.model.encoder.history > 0 for part in self.parts)

    def score(self, rows: Rows) -> Floats:
        """[L, C]: the probability that the user takes each candidate."""
        self._check(rows)
        logits = self.level(rows)[:, None]
        for part in self.parts:
            logits = logits + np.float32(part.weight) * logits_of(part.model, rows)
        return expit(logits)

    @cached_property
    def _widths(self) -> tuple[int, int, int, int]:
        request, item = self.schema.request, self.schema.item
        return len(request.numbers), request.slots, len(item.numbers), item.slots

    def _check(self, rows: Rows) -> None:
        request_numbers, request_slots, numbers, slots = self._widths
        lists, candidates = (*rows.numbers.shape, 0, 0)[:2]
        places = self.schema.history if self.needs_history or rows.history.size else rows.history.shape[1]
        expected = {
            "request_numbers": ((lists, request_numbers), np.float32),
            "request_codes": ((lists, request_slots), np.int32),
            "history": ((lists, places, slots), np.int32),
            "numbers": ((lists, candidates, numbers), np.float32),
            "codes": ((lists, candidates, slots), np.int32),
        }
        for name, (shape, dtype) in expected.items():
            array = getattr(rows, name)
            if array.shape != shape or array.dtype != dtype:
                raise ValueError(f"{name} is {array.dtype} {array.shape}; {self.name} reads {np.dtype(dtype)} {shape}")


def logits_of(model: Model, rows: Rows) -> Floats:
    """[L, C], uncalibrated."""
    logits = [model.logits(piece) for piece in pieces(rows)]
    return np.concatenate(logits or [np.zeros(0, np.float32)]).reshape(rows.numbers.shape[:2])
