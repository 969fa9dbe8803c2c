"""Changes since training leave a funnel as a fresh start on the same state would."""

import numpy as np
import pytest

from recsieve_recall.known.attributes import Attributes
from recsieve_recall.live import updates
from recsieve_recall.live.model import LiveFunnel
from recsieve_recall.pages.stated import fitted
from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, LiveEvent, tombstone
from recsieve_shared.store.protocol import News, Position
from tests.worlds import Live, dataset_of, day, funnel_of, offered, recalled, took

ITEMS = [{"item_id": f"i{n}", "tags": ["a"], "created_at": day(-400 + n / 2)} for n in range(800)]
EVENTS = [row for n in range(100) for row in took(f"u{n % 20}", f"i{n % 7}", f"i{n}", timestamp=day(n / 10))]


@pytest.fixture
def funnel():
    return shop()


def shop():
    return funnel_of(
        dataset_of(EVENTS, ITEMS, links=[{"user_id": "u1", "friend_id": "u2"}]), ["fresh", "tags", "social"]
    )


def stored(user, item, happened, received):
    return LiveEvent(1, day(received).timestamp(), day(happened).timestamp(), user, item, None, None, None, None, None)


def news(changes=(), events=()):
    return News(changes=list(changes), events=list(events), position=Position(), more=False)


def test_putting_the_catalogue_again_changes_no_offer(funnel):
    updates.put_items(funnel, [{"item_id": "new", "tags": ["a"]}])
    before = [offered(funnel, route, "u3", most=200) for route in ("tags", "fresh")]
    updates.put_items(funnel, [row | {"created_at": row["created_at"].timestamp(), "price": 3} for row in ITEMS])
    assert [offered(funnel, route, "u3", most=200) for route in ("tags", "fresh")] == before
    assert before[0][0] == before[1][0] == "new"


def test_a_flood_of_new_items_leaves_the_trained_ones_in_the_index(funnel):
    before = offered(funnel, "tags", "u3", most=100)
    updates.put_items(funnel, [{"item_id": f"new {n}", "tags": ["a"], "available": n % 2 == 0} for n in range(600)])
    assert offered(funnel, "tags", "u3", most=150) == [f"new {n}" for n in range(598, 498, -2)] + before


def test_an_items_age_is_the_same_whether_it_was_put_live_or_replayed(funnel):
    rows = [{"item_id": "dated", "created_at": day(37).timestamp()}, {"item_id": "undated"}, {"item_id": "untaken"}]
    month = [Live("u1", "i1", day(n).timestamp()) for n in range(10, 38)]
    then = [Live("u1", "undated", day(38).timestamp()), Live("u1", "i1", day(40).timestamp())]
    replayed = shop()
    updates.observe(funnel, month)
    updates.put_items(funnel, rows)
    updates.observe(funnel, then)
    updates.put_items(replayed, rows)
    updates.observe(replayed, month + then)
    for one in (funnel, replayed):
        born = one.catalogue.born[one.catalogue.ids.numbers(row["item_id"] for row in rows)]
        np.testing.assert_allclose(np.maximum(one.clock.now - born, 0), [3, 2, 0], atol=1e-3)


def test_an_erased_user_who_returns_has_a_new_history_and_no_old_followers(funnel):
    live, event = LiveFunnel(funnel, added=day(20).timestamp()), stored("u2", "i777", happened=9, received=9)
    live.apply(news([Change("erased", tombstone("u2"), {})], [event]))
    later = live.since_training([event])
    assert [funnel.catalogue.ids[item] for item in funnel.query("u2", later=later).history.items] == ["i777"]
    assert offered(funnel, "social", "u1") == []


def test_events_sent_late_or_dated_2099_take_their_true_place_in_a_history(funnel):
    events = [stored("u1", "i700", 27_000, 11), stored("u1", "i701", 12, 12), stored("u1", "i702", -300, 13)]
    live = LiveFunnel(funnel, added=day(10).timestamp())
    live.apply(news(events=events))
    history = [
        funnel.catalogue.ids[item] for item in funnel.query("u1", later=live.since_training(events)).history.items
    ]
    assert (history[:2], history[-1]) == (["i701", "i700"], "i702")


def test_a_model_without_times_does_not_count_its_own_events_again():
    live = LiveFunnel(funnel_of(dataset_of(took("me", "a") + took("other", "b")), ["popular"]), day(5).timestamp())
    later = live.since_training([stored("me", "a", 1, 1), stored("me", "b", 1, 1)])
    assert [event.item_id for event in later] == ["b"]
    assert recalled(live.funnel, "me", later=later) == []


def test_a_new_column_holds_its_batch_to_one_kind_and_usual_spellings_are_known(funnel):
    attributes = Attributes(dict(funnel.catalogue.attributes.columns))
    first = fitted(attributes, {"item_id": "a", "Genres": "x|y", "size": "XL", "weight": 2}, "items.0")
    assert first == {"item_id": "a", "tags": ["x", "y"], "size": "XL", "weight": 2}
    assert fitted(attributes, {"size": 42}, "items.1") == {"size": "42"}
    with pytest.raises(InputError, match=r"items\.2\.weight: should be a number"):
        fitted(attributes, {"weight": "heavy"}, "items.2")


def test_a_listed_item_with_no_date_is_as_old_as_its_first_event_as_it_would_be_after_training():
    items = [{"item_id": f"i{n}"} for n in range(101)]
    funnel, first = funnel_of(dataset_of(EVENTS, items), ["popular"]), Live("u1", "i100", day(11).timestamp())
    item = funnel.catalogue.ids.number("i100")
    assert funnel.clock.now - funnel.catalogue.born[item] == pytest.approx(9.9)
    updates.observe(funnel, [first])
    updates.observe(funnel, [first._replace(timestamp=day(13).timestamp())])
    assert funnel.clock.now - funnel.catalogue.born[item] == pytest.approx(2)
