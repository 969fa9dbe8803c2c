import asyncio

import pytest

from recsieve_recall.console import search
from recsieve_train.trained import Trained
from tests.service.calls import ok, refused


def found(service, text, **more):
    return [
        item["item_id"] for item in ok(service.admin.get("/v1/console/items", params={"text": text, **more}))["items"]
    ]


@pytest.mark.parametrize("text", ["teapot", "BLUE  Tea", "no such thing", "e"])
def test_a_search_finds_the_titles_with_every_word_however_they_are_sliced(artifact, items, monkeypatch, text):
    monkeypatch.setattr(search, "_TITLES_PER_TURN", 37)
    monkeypatch.setattr(search, "_ITEMS_PER_TURN", 101)
    catalogue = Trained.load(artifact).funnel.catalogue
    titles = items.select("item_id", "title").iter_rows()
    expected = {id for id, title in titles if all(word in title.lower() for word in text.lower().split())}
    assert {catalogue.ids[item] for item in asyncio.run(search.items_titled(catalogue, text))} == expected


def test_a_search_finds_ids_and_titles_put_since_training(service):
    service.put("items", {"item_id": "new", "title": "Große ÉCLAIR-Form"}, {"item_id": "17", "title": "Éclair"})
    assert found(service, "éclair") == ["17", "new"]
    assert found(service, "GROSSE") == ["new"]
    assert found(service, "17") == ["17"]
    assert found(service, " ") == []
    assert len(found(service, "e", n=3)) == 3
    assert "text" in refused(service.admin.get("/v1/console/items", params={"text": "x" * 300}), 422)


def test_a_profile_has_live_events_before_trained_ones_and_nothing_once_erased(service):
    def profile(user_id):
        return ok(service.admin.get("/v1/console/user", params={"user_id": user_id}))

    trained = profile("42")
    assert trained["attributes"].keys() == {"age", "gender", "region"}
    assert [step["days_ago"] for step in trained["history"]] == sorted(step["days_ago"] for step in trained["history"])
    service.send({"user_id": "42", "item_id": "7", "event": "cart"}, {"user_id": "42", "item_id": "unheard of"})
    latest = profile("42")
    assert latest["events"] == trained["events"] + 2
    steps = [(step["item_id"], step["event"]) for step in latest["history"][:3]]
    assert steps == [("unheard of", None), ("7", "cart"), (trained["history"][0]["item_id"], None)]

    ok(service.admin.delete("/v1/users/42"))
    assert profile("42") == profile("a stranger")
    assert profile("42")["history"] == []


def test_only_the_shipped_files_are_served_and_under_a_strict_policy(reader):
    anyone = reader.client(None)
    for path in ("/", "/docs", "/static/views/try.js"):
        assert "default-src 'none'" in anyone.get(path).headers["content-security-policy"]
    for path in ("/static/%2e%2e/lookups.py", "/static/views", "/static/"):
        assert anyone.get(path).status_code == 404
