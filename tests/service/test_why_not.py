from tests.service.calls import ids, ok


def why_not(service, item_id, **request):
    verdict = ok(service.api.post("/v1/why-not", json={"user_id": "7", "item_id": item_id} | request))
    return verdict["outcome"], verdict["text"]


def test_names_what_the_catalogue_or_the_user_did_to_an_item(service):
    deleted, sold_out, disliked, seen = service.ids(user_id="7", n=4)
    ok(service.admin.delete(f"/v1/items/{deleted}"))
    service.send(
        {"user_id": "7", "item_id": disliked, "event": "dislike"},
        {"user_id": "7", "item_id": seen},
        {"user_id": "8", "item_id": "unlisted"},
    )
    service.put("items", {"item_id": sold_out, "available": False})

    outcomes = [why_not(service, item)[0] for item in ("nothing", "unlisted", deleted, sold_out, disliked, seen)]
    assert outcomes == ["unknown", "not_in_catalogue", "deleted", "unavailable", "disliked", "seen"]
    assert why_not(service, seen, exclude_seen=False)[0] in ("shown", "ranked", "not_recalled")
    service.put("items", {"item_id": deleted})
    assert why_not(service, deleted)[0] in ("shown", "ranked")


def test_names_the_part_of_the_request_that_left_an_item_out(reader):
    page = reader.recommend(user_id="7", fields=["price"])
    best, price = ids(page)[0], page["items"][0]["fields"]["price"]
    assert why_not(reader, best) == ("shown", "It is 1st on the page.")
    assert why_not(reader, best, exclude=[best]) == ("excluded", "The request has it in `exclude`.")
    assert why_not(reader, best, recent_items=[best]) == ("excluded", "The request has it in `recent_items`.")
    assert why_not(reader, best, cursor=page["next_cursor"])[0] == "earlier_page"
    assert why_not(reader, best, filter={"item_id": [best], "price": {"gt": 0, "lt": price}}) == (
        "filtered",
        f"It fails `filter.price.lt`: its `price` is {price}.",
    )


def test_gives_a_candidates_rank_and_what_another_item_would_have_got(reader, items):
    ranked = reader.ids(user_id="7", n=300)
    assert why_not(reader, ranked[56]) == ("ranked", "It ranked 57th of 300 candidates, and the page has 10.")

    others = [item for item in items["item_id"] if item not in ranked]
    other = reader.ids(user_id="7", n=1, filter={"item_id": others})[0]
    verdict = ok(reader.api.post("/v1/why-not", json={"user_id": "7", "item_id": other}))
    together = ok(reader.api.post("/v1/rank", json={"user_id": "7", "item_ids": [*ranked, other]}))
    assert (verdict["outcome"], verdict["rank"]) == ("not_recalled", ids(together).index(other) + 1)


def test_names_the_rule_that_moved_an_item(reader, start):
    best = reader.recommend(user_id="7", fields=["brand"])["items"]
    first, last, brands = best[0]["item_id"], best[-1]["item_id"], [item["fields"]["brand"] for item in best]
    twin = next(item["item_id"] for place, item in enumerate(best) if brands[place] in brands[:place])
    service = start(
        scenarios={
            "buried": {"boosts": [{"filter": {"item_id": first}, "factor": 0.001}]},
            "pinned": {"pins": [{"item_id": first, "position": 15}, {"item_id": 880}, {"item_id": 881, "position": 2}]},
            "varied": {"diversity": [{"field": "brand", "at_most": 1}]},
            "narrow": {"filter": {"item_id": {"not": first}}},
        }
    )
    for scenario, item, outcome, words in [
        ("buried", first, "rule", "a boost in the scenario lowered it"),
        ("pinned", first, "rule", "position 15"),
        ("pinned", last, "rule", "pins put others first"),
        ("varied", twin, "rule", "rule on `brand`"),
        ("narrow", first, "filtered", "`scenario.filter.item_id.not`"),
    ]:
        found, text = why_not(service, item, scenario=scenario)
        assert (found, words in text) == (outcome, True), text

    pinned = service.recommend(user_id="7", scenario="pinned", explain=True)["items"][0]
    buried = service.recommend(user_id="7", scenario="buried", explain=True, filter={"item_id": first})["items"][0]
    assert [pinned["effects"][0]["cause"], buried["effects"][0]["cause"]] == ["pin", "boost"]
