"""Sizes and training settings that suit the data, for whatever the user left unset."""

import math
from dataclasses import dataclass

from recsieve_rank.registry import Recipe
from recsieve_shared.settings.ranker import RankerSettings


@dataclass(frozen=True)
class Plan:
    hidden: list[int]
    cin: list[int]
    batch: int  # lists in a step
    steps: int  # at most
    check_every: int  # steps between looks at the held-out loss
    patience: int  # looks without a gain before training stops
    rate: float
    decay: float
    table_rate: float
    vector_l2: float
    wide_l2: float
    min_count: int  # a value met less often is unknown
    forget: (
        float  # the share of values shown as unknown, which trains that row and keeps the others from being leant on
    )


def plan_for(recipe: Recipe, settings: RankerSettings, lists: int, table: bool) -> Plan:
    if table:
        batch = settings.batch_size or min(4096, max(64, 2 ** round(math.log2(2 * math.sqrt(lists)))))
        per_epoch = math.ceil(lists / batch)
        steps = per_epoch * (settings.epochs or min(20, max(2, 20_000_000 // lists)))
        return Plan(
            hidden=settings.hidden or [128, 64],
            cin=settings.cin or [16, 16],
            batch=batch,
            steps=steps,
            check_every=min(max(per_epoch // 2, 10), 1000),
            patience=3,
            rate=settings.learning_rate or 2e-3,
            decay=0.01,
            table_rate=0.05,
            vector_l2=3 if settings.l2 is None else settings.l2 * lists,
            wide_l2=15,
            min_count=2 if lists < 1_000_000 else 10,
            forget=0.01,
        )
    batch = settings.batch_size or (64 if lists > 8000 else 32)
    per_epoch = math.ceil(lists / batch)
    steps = per_epoch * settings.epochs if settings.epochs else min(max(8 * per_epoch, 300), int(6000 / recipe.cost))
    return Plan(
        hidden=settings.hidden or [64, 32],
        cin=settings.cin or [16, 16],
        batch=batch,
        steps=steps,
        check_every=max(steps // 12, 1),
        patience=3,
        rate=settings.learning_rate or 3e-3,
        decay=0.05,
        table_rate=0.02,
        vector_l2=30 if settings.l2 is None else settings.l2 * lists,
        wide_l2=50,
        min_count=20,
        forget=0.2,
    )
