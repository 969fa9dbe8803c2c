import time

import polars as pl
import pytest

from tests.service.calls import ids, ok, refused
from tests.service.processes import wait_for


def offered_by(service, route, **request):
    candidates = ok(service.api.post("/v1/recall", json=request))["candidates"]
    return {
        candidate["item_id"]: candidate["routes"][route] for candidate in candidates if route in candidate["routes"]
    }


def test_an_event_shapes_the_very_next_list(service):
    service.send({"user_id": "new", "item_id": 7})
    assert "7" not in service.ids(user_id="new", n=900)
    assert service.ids(user_id="new") != service.ids()
    for route in ("itemcf", "embedding", "tags"):
        assert offered_by(service, route, user_id="new")
        assert not offered_by(service, route, user_id="stranger")


def test_an_impression_hides_nothing_and_a_dislike_hides_for_good(service):
    first, second = service.ids(n=2)
    service.send(
        {"user_id": "new", "item_id": first, "event": "impression"},
        {"user_id": "new", "item_id": second, "event": "Dislike"},
    )
    shown = service.ids(user_id="new", n=900, exclude_seen=False)
    assert first in service.ids(user_id="new")
    assert second not in shown
    assert not offered_by(service, "itemcf", user_id="new")


def test_a_retried_batch_counts_once_and_a_bad_one_not_at_all(service):
    batch = [{"user_id": "new", "item_id": item, "event_id": f"e{item}"} for item in (1, 2, 2)]
    cause = refused(service.api.post("/v1/events", json={"events": [*batch, {"user_id": "new"}]}), 422)
    assert cause == "events.3.item_id: Field required"
    assert service.send(*batch) == {"accepted": 2, "duplicates": 1}
    assert service.send(*batch) == {"accepted": 0, "duplicates": 3}


def test_a_new_item_is_recommended_by_its_tags_and_then_by_its_events(service, items):
    service.put("items", {"item_id": "new", "tags": items.filter(item_id="7")["tags"][0].to_list(), "Unit Cost": 3})
    assert "new" in offered_by(service, "tags", recent_items=["7"])
    assert service.ids(filter={"unitCost": {"lte": 3}}) == ["new"]

    service.send(*({"user_id": f"fan {fan}", "item_id": "new"} for fan in range(300)))
    wait_for(lambda: "new" in service.ids())
    assert "new" in offered_by(service, "popular")


def test_a_friends_event_reaches_the_list(service):
    service.put("links", {"user_id": "new", "friend_id": "pal"})
    service.send({"user_id": "pal", "item_id": 850})
    wait_for(lambda: "850" in offered_by(service, "social", user_id="new"))
    service.put("links", {"user_id": "new", "friend_id": "pal", "weight": 0})
    assert not offered_by(service, "social", user_id="new")


def test_a_users_attributes_feed_the_profile_route(service, shop):
    service.put("users", pl.read_parquet(shop / "users.parquet").row(0, named=True) | {"user_id": "new"})
    assert offered_by(service, "profile", user_id="new")


def test_a_put_keeps_other_fields_and_reaches_a_cached_filter(service, items):
    dear = {"price": {"gt": 1e6}}
    assert service.ids(filter=dear) == []
    service.put("items", {"item_id": 5, "price": "2e6", "brand": None})
    (item,) = service.recommend(filter=dear, fields=["title", "brand"])["items"]
    assert item["fields"] == {"title": items.filter(item_id="5")["title"][0], "brand": None}
    assert service.ids(filter={"brand": [None]}) == ["5"]

    service.put("items", {"item_id": 5, "Available": "false"})
    assert service.ids(filter=dear) == []


def test_a_value_that_its_column_would_lose_is_refused_with_its_batch(service):
    rows = [{"item_id": "fine"}, {"item_id": 5, "price": "cheap"}]
    assert refused(service.admin.put("/v1/items", json={"items": rows}), 422).startswith("items.1.price: should be a")
    assert service.ids(filter={"item_id": "fine"}) == []


@pytest.mark.parametrize(("item_id", "path"), [("5", "5"), ("a/b ?#ü\n", "a%2Fb%20%3F%23%C3%BC%0A")])
def test_a_deleted_item_is_gone_from_every_answer_until_it_is_put_again(service, start, item_id, path):
    only = {"n": 5, "filter": {"item_id": item_id}}
    service.put("items", {"item_id": item_id, "title": "kept"})
    ok(service.admin.delete(f"/v1/items/{path}"))
    service.send({"user_id": "fan", "item_id": item_id})

    service = start()
    assert service.ids(**only) == []
    assert ok(service.api.post("/v1/recall", json=only))["candidates"] == []
    assert ids(ok(service.api.post("/v1/similar", json=only | {"item_id": 6}))) == []
    assert ids(ok(service.api.post("/v1/rank", json={"item_ids": [item_id, "6"]}))) == ["6"]

    service.put("items", {"item_id": item_id})
    assert service.recommend(**only, fields=["title"])["items"][0]["fields"] == {"title": "kept"}


def test_an_erased_user_is_a_stranger_under_any_model(service, second):
    service.send({"user_id": 7, "item_id": 1})
    service.put("users", {"user_id": 7, "age": 99})
    ok(service.admin.delete("/v1/users/7"))
    for _ in ("before a swap", "after"):
        assert service.recommend(user_id="7")["items"] == service.recommend(user_id="stranger")["items"]
        assert service.ids(user_id="8") != service.ids(user_id="stranger")
        ok(service.push(second))


def test_an_event_that_a_new_model_was_trained_on_is_not_counted_again(service, second, shop):
    last = pl.read_parquet(shop / "events.parquet")["timestamp"].max().timestamp()
    old, new = ({"user_id": "new", "item_id": item, "timestamp": at} for item, at in ((1, last), (2, time.time())))
    service.send(old, new)
    assert service.ids(user_id="new", filter={"item_id": [1, 2]}) == []
    ok(service.push(second))
    assert service.ids(user_id="new", filter={"item_id": [1, 2]}) == ["1"]


def test_a_worker_forgets_the_ids_of_events_that_have_left_the_log(start, monkeypatch):
    monkeypatch.setattr("recsieve_recall.live.worker._TIDY_SECONDS", 0.05)
    service = start(store={"log_events": 10})

    def is_known(item_id):
        return service.api.post("/v1/similar", json={"item_id": item_id}).is_success

    for number in range(8):
        service.send(*({"user_id": f"passer-by {number}.{n}", "item_id": f"passing {number}"} for n in range(5)))
        wait_for(lambda number=number: is_known(f"passing {number}"))
    wait_for(lambda: not is_known("passing 0"))
    assert "passing 0" not in service.ids(user_id="passer-by 0.0")
