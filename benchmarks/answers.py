"""The time of explanations, of why-not and of the Python interfaces. Run it on a small artifact and on a large one.

python -m benchmarks.answers model.rsv
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

import recsieve
from recsieve.library.frames import Spool
from recsieve.terminal import print_table
from recsieve_train.trained import Trained
from tests.service.calls import API_KEY
from tests.service.processes import Server


def timed(what: str, work: Callable, cases: Sequence = (None,)) -> list[str]:
    seconds = []
    for case in cases:
        start = time.perf_counter()
        work(case)
        seconds.append(time.perf_counter() - start)
    return [what, *(f"{1000 * figure:,.2f}" for figure in np.percentile(seconds, [50, 99]))]


def in_process(artifact: Path, users: list[str], item_id: str) -> list[list[str]]:
    importing = timed("import recsieve", lambda _: subprocess.run([sys.executable, "-c", "import recsieve"]), range(5))
    load, loaded = recsieve.load, []
    loading = timed("load", lambda _: loaded.append(load(artifact)))
    model, few = loaded[0], users[: len(users) // 10]
    return [
        importing,
        loading,
        timed("recommend", model.recommend, users),
        timed("recommend, explained", lambda user: model.recommend(user, explain=True), few),
        timed("the same, 1,000 items", lambda user: model.recommend(user, 1000, explain=True), users[:10]),
        timed("why_not", lambda user: model.why_not(user, item_id), few),
    ]


def over_http(artifact: Path, users: list[str]) -> list[list[str]]:
    with ExitStack() as stack:
        server = Server(Path(stack.enter_context(TemporaryDirectory()), "state"), artifact, "--workers", 1)
        stack.callback(server.start().kill)
        server.ready()
        client = stack.enter_context(recsieve.Client(server.url, API_KEY))
        events = [{"user_id": "newcomer", "item_id": place} for place in range(10_000)]
        return [
            timed("Client.recommend", client.recommend, users),
            timed("Client.send_events, 10,000", client.send_events, [events] * 3),
        ]


def frames(rows: int) -> list[list[str]]:
    """What training from a frame costs beyond training from a Parquet file."""
    numbers = np.random.default_rng(0).integers(rows // 10, size=rows)
    columns = {"user_id": numbers, "item_id": numbers.astype(str), "timestamp": numbers.astype("datetime64[ms]")}
    with TemporaryDirectory() as folder:
        spool = Spool(Path(folder))
        return [
            timed(f"taking in {rows:,} rows from {name}", lambda frame: spool.path_of(frame, "events"), [frame])
            for name, frame in (("polars", pl.DataFrame(columns)), ("pandas", pd.DataFrame(columns)))
        ]


def main(artifact: Path, requests: int) -> None:
    trained = Trained.load(artifact)
    funnel, activity = trained.funnel, trained.funnel.people.history.lengths
    drawn = np.random.default_rng(0).choice(len(activity), requests, p=activity / activity.sum())
    users = [funnel.people.ids[user] for user in drawn]  # by their activity, as traffic draws them

    def bare_funnel(user: str) -> None:
        query = funnel.query(user)
        funnel.recommend(trained.rankers[0], query, funnel.gate(query), 10)

    rows = [timed("the bare funnel", bare_funnel, users), *in_process(artifact, users, funnel.catalogue.ids[0])]
    rows += [*over_http(artifact, users), *frames(10_000), *frames(1_000_000)]
    print_table(f"{len(funnel.catalogue.ids):,} items", ["", "p50 ms", "p99 ms"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    parser.add_argument("--requests", type=int, default=1000)
    main(**vars(parser.parse_args()))
