from collections import Counter

import pytest

from recsieve_shared.errors import InputError
from tests.service.calls import ids, refused


def held(page, field):
    return [item["fields"][field] for item in page["items"]]


def test_a_scenarios_routes_and_filter_hold_with_the_requests_own(start):
    service = start(scenarios={"cart": {"routes": ["itemcf"], "filter": {"price": {"lt": 30}}}})
    page = service.recommend(user_id="7", n=3, scenario="cart", filter={"price": {"gt": 10}}, fields=["price"])
    assert all(10 < price < 30 for price in held(page, "price"))
    assert [item["routes"] for item in page["items"]] == [["itemcf"]] * 3
    assert "the settings have cart" in refused(service.api.post("/v1/recommend", json={"scenario": "home"}), 422)


def test_a_boost_changes_the_order_and_not_the_scores(start):
    service = start(scenarios={"home": {"boosts": [{"filter": {"brand": "Alder"}, "factor": 3}]}})
    plain = service.recommend(user_id="7", n=300, fields=["brand"])["items"]
    boosted = service.recommend(user_id="7", n=300, fields=["brand"], scenario="home")["items"]
    assert boosted != plain
    assert boosted == sorted(plain, key=lambda item: -item["score"] * (3 if item["fields"]["brand"] == "Alder" else 1))


def test_pins_take_their_places_across_pages_and_pass_the_gate(start):
    service = start(scenarios={"home": {"pins": [{"item_id": 3, "position": 7}, {"item_id": 880, "position": 2}]}})
    first = service.recommend(n=5, scenario="home")
    shown = ids(first) + service.ids(n=5, scenario="home", cursor=first["next_cursor"])
    assert (shown[1], shown[6], len(set(shown))) == ("880", "3", 10)

    service.admin.delete("/v1/items/880")
    assert not {"880", "3"} & set(service.ids(scenario="home", exclude=["3"]))


def test_at_most_two_of_a_brand_even_when_one_brand_fills_the_candidates(start, items):
    service = start(scenarios={"home": {"diversity": [{"field": "brand", "at_most": 2}]}})
    service.put("items", *({"item_id": item, "brand": "Giant"} for item in service.ids(user_id="7", n=800)))
    assert set(held(service.recommend(user_id="7", fields=["brand"]), "brand")) == {"Giant"}

    page = service.recommend(user_id="7", scenario="home", fields=["brand"])
    assert len(page["items"]) == 10
    assert max(Counter(held(page, "brand")).values()) == 2

    page = service.recommend(scenario="home", filter={"brand": "Giant"})
    assert len(page["items"]) == 2
    assert page["why_short"].endswith("within the scenario's rules: 2")


def test_a_misspelt_route_stops_the_start(start):
    with pytest.raises(InputError, match=r"scenarios\.home\.routes: there is no route 'item_cf'"):
        start(scenarios={"home": {"routes": ["item_cf"]}})
