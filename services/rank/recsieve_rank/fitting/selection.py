"""Fit the rankers that were named, and for `auto` keep what does best on held-out data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from recsieve_rank.fitting.calibration import Mixture, calibrate, mix
from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.objective import loss_for
from recsieve_rank.fitting.processes import Outcome, run_jobs
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, read, sample
from recsieve_rank.ranker import Level, Part, Ranker, logits_of
from recsieve_rank.registry import AUTO, RANKERS, check_names
from recsieve_rank.scoring.prior import Prior
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress, silent
from recsieve_shared.rows import Examples, Schema
from recsieve_shared.settings.ranker import RankerSettings

AUTO_FOR_LISTS = ("gbdt", "deepfm")
AUTO_FOR_TABLES = ("deepfm", "gbdt", "lr")


@dataclass(frozen=True)
class Fitted:
    ranker: Ranker
    seconds: float
    loss: float  # held out: log loss for a table, softmax loss for lists
    kept: bool = True  # false for one that `auto` tried and rejected


def fit_rankers(
    names: Sequence[str],
    schema: Schema,
    train: Sequence[Path],
    valid: Sequence[Path],
    settings: RankerSettings,
    *,
    device: str = "auto",
    progress: Progress = silent,
) -> list[Fitted]:
    """Each path is an artifact with a section `examples`. Kept rankers come first, in the order named."""
    _check_request(names, schema, settings)
    if not _has_both_classes(train):
        raise InputError("a ranker needs examples of both kinds, taken and not taken; give it more data")
    valid = valid if _has_both_classes(valid) else train
    table = read(train[0]).labels.shape[1] == 1
    tried = (AUTO_FOR_TABLES if table else AUTO_FOR_LISTS) if AUTO in names else ()
    every = list(dict.fromkeys(name for name in (*tried, *names) if name != AUTO))
    jobs = [Job(name, schema, tuple(map(str, train)), tuple(map(str, valid)), settings, device) for name in every]
    outcomes = dict(zip(every, run_jobs(jobs, progress), strict=True))

    with threadpool_limits(1):
        judge = _Judge(schema, sample(valid, HELD_OUT_LISTS), outcomes)
        kept = dict.fromkeys(judge.best(tried) if name == AUTO else (name,) for name in names)
        rejected = [(name,) for name in tried if (name,) not in kept]
        return [*map(judge.fitted, kept), *(replace(judge.fitted(one), kept=False) for one in rejected)]


def plain_ranker(schema: Schema, number: str) -> Ranker:
    """Orders by one of the item's numbers, for data too small to learn from."""
    nothing = np.zeros(len(schema.request.numbers), np.float32)
    level = Level(-4.0, Scaler(nothing, nothing, nothing), nothing)
    return Ranker("prior", schema, (Part(Prior(schema.item.numbers.index(number)), 0.25),), level)


class _Judge:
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
        return Fitted(ranker, sum(outcome.seconds for outcome in outcomes), mixture.loss)

    def _mixed(self, names: Sequence[str]) -> Mixture:
        return mix([self._logits[name] for name in names], self._loss)


def _clearly_better(challenger: Mixture, holder: Mixture) -> bool:
    gains = holder.losses - challenger.losses
    return gains.sum() > gains.std() * np.sqrt(len(gains))


def _has_both_classes(paths: Sequence[Path]) -> bool:
    classes: set[bool] = set()
    for examples in map(read, paths):
        classes.update(np.unique(examples.labels[examples.weights > 0] > 0))
        if len(classes) == 2:
            return True
    return False


def _check_request(names: Sequence[str], schema: Schema, settings: RankerSettings) -> None:
    check_names(names)
    for name in names:
        if name != AUTO and RANKERS[name].history and not (schema.history and schema.item.fields):
            raise InputError(f"{name} attends over a user's history, and these rows have none; choose another ranker")
    known = [field.name for field in (*schema.request.fields, *schema.item.fields) if not field.identity]
    for cross in settings.crosses:
        for name in cross:
            if name not in known:
                raise InputError(
                    f"ranker.crosses: there is no field {name!r}; the fields are {', '.join(known) or 'none'}"
                )
