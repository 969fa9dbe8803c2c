import numpy as np
import pytest

from recsieve_recall.live import updates
from recsieve_recall.live.bursts import Bursts
from recsieve_shared.live import LiveEvent
from recsieve_train.trained import Trained

ITEMS = np.arange(900, dtype=np.int32)


@pytest.fixture
def lifts(artifact):
    """By how much each item's odds rise after these (user, item number) pairs, a minute apart."""

    def lifts(pairs, kind="view", batch=100):
        funnel = Trained.load(artifact).funnel
        bursts, ids = Bursts(funnel), funnel.catalogue.ids
        events = [
            LiveEvent(place, 0, funnel.last_time + 60 * place, user, ids[int(item)], kind, None, None, None, None)
            for place, (user, item) in enumerate(pairs)
        ]
        for start in range(0, len(events), batch):
            updates.observe(funnel, events[start : start + batch])
            bursts.observe(events[start : start + batch])
        lifted = bursts.lifted(ITEMS, np.full(len(ITEMS), 0.5, np.float32))
        return lifted / (1 - lifted)

    return lifts


def crazes(count):
    """Everyone takes one item, and half an hour later the next."""
    return [(f"reader {place}", 800 + place // 30) for place in range(count)]


def test_where_events_come_in_bursts_the_current_one_is_lifted_most(lifts):
    lifted = lifts(crazes(290))
    assert lifted.argmax() == 809
    assert lifted[809] > 5 * lifted[800]
    assert lifted[809] > 50 * lifted[0]


def test_where_they_dont_scores_stay_close_to_the_rankers(lifts, artifact):
    counts = Trained.load(artifact).funnel.popular.counts("4d").astype(np.float64)
    items = np.random.default_rng(0).choice(len(counts), 3000, p=counts / counts.sum())
    lifted = lifts([(f"reader {place}", item) for place, item in enumerate(items)])
    assert 0.7 < lifted.min() < lifted.max() < 1.7


def test_neither_one_user_nor_impressions_make_a_burst(lifts):
    assert lifts([("bot", 800)] * 300) == pytest.approx(1)
    assert lifts(crazes(300), kind="impression") == pytest.approx(1)


def test_the_result_is_the_same_however_the_events_were_batched(lifts):
    assert lifts(crazes(100), batch=7) == pytest.approx(lifts(crazes(100), batch=100), rel=1e-4)
