import asyncio

import numpy as np

from recsieve_recall.live.histories import LATEST, Histories
from recsieve_shared.live import LiveEvent
from recsieve_train.trained import Trained


def test_a_long_history_is_read_whole_only_now_and_then_and_is_always_right(artifact):
    funnel, random = Trained.load(artifact).funnel, np.random.default_rng(0)
    histories, stored, sizes = Histories(funnel.as_arrays), [], []

    async def read(most):
        sizes.append(most)
        return stored[-most:] if most else stored[:]

    def add(count):
        for _ in range(count):
            item, time, kind = random.integers(900), random.random(), random.choice(["view", "dislike"])
            stored.append(LiveEvent(len(stored), time, time, "u", funnel.catalogue.ids[item], kind, *[None] * 4))

    def whole_reads():
        sizes.clear()
        found, expected = asyncio.run(histories.of("u", read)), funnel.as_arrays(stored)
        for name in ("items", "times", "interest", "seen", "disliked"):
            assert getattr(found, name).tolist() == getattr(expected, name).tolist()
        return sizes.count(None)

    for count, expected in ((0, 0), (LATEST - 1, 0), (1000, 1), (0, 0), (100, 0), (100, 1), (1, 0)):
        add(count)
        assert whole_reads() == expected

    stored.clear()  # erased, and back with as many events under the same numbers
    add(1456)
    assert whole_reads() == 1
