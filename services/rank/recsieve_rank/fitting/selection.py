"""Fit the rankers that were named, and for `auto` keep what does best on held-out data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from recsieve_rank.fitting.job import Job, Outcome
from recsieve_rank.fitting.judge import Fitted, Judge
from recsieve_rank.fitting.processes import run_jobs
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, read, sample
from recsieve_rank.ranker import Level, Part, Ranker
from recsieve_rank.registry import AUTO, RANKERS, check_names
from recsieve_rank.scoring.network import Network
from recsieve_rank.scoring.prior import Prior
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress, silent
from recsieve_shared.rows import Schema
from recsieve_shared.settings.ranker import RankerSettings

AUTO_FOR_LISTS = ("gbdt", "deepfm")
AUTO_FOR_TABLES = ("deepfm", "gbdt", "lr")


def fit_rankers(
    names: Sequence[str],
    schema: Schema,
    train: Sequence[Path],
    valid: Sequence[Path],
    settings: RankerSettings,
    *,
    latest: Sequence[Path] = (),
    device: str = "auto",
    progress: Progress = silent,
) -> list[Fitted]:
    """Each path is an artifact with a section `examples`. Kept rankers come first, in the order named.

    `latest` are more examples to train on, which may overlap `valid`. Every choice is made without them, and then the
    kept rankers are fitted again with them.
    """
    _check_request(names, schema, settings)
    if not _has_both_classes(train):
        raise InputError("a ranker needs examples of both kinds, taken and not taken; give it more data")
    valid = valid if _has_both_classes(valid) else train
    table = read(train[0]).labels.shape[1] == 1
    tried = (AUTO_FOR_TABLES if table else AUTO_FOR_LISTS) if AUTO in names else ()
    every = list(dict.fromkeys(name for name in (*tried, *names) if name != AUTO))
    jobs = {name: Job(name, schema, _texts(train), _texts(valid), settings, device) for name in every}
    outcomes = run_jobs(list(jobs.values()), progress)

    with threadpool_limits(1):
        judge = Judge(schema, sample(valid, HELD_OUT_LISTS), outcomes)
        chosen = [judge.best(tried) if name == AUTO else (name,) for name in names]
        kept = {members: judge.fitted(members) for members in chosen}
        rejected = [replace(judge.fitted([name]), kept=False) for name in tried if (name,) not in kept]
        if latest:
            needed = [name for name in every if any(name in members for members in kept)]
            again = run_jobs([_repeated(jobs[name], outcomes[name], latest) for name in needed], progress)
            kept = {members: judge.refitted(kept[members], [again[name] for name in members]) for members in kept}
        return [*kept.values(), *rejected]


def plain_ranker(schema: Schema, number: str) -> Ranker:
    """Orders by one of the item's numbers, for data too small to learn from."""
    nothing = np.zeros(len(schema.request.numbers), np.float32)
    level = Level(-4.0, Scaler(nothing, nothing, nothing), nothing)
    return Ranker("prior", schema, (Part(Prior(schema.item.numbers.index(number)), 0.25),), level)


def _repeated(job: Job, outcome: Outcome, latest: Sequence[Path]) -> Job:
    forest = outcome.model.encoder.forest if isinstance(outcome.model, Network) else None
    return replace(job, train=job.train + _texts(latest), forest=forest, effort=outcome.effort)


def _texts(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(map(str, paths))


def _has_both_classes(paths: Sequence[Path]) -> bool:
    classes: set[bool] = set()
    for examples in map(read, paths):
        classes.update(np.unique(examples.labels[examples.weights > 0] > 0))
        if len(classes) == 2:
            return True
    return False


def _check_request(names: Sequence[str], schema: Schema, settings: RankerSettings) -> None:
    check_names(names)
    fields = len(schema.request.fields) + len(schema.item.fields)
    for name in (name for name in names if name != AUTO):
        if RANKERS[name].pairwise and fields > limits.PAIRED_FIELDS:
            raise InputError(f"{name} takes at most {limits.PAIRED_FIELDS} fields, not {fields}; choose deepfm or gbdt")
        if RANKERS[name].history and not (schema.history and schema.item.fields):
            raise InputError(f"{name} attends over a user's history, and these rows have none; choose another ranker")
    known = [field.name for field in (*schema.request.fields, *schema.item.fields) if not field.identity]
    for cross in settings.crosses:
        for name in cross:
            if name not in known:
                raise InputError(
                    f"ranker.crosses: there is no field {name!r}; the fields are {', '.join(known) or 'none'}"
                )
