import time
from datetime import UTC, datetime

import numpy as np
import pytest

from recsieve_recall.known.clock import DAY, Clock
from recsieve_recall.live import updates
from tests.worlds import Live, dataset_of, day, funnel_of, took

EVENTS = [row for n in range(240) for row in took(f"u{n}", f"i{n // 20}", timestamp=day(n / 24))]


def trends(funnel):
    return funnel.popular.retrieve(funnel.query(None)).evidence(funnel.catalogue.ids.numbers(["i11", "i5"]))


def test_long_idle_gaps_are_closed_and_short_ones_kept():
    times = np.array([0, 1, 2, 3, 50, 51, 5000, 5001]) * 3600.0
    np.testing.assert_allclose(Clock.fit(times).day_of(times) * 24, [-53, -52, -51, -50, -3, -2, -1, 0], atol=1e-4)


def test_a_row_dated_2099_is_reported_and_moves_no_clock():
    dataset = dataset_of(EVENTS + took("odd", "other", timestamp=datetime(2099, 1, 1, tzinfo=UTC)))
    assert dataset.notes == [
        "1 events are dated in the future, up to 2099-01-01; they count as made at the newest plausible time"
    ]
    funnel, clean = funnel_of(dataset), funnel_of(dataset_of(EVENTS))
    assert funnel.last_time == clean.last_time
    np.testing.assert_allclose(trends(funnel), trends(clean), rtol=0.15)


@pytest.mark.parametrize("timestamp", [time.time(), 4e9, 0.0], ids=["today", "2096", "1970"])
def test_an_old_model_keeps_its_trends_when_it_meets_an_event_of_any_date(timestamp):
    funnel = funnel_of(dataset_of(EVENTS))
    before = trends(funnel)
    updates.observe(funnel, [Live("someone", "other", timestamp)])
    np.testing.assert_allclose(trends(funnel), before, rtol=0.2, atol=0.05)


def test_counts_kept_up_live_for_months_equal_those_of_a_fresh_fit():
    later = [Live(f"v{n}", f"i{n % 12}", day(10).timestamp() + n * DAY / 4) for n in range(400)]
    funnel = funnel_of(dataset_of(EVENTS))
    for first in range(0, 400, 7):
        updates.observe(funnel, later[first : first + 7])
    rows = [
        row
        for one in later
        for row in took(one.user_id, one.item_id, timestamp=datetime.fromtimestamp(one.timestamp, UTC))
    ]
    np.testing.assert_allclose(trends(funnel), trends(funnel_of(dataset_of(EVENTS + rows))), rtol=0.01, atol=1e-6)
