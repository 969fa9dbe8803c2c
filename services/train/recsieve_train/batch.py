"""Every user's list, as a table."""

import polars as pl
from threadpoolctl import threadpool_limits

from recsieve_shared.progress import Progress, silent
from recsieve_train.trained import Trained

_USERS_AT_ONCE = 1000
_COLUMNS = {"user_id": pl.String, "item_id": pl.String, "rank": pl.Int32, "score": pl.Float32}


def every_list(trained: Trained, n: int, progress: Progress = silent) -> pl.DataFrame:
    """A row for each of a user's items, with ranks from 1."""
    funnel, users, parts = trained.funnel, len(trained.funnel.people.ids), []
    with threadpool_limits(1):
        for first in range(0, users, _USERS_AT_ONCE):
            progress("Listing users", first / users)
            rows = []
            for user in range(first, min(first + _USERS_AT_ONCE, users)):
                user_id = funnel.people.ids[user]
                query = funnel.query(user_id)
                page = zip(*funnel.recommend(trained.rankers[0], query, funnel.gate(query), n), strict=True)
                rows += [(user_id, item_id, rank, score) for rank, (item_id, score) in enumerate(page, 1)]
            parts.append(pl.DataFrame(rows, _COLUMNS, orient="row"))
    progress("Listing users", 1)
    return pl.concat(parts)
