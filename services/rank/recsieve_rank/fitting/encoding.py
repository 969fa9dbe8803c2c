"""Fit a network's encoder: its scalers, its tables' rows and its crosses."""

from itertools import combinations, product

import numpy as np

from recsieve_rank.fitting.census import Census
from recsieve_rank.fitting.job import Job
from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.row_map import RowMap
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared import limits
from recsieve_shared.arrays import Ints
from recsieve_shared.errors import InputError

_MOST_BUCKETS = 1 << 22


def fit_encoder(job: Job, census: Census, min_count: int) -> Encoder:
    request, item = (
        RowMap.fit(counts.side, counts.by_field, min_count=min_count, identity=job.recipe.history)
        for counts in (census.request, census.item)
    )
    crosses = _crosses(job, request, item)
    buckets = min(_MOST_BUCKETS, 4 * census.lists * len(crosses))
    scalers = Scaler.fit(census.request_numbers), Scaler.fit(census.numbers)
    return Encoder(*scalers, request, item, crosses, buckets, job.schema.history * job.recipe.history, job.forest)


def _crosses(job: Job, request: RowMap, item: RowMap) -> Ints:
    fields = request.fields + item.fields
    starts = np.cumsum([0, *(field.slots for field in fields)])
    names = [field.name for field in fields]
    # A name that both sides have stands for each of them.
    named = (
        tuple(sorted(cross))
        for wanted in job.settings.crosses
        for cross in product(*([place for place, name in enumerate(names) if name == one] for one in wanted))
    )
    chosen = sorted({*named, *(combinations(range(len(fields)), 2) if job.recipe.all_pairs else ())})
    chosen = [cross for cross in chosen if cross[-1] >= len(request.fields)]  # The rest can't change a list's order.
    if sum(np.prod([fields[field].slots for field in cross], dtype=float) for cross in chosen) > limits.CROSSED_VALUES:
        raise InputError(
            f"{job.name} would cross over {limits.CROSSED_VALUES:,} values per row; use fewer fields or crosses"
        )
    slots = (one for cross in chosen for one in product(*(range(starts[field], starts[field + 1]) for field in cross)))
    return np.array([(*cross, cross[-1])[:3] for cross in slots], np.int32).reshape(-1, 3)
