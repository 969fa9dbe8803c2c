"""What kinds of event, ratings and the items table do to lists."""

import pytest

from recsieve_shared.errors import InputError
from tests.worlds import dataset_of, funnel_of, offered, recalled, took

OTHERS = took("p", "a", "goes with a") + took("q", "b", "goes with b")


def test_an_impression_is_no_interest_and_hides_nothing():
    funnel = funnel_of(dataset_of(OTHERS + took("me", "a", event="impression")))
    assert offered(funnel, "itemcf", "me") == []
    assert "a" in recalled(funnel, "me")


@pytest.mark.parametrize("repeats", [False, True])
def test_a_dislike_hides_its_item_for_good_and_undoes_the_interest_before_it(repeats):
    events = OTHERS + took("me", "a", "b", event="view") + took("me", "a", event="dislike")
    funnel = funnel_of(dataset_of(events, repeats=repeats))
    assert "goes with a" not in offered(funnel, "itemcf", "me", recent_items=["a"])
    assert "a" not in recalled(funnel, "me", exclude_seen=False)


@pytest.mark.parametrize(("low", "high"), [(2, 3), (0, 1), (0.5, 5), (4, 10), (-1, 1), (30, 100)])
def test_a_rating_below_the_middle_is_seen_and_not_liked(low, high):
    funnel = funnel_of(dataset_of(OTHERS + took("me", "a", rating=float(low)) + took("me", "b", rating=float(high))))
    assert offered(funnel, "itemcf", "me") == ["goes with b"]
    assert "a" not in recalled(funnel, "me")


def test_a_file_of_fours_and_fives_has_no_low_rating():
    assert dataset_of(took("me", "a", rating=4.0) + took("me", "b", rating=5.0)).events.liked.all()


def test_weights_decide_which_item_counts_for_more():
    events = OTHERS + took("me", "a", event="save") + took("me", "b", event="view")
    assert offered(funnel_of(dataset_of(events)), "itemcf", "me")[0] == "goes with b"
    assert offered(funnel_of(dataset_of(events, weights={"Save": 20})), "itemcf", "me")[0] == "goes with a"


def test_seen_can_be_narrowed_to_purchases_and_repeats_hide_nothing():
    events = OTHERS + took("me", "a", event="view") + took("me", "b", event="purchase")
    assert {"a", "b"} & set(recalled(funnel_of(dataset_of(events)), "me")) == set()
    assert {"a", "b"} & set(recalled(funnel_of(dataset_of(events, seen=["purchase"])), "me")) == {"a"}
    assert {"a", "b"} <= set(recalled(funnel_of(dataset_of(events, repeats=True)), "me"))


def test_an_id_outside_the_items_table_counts_in_histories_and_is_not_shown():
    dataset = dataset_of(OTHERS + took("me", "a"), [{"item_id": "goes with a"}, {"item_id": "never taken"}])
    assert dataset.notes[0].startswith("3 item ids in the events aren't in the items table, and aren't shown")
    assert recalled(funnel_of(dataset), "me") == ["goes with a", "never taken"]


@pytest.mark.parametrize(
    ("events", "items", "cause"),
    [
        (took("me", "a", event="impression"), None, "no event shows interest"),
        (took("me", "007"), [{"item_id": "7"}], "no item_id in the events is in the items table; '007'"),
    ],
)
def test_data_that_can_give_no_list_is_refused_with_the_cause(events, items, cause):
    with pytest.raises(InputError, match=cause):
        dataset_of(events, items)
