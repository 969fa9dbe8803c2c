import json
from datetime import timedelta

import polars as pl
import pytest

from recsieve_shared import limits
from recsieve_train.trained import Trained
from tests.service.calls import ids, ok, refused

price, brand, tags = pl.col("price"), pl.col("brand"), pl.col("tags")


@pytest.mark.parametrize("ranker", [0, 1])
def test_a_served_list_is_the_trained_funnels_own(reader, artifact, ranker):
    trained = Trained.load(artifact)
    for user in ("7", "stranger", None):
        query = trained.funnel.query(user, ["5"], {"device": "mobile"})
        expected = trained.funnel.recommend(trained.rankers[ranker], query, trained.funnel.gate(query), 10)
        name = trained.rankers[ranker].name
        page = reader.recommend(user_id=user, recent_items=[5], context={"Device": "mobile"}, ranker=name)
        assert (ids(page), [item["score"] for item in page["items"]]) == expected
        assert (page["ranker"], page["degraded"], len(page["items"])) == (name, [], 10)


def test_get_gives_what_post_gives(reader):
    request = {"user_id": "7", "n": 4, "exclude": ["3", "12"], "recent_items": ["9"], "exclude_seen": False}
    wanted = {"price": {"lt": 30}}
    page = ok(reader.api.get("/v1/recommend", params=request | {"filter": json.dumps(wanted), "fields": "title,price"}))
    assert page["items"] == reader.recommend(**request, filter=wanted, fields=["title", "price"])["items"]
    assert ids(ok(reader.api.get("/v1/recommend?user_id=&n="))) == reader.ids()


def test_fields_are_the_catalogues(reader, items):
    (item,) = reader.recommend(n=1, fields=["Title", "price", "tags", "absent"])["items"]
    row = items.row(by_predicate=pl.col("item_id") == item["item_id"], named=True)
    assert item["fields"] == {"Title": row["title"], "price": row["price"], "tags": row["tags"], "absent": None}


def test_similar_items_share_tags_and_leave_out_the_item(reader, items):
    page = ok(reader.api.post("/v1/similar", json={"item_id": 7, "n": 5, "fields": ["tags"]}))
    own = set(items.filter(item_id="7")["tags"][0])
    assert "7" not in ids(page)
    assert sum(bool(own & set(item["fields"]["tags"])) for item in page["items"]) >= 3
    assert "no item 'nothing'" in refused(reader.api.post("/v1/similar", json={"item_id": "nothing"}), 404)


def test_recall_then_rank_is_recommend(reader):
    candidates = ok(reader.api.post("/v1/recall", json={"user_id": "7"}))["candidates"]
    item_ids = [candidate["item_id"] for candidate in candidates]
    ranked = ok(reader.api.post("/v1/rank", json={"user_id": "7", "item_ids": ["unheard of", *item_ids, *item_ids]}))

    assert all(candidate["routes"] for candidate in candidates)
    assert ids(ranked)[:10] == reader.ids(user_id="7")
    assert sorted(ids(ranked)[:-1]) == sorted(item_ids)
    assert ranked["items"][-1] == {"item_id": "unheard of", "score": 0, "routes": []}


@pytest.mark.parametrize(
    ("wanted", "matching"),
    [
        ({"price": {"gte": 20, "lt": 21}}, (price >= 20) & (price < 21)),
        ({"price": [9.99, "10.99"]}, price.is_in([9.99, 10.99])),
        ({"brand": "Alder", "price": {"gt": 9.99}}, (brand == "Alder") & (price > 9.99)),
        ({"Brand": {"not": ["Alder", "unheard of"]}}, brand != "Alder"),
        ({"tags": ["Rug", "Vintage"]}, tags.list.contains("Rug") | tags.list.contains("Vintage")),
        ({"tags": {"in": "Rug", "not": "Vintage"}}, tags.list.contains("Rug") & ~tags.list.contains("Vintage")),
        ({"item_id": [800, "801", "nothing"]}, pl.col("item_id").is_in(["800", "801"])),
    ],
)
def test_a_filter_gives_all_that_match_and_nothing_else(reader, items, wanted, matching):
    expected = sorted(items.filter(matching)["item_id"])
    assert expected
    assert sorted(reader.ids(n=limits.PAGE, filter=wanted)) == expected
    assert len(reader.ids(n=len(expected), filter=wanted)) == len(expected)


def test_a_relative_time_counts_from_the_datas_last_event(reader, items, shop):
    since = pl.read_parquet(shop / "events.parquet")["timestamp"].max() - timedelta(hours=240)
    expected = sorted(items.filter(pl.col("created_at") >= since)["item_id"])
    assert expected
    for bound in ("-240h", "-10d", since.isoformat(), since.timestamp() * 1000):
        assert sorted(reader.ids(n=500, filter={"created_at": {"gte": bound}})) == expected


def test_an_empty_list_says_what_emptied_it(reader):
    page = reader.recommend(filter={"item_id": [1, 2]}, exclude=[1, 2])
    assert (page["items"], page["next_cursor"]) == ([], None)
    assert page["why_short"] == (
        "items available: 900; matching the filter: 2; not seen, disliked, excluded or on an earlier page: 0"
    )


def test_paging_ends_when_every_item_has_come_once(reader, items):
    shown, cursor = [], None
    while cursor or not shown:
        page = reader.recommend(n=200, cursor=cursor)
        shown, cursor = shown + ids(page), page["next_cursor"]
    assert sorted(shown) == sorted(items["item_id"])


def test_a_cursor_that_was_cut_short_is_refused(reader):
    cursor = reader.recommend()["next_cursor"]
    for length in range(1, len(cursor)):
        assert "cursor" in refused(reader.api.post("/v1/recommend", json={"cursor": cursor[:length]}), 422)


def test_a_failing_route_or_ranker_is_named_and_the_list_goes_on(service, monkeypatch):
    monkeypatch.setattr("recsieve_recall.routes.itemcf.ItemCF.retrieve", lambda *_: 1 / 0)
    monkeypatch.setattr("recsieve_rank.ranker.Ranker.score", lambda *_: 1 / 0)
    page = service.recommend(user_id="7")
    assert (page["degraded"], page["ranker"], len(page["items"])) == (["itemcf", "ranker"], None, 10)
    assert 'recsieve_degraded_total{part="itemcf"}' in service.api.get("/metrics").text
    monkeypatch.undo()
    assert service.recommend(user_id="7")["degraded"] == []
