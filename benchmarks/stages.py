"""Each stage's time per request, in process and on one thread.

python -m benchmarks.stages model.rsv
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from recsieve.terminal import print_table
from recsieve_recall.funnel import best_first
from recsieve_recall.merge import merge, pick
from recsieve_train.trained import Trained


def main(artifact: Path, requests: int) -> None:
    trained = Trained.load(artifact)
    funnel, seconds = trained.funnel, defaultdict(list)

    def timed(stage, work, *arguments, **options):
        start = time.perf_counter()
        result = work(*arguments, **options)
        seconds[stage].append(time.perf_counter() - start)
        return result

    # Users are drawn by their activity, as traffic draws them.
    activity = funnel.people.history.lengths
    for user in np.random.default_rng(0).choice(len(activity), requests, p=activity / activity.sum()):
        query = timed("user state", funnel.query, funnel.people.ids[user])
        gate = timed("gate", funnel.gate, query)
        picks = {}
        for name, quota in funnel.quotas.items():
            offer = timed(f"route {name}", funnel.routes[name].retrieve, query)
            picks[name] = timed("each route's pick", pick, offer, gate, quota.items)
        timed("merge", merge, picks, funnel.quotas, funnel.candidates)
        candidates = funnel.recall(query, gate, 10)
        history = any(ranker.needs_history for ranker in trained.rankers)
        rows = timed("features", funnel.describe, query, candidates, history=history)
        for ranker in trained.rankers:
            scores = timed(f"ranker {ranker.name}", ranker.score, rows)
        timed("sort", best_first, scores[0])
    for user in np.random.default_rng(1).choice(len(activity), requests, p=activity / activity.sum()):
        query = funnel.query(funnel.people.ids[user])
        timed("the whole funnel", funnel.recommend, trained.rankers[0], query, funnel.gate(query), 10)

    rows = [
        [stage, *(f"{1e6 * time:.0f}" for time in np.percentile(times, [50, 99]))] for stage, times in seconds.items()
    ]
    print_table(f"{len(funnel.catalogue.ids):,} items, {requests:,} requests", ["stage", "p50 µs", "p99 µs"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
