"""What may be shown, and that there is always enough of it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsieve_recall.live import updates
from recsieve_recall.routes.itemcf import ItemCF
from tests.worlds import Live, dataset_of, funnel_of, offered, recalled, took

ITEMS = [f"i{n}" for n in range(40)]
some_items = st.lists(st.sampled_from(ITEMS), max_size=40)


@pytest.fixture(scope="module")
def funnel():
    events = [row for n in range(30) for row in took(f"u{n}", *ITEMS[n % 7 : n + 5])]
    items = [{"item_id": item, "available": item != "i9", "tags": [item[-1]]} for item in ITEMS[1:]]
    return funnel_of(dataset_of(events, items), candidates=6)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.integers(0, 31), st.integers(1, 45), some_items, some_items, some_items, st.none() | some_items, st.booleans()
)
def test_candidates_are_distinct_allowed_and_at_least_n(
    funnel, user, n, exclude, recent, disliked, matching, hide_seen
):
    among = None if matching is None else np.isin(range(40), funnel.catalogue.ids.numbers(matching))
    later = [Live("", item, event="dislike") for item in disliked]
    seen = [*recent, *(ITEMS[user % 7 : user + 5] if user < 30 else [])] if hide_seen else []
    allowed = set(ITEMS if matching is None else matching) - {"i0", "i9", *exclude, *disliked, *seen}
    found = recalled(funnel, f"u{user}", n, exclude, hide_seen, among, recent_items=recent, later=later)
    assert len(found) == len(set(found)) == min(max(n, 6), len(allowed))
    assert set(found) <= allowed


def test_a_user_who_has_seen_nearly_everything_gets_the_rest():
    items = [str(n) for n in range(5000)]
    funnel = funnel_of(dataset_of(took("greedy", *items[:-3]) + took("other", *items)), ["popular", "itemcf"])
    assert sorted(recalled(funnel, "greedy")) == items[-3:]


def test_a_bot_counts_as_one_more_heavy_user():
    past = dataset_of(took("bot", *map(str, range(100_000))) + took("person", "1", "2")).past()
    assert past.taken.lengths.tolist() == [500, 2]
    assert len(past.neighbours.values) <= 502 * 100


def test_a_failing_route_is_named_and_the_list_goes_on(funnel, monkeypatch):
    monkeypatch.setattr(ItemCF, "retrieve", lambda *_: 1 / 0)
    query = funnel.query("u1")
    candidates = funnel.recall(query, funnel.gate(query), 5)
    assert (candidates.failed, len(candidates.items)) == (["itemcf"], 6)
    assert funnel.describe(query, candidates).numbers.shape[1] == 6


def test_each_candidate_names_the_routes_that_brought_it(funnel):
    query = funnel.query("u1")
    candidates = funnel.recall(query, funnel.gate(query), 5)
    for place, scores in enumerate(candidates.route_scores()):
        brought = [name for name, picks in candidates.picks.items() if candidates.items[place] in picks.items]
        assert candidates.routes(place) == list(scores) == brought != []


def test_later_events_count_as_trained_ones_would_in_whatever_order_they_arrive():
    others = took("p", "a", "b", "c", "d")
    trained = funnel_of(dataset_of(others + took("me", "a", "b", "c")), ["popular"]).query("me").history
    later = [Live("me", "c", 20.0), Live("me", "b", 10.0), Live("me", "d", 15.0, "impression")]
    live = funnel_of(dataset_of(others + took("me", "a")), ["popular"]).query("me", later=later).history
    np.testing.assert_array_equal(live.seeds, trained.seeds)
    np.testing.assert_array_equal(live.views, trained.views)


def test_an_item_put_later_is_found_by_its_tags_and_an_erased_user_leaves_nothing():
    items = [{"item_id": item, "tags": [item]} for item in "ab"]
    links = [{"user_id": "me", "friend_id": "pal"}]
    funnel = funnel_of(dataset_of(took("me", "a") + took("pal", "a", "b"), items, links=links))
    updates.put_items(funnel, [{"item_id": "new", "tags": ["a"]}])
    assert offered(funnel, "tags", "me") == ["new"]
    updates.erase_user(funnel, "pal")
    assert offered(funnel, "social", "me") == offered(funnel, "usercf", "me") == []
    assert sorted(recalled(funnel, "pal")) == sorted(recalled(funnel, None)) == ["a", "b", "new"]
