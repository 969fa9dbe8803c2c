"""Every user's list, as a table."""

from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from recsieve_shared.cores import cores
from recsieve_shared.progress import Progress, silent
from recsieve_train.trained import Trained

_USERS_AT_ONCE = 1000
_USERS_PER_PROCESS = 10_000  # with fewer, starting a process takes as long as it saves
_COLUMNS = {"user_id": pl.String, "item_id": pl.String, "rank": pl.Int32, "score": pl.Float32}


def every_list(trained: Trained, n: int, progress: Progress = silent) -> pl.DataFrame:
    """A row for each of a user's items, with ranks from 1."""
    groups = _groups(trained)
    return _gathered((_lists(trained, n, users) for users in groups), len(groups), progress)


def every_list_on_all_cores(artifact: Path, n: int, progress: Progress = silent) -> pl.DataFrame:
    """The same table. The processes share the artifact's memory."""
    trained = Trained.load(artifact)
    processes = min(cores(), len(trained.funnel.people.ids) // _USERS_PER_PROCESS)
    if processes < 2:
        return every_list(trained, n, progress)
    groups = _groups(trained)
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return _gathered(pool.map(partial(_lists_from_file, artifact, n), groups), len(groups), progress)


def _groups(trained: Trained) -> list[range]:
    users = range(len(trained.funnel.people.ids))
    return [users[first : first + _USERS_AT_ONCE] for first in users[::_USERS_AT_ONCE]]


def _gathered(parts: Iterable[pl.DataFrame], count: int, progress: Progress) -> pl.DataFrame:
    done = []
    for part in parts:
        done.append(part)
        progress("Listing users", len(done) / count)
    return pl.concat(done)


def _lists(trained: Trained, n: int, users: range) -> pl.DataFrame:
    funnel, rows = trained.funnel, []
    with threadpool_limits(1):
        for user_id in (funnel.people.ids[user] for user in users):
            query = funnel.query(user_id)
            page = zip(*funnel.recommend(trained.rankers[0], query, funnel.gate(query), n), strict=True)
            rows += [(user_id, item_id, rank, score) for rank, (item_id, score) in enumerate(page, 1)]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


_loaded_once = cache(Trained.load)


def _lists_from_file(artifact: Path, n: int, users: range) -> pl.DataFrame:
    return _lists(_loaded_once(artifact), n, users)
