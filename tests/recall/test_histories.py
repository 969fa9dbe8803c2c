import asyncio

import numpy as np

from recsieve_recall.live.histories import LATEST, Histories
from recsieve_shared.live import LiveEvent
from recsieve_train.trained import Trained


def test_a_long_history_is_read_whole_only_now_and_then_and_is_always_right(artifact):
    funnel, random = Trained.load(artifact).funnel, np.random.default_rng(0)
    stored, sizes = [], []
    histories = Histories()

    async def read(most):
        sizes.append(most)
        return stored[-most:] if most else stored[:]

    def add(count):
        for _ in range(count):
            item, time, kind = random.integers(900), random.random(), random.choice(["view", "dislike"])
            stored.append(LiveEvent(len(stored), time, time, "u", funnel.catalogue.ids[item], kind, *[None] * 4))

    def whole_reads():
        sizes.clear()
        found, expected = asyncio.run(histories.of("u", read, funnel.as_arrays, len(stored))), funnel.as_arrays(stored)
        for name in ("items", "times", "interest", "seen", "disliked"):
            assert getattr(found, name).tolist() == getattr(expected, name).tolist()
        return sizes.count(None)

    for count, expected in ((0, 0), (LATEST - 1, 0), (1000, 1), (0, 0), (200, 0), (100, 1), (1, 0)):
        add(count)
        assert whole_reads() == expected

    stored.clear()  # erased, and back with as many events under the same numbers
    add(1556)
    assert whole_reads() == 1


def test_a_large_batch_on_new_items_counts_as_soon_as_the_model_has_taken_it_in(artifact):
    funnel, taken_in = Trained.load(artifact).funnel, 0
    stored = [LiveEvent(number, 0, 0, "u", f"new {number}", "dislike", *[None] * 4) for number in range(1, 1001)]
    histories = Histories()

    async def read(most):
        return stored[-most:] if most else stored[:]

    assert len(asyncio.run(histories.of("u", read, funnel.as_arrays, taken_in))) == 0
    for event in stored:
        funnel.catalogue.add(event.item_id)
    taken_in = len(stored)
    assert len(asyncio.run(histories.of("u", read, funnel.as_arrays, taken_in))) == len(stored)
