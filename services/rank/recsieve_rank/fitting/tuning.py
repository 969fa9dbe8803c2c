"""Sizes and training settings that suit the data, for whatever the user left unset."""

import math
from dataclasses import dataclass

from recsieve_rank.fitting.census import Census
from recsieve_rank.fitting.job import Job


@dataclass(frozen=True)
class Tuning:
    dim: int
    hidden: list[int]
    cin: list[int]
    batch: int  # lists in a step
    steps: int  # at most
    check_every: int  # steps between looks at the held-out loss
    rate: float  # of the layers
    decay: float
    spread: float  # of the vectors at the start; near zero, products of three fields would have no gradient
    table_rate: float
    vector_l2: float
    wide_l2: float
    min_count: int  # a value met less often is unknown
    forget: float  # the share of values that are shown as unknown, which trains that row

    @property
    def wide_layers(self) -> bool:
        """Only such layers gain from fewer bits: bfloat16 in training, and integers in serving."""
        return max(self.hidden) >= 256


def tuning_for(job: Job, census: Census) -> Tuning:
    return _for_table(job, census) if census.table else _for_lists(job, census)


def _for_table(job: Job, census: Census) -> Tuning:
    """The more terms a logit adds up, the smaller each should be, so penalties grow with the number of fields."""
    settings, rows, fields = job.settings, census.lists, max(len(census.item.by_field), 1)
    values = sum(map(len, census.item.by_field))
    batch = settings.batch_size or min(4096, max(64, 2 ** round(math.log2(2 * math.sqrt(rows)))))
    per_epoch = math.ceil(rows / batch)
    epochs = settings.epochs or min(20, max(2, int(20_000_000 / job.recipe.cost / rows)))
    vector_l2 = fields**1.3
    # A few fields with many rows can afford, and need, long vectors.
    roomy = rows >= 100_000 and values <= 200_000
    return Tuning(
        dim=settings.embedding_dim or (min(64, 16 * max(1, 12 // fields)) if roomy else 16),
        hidden=settings.hidden or [128, 64],
        cin=settings.cin or [16, 16],
        batch=batch,
        steps=per_epoch * epochs,
        check_every=min(max(per_epoch // 2, 20), 1000),
        rate=settings.learning_rate or 2e-3,
        decay=0.01,
        spread=0.3 / math.sqrt(vector_l2),
        table_rate=0.7 / math.sqrt(vector_l2),
        vector_l2=vector_l2 if settings.l2 is None else settings.l2 * rows,
        wide_l2=0.5 * (fields + len(settings.crosses) + job.recipe.all_pairs * math.comb(fields, 2)),
        min_count=2 if rows < 1_000_000 else 10,
        forget=min(0.1, max(0.01, 1000 / rows)),
    )


def _for_lists(job: Job, census: Census) -> Tuning:
    """The signal is in the numbers. Fields overfit and drift, so they are held back hard."""
    settings, lists = job.settings, census.lists
    batch = settings.batch_size or (64 if lists > 8000 else 32)
    per_epoch = math.ceil(lists / batch)
    steps = min(max(16 * per_epoch, 300), int(6000 / job.recipe.cost))
    steps = per_epoch * settings.epochs if settings.epochs else steps
    return Tuning(
        dim=settings.embedding_dim or 16,
        hidden=settings.hidden or [64, 32],
        cin=settings.cin or [16, 16],
        batch=batch,
        steps=steps,
        check_every=max(steps // 12, 1),
        rate=settings.learning_rate or 2e-3,
        decay=0.05,
        spread=0.1,
        table_rate=0.05,
        vector_l2=30 if settings.l2 is None else settings.l2 * lists,
        wide_l2=50,
        min_count=20,
        forget=0.1,
    )
