"""How much of exact search's top 100 the embedding route's index finds, for users that it wasn't tuned on.

python -m benchmarks.search model.rsv
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from recsieve_recall.learned.nearest import exact_search, recall_of
from recsieve_recall.learned.space import SEARCHED_DIMENSIONS, query_point
from recsieve_train.trained import Trained


def main(artifact: Path) -> None:
    funnel = Trained.load(artifact).funnel
    space, active = funnel.routes["embedding"].learned, np.flatnonzero(funnel.people.history.lengths)
    users = np.random.default_rng(1).permutation(active)[:500]
    folded = [space.vectors.fold(funnel.query(funnel.people.ids[user]).history) for user in users]
    queries = np.concatenate([query_point(user) for user in folded if user.any()])
    points, index = space.vectors.leading(np.arange(len(space.vectors.scales)), SEARCHED_DIMENSIONS), space.index

    start = time.perf_counter()
    found = np.concatenate([index.search(query[None], 100)[1] for query in queries])
    seconds = (time.perf_counter() - start) / len(queries)
    recall = recall_of(found, exact_search(points, queries, 100))
    print(
        f"recall {recall:.3f} in {seconds * 1e6:.0f} µs: {index.nprobe} of "
        f"{index.nlist} cells, over {index.ntotal:,} of {len(points):,} items"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifact", type=Path)
    with threadpool_limits(1):
        main(parser.parse_args().artifact)
