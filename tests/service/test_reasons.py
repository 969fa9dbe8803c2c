import pytest

from recsieve_rank.ranker import Ranker
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Offer
from tests.service.calls import ids, ok, refused


def causes(page, kind, route=None):
    """Pairs of an item on the page and a value that one of its reasons names."""
    return {
        (item["item_id"], cause["value"])
        for item in page["items"]
        for reason in item["reasons"]
        for cause in reason["because"]
        if cause["kind"] == kind and route in (None, reason["route"])
    }


def brought(service, route, **request):
    candidates = ok(service.api.post("/v1/recall", json=request))["candidates"]
    return {candidate["item_id"] for candidate in candidates if route in candidate["routes"]}


def test_explaining_changes_no_list_and_gives_a_reason_for_each_route(reader):
    plain, explained = reader.recommend(user_id="7"), reader.recommend(user_id="7", explain=True)
    assert "trace" not in plain
    for before, after in zip(plain["items"], explained["items"], strict=True):
        assert sorted(reason["route"] for reason in after.pop("reasons")) == sorted(before["routes"])
        assert after.pop("effects")
        assert after == before


def test_without_explain_a_route_and_the_ranker_are_each_asked_once(reader, monkeypatch):
    calls = []
    for kind, name in ((ROUTES["tags"], "retrieve"), (Ranker, "score")):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given, method=method: calls.append(method.__name__) or method(*given))
    reader.recommend(user_id="7")
    assert calls == ["retrieve", "score"]


def test_a_reason_goes_when_the_event_that_it_names_is_removed(service):
    def took(*items):
        ok(service.admin.delete("/v1/users/newcomer"))
        service.send(*({"user_id": "newcomer", "item_id": item} for item in items))
        return service.recommend(user_id="newcomer", n=100, explain=True)

    page = took("30", "400")
    named = causes(page, "item", "itemcf")
    only_for_30 = {item for item, cause in named if cause == "30" and (item, "400") not in named}
    alone = {
        item["item_id"]
        for item in page["items"]
        for reason in item["reasons"]
        if reason["route"] == "itemcf" and item["item_id"] in only_for_30 and reason["because"][0]["share"] == 1
    }
    assert {cause for _, cause in named} == {"30", "400"}
    assert alone

    assert {cause for _, cause in causes(took("400"), "item")} == {"400"}
    assert not alone & brought(service, "itemcf", user_id="newcomer")


def test_a_deleted_item_is_not_named(service):
    ok(service.admin.delete("/v1/items/30"))
    page = service.recommend(recent_items=["30"], explain=True)
    assert {cause for _, cause in causes(page, "item")} == {None}
    assert "'title'" not in str(page)


def test_an_item_that_a_route_does_not_read_is_no_cause(reader):
    page = reader.recommend(recent_items=["30", "400", "12"], n=100, explain=True)
    assert {cause for _, cause in causes(page, "item", "context")} == {"12"}
    assert causes(page, "item", "popular") == set()


def test_only_the_admin_learns_which_friend_and_the_reason_ends_with_the_link(service):
    service.send({"user_id": "secret friend", "item_id": "700"}, {"user_id": "other", "item_id": "701"})
    service.put("links", *({"user_id": "me", "friend_id": friend} for friend in ("secret friend", "other")))
    request = {"user_id": "me", "n": 300, "explain": True}

    assert causes(ok(service.admin.post("/v1/recommend", json=request)), "friend") == {
        ("700", "secret friend"),
        ("701", "other"),
    }
    assert causes(service.recommend(**request), "friend") == {("700", None), ("701", None)}
    assert "secret" not in service.api.post("/v1/recommend", json=request).text
    assert "secret" not in service.api.post("/v1/why-not", json={"user_id": "me", "item_id": "700"}).text

    service.put("links", {"user_id": "me", "friend_id": "secret friend", "weight": 0})
    assert causes(service.recommend(**request), "friend") == {("701", None)}


def test_a_stated_tag_an_attribute_and_the_context_are_named_until_they_go(service):
    def named(**request):
        page = service.recommend(user_id="me", n=50, explain=True, **request)
        return [{value for _, value in causes(page, kind)} for kind in ("tag", "attribute", "context")]

    service.put("users", {"user_id": "me", "tags": ["kitchen"], "age": 30})
    assert named(context={"device": "mobile"}) == [{"Kitchen"}, {"age"}, {"device"}]
    service.put("users", {"user_id": "me", "tags": None, "age": None})
    assert named() == [set(), set(), set()]


def test_an_effect_is_what_the_score_loses_without_that_route(reader, monkeypatch):
    (item,) = reader.recommend(user_id="7", n=1, explain=True)["items"]
    effect = next(effect for effect in item["effects"] if effect["cause"] in ROUTES)
    route = ROUTES[effect["cause"]]
    monkeypatch.setattr(route, "retrieve", lambda self, query: Offer.empty(len(route.columns)))
    (without,) = ok(reader.api.post("/v1/rank", json={"user_id": "7", "item_ids": [item["item_id"]]}))["items"]
    assert item["score"] - without["score"] == pytest.approx(effect["change"], abs=1e-6)


def test_the_trace_follows_the_candidates_down_to_the_page(reader):
    page = reader.recommend(user_id="7", explain=True)
    stages = {stage["name"]: stage for stage in page["trace"]["stages"]}
    assert list(stages) == ["store", "recall", "features", "rank", "page", "explain"]
    assert all(stage["ms"] > 0 for stage in stages.values())
    assert (page["trace"]["available"], stages["page"]["items"]) == (900, 10)
    assert stages["rank"]["items"] == len(ok(reader.api.post("/v1/recall", json={"user_id": "7"}))["candidates"])
    for route in page["trace"]["routes"]:
        assert route["offered"] >= route["brought"] >= route["candidates"] >= route["shown"]
        assert route["candidates"] == len(brought(reader, route["name"], user_id="7"))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("similar", {"item_id": 7}),
        ("recall", {"user_id": 7, "n": 3}),
        ("rank", {"user_id": 7, "item_ids": [1, "unheard of"]}),
        ("rank", {"item_ids": []}),
        ("recommend", {"filter": {"price": {"lt": 0}}}),
    ],
)
def test_every_kind_of_list_can_be_explained(reader, path, body):
    answer = ok(reader.api.post(f"/v1/{path}", json=body | {"explain": True}))
    assert answer["trace"]["routes"]
    for item in answer["candidates" if path == "recall" else "items"]:
        assert {reason["route"] for reason in item["reasons"]} == set(item["routes"])


def test_a_stored_model_gives_its_own_list_and_knows_of_deletions(service, second):
    active = service.recommend(user_id="7")
    version = ok(service.push(second, activate=False))["version"]
    path, request = f"/v1/models/{version}/recommend", {"user_id": "7"}
    ok(service.admin.delete(f"/v1/items/{ids(active)[0]}"))

    stored = ok(service.admin.post(path, json=request))
    assert (stored["model"], service.recommend()["model"]) == (version, active["model"])
    verdict = ok(service.admin.post(f"/v1/models/{version}/why-not", json=request | {"item_id": ids(active)[0]}))
    assert (verdict["model"], verdict["outcome"]) == (version, "deleted")
    refused(service.api.post(path, json=request), 403)
    refused(service.admin.post("/v1/models/none/recommend", json=request), 404)

    ok(service.admin.post(f"/v1/models/{version}/activate"))
    assert service.recommend(**request)["items"] == stored["items"]
