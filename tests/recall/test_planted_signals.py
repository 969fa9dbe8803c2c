"""Each route finds a signal that only its kind can see, among items that are all more popular."""

import numpy as np
import polars as pl

from recsieve_recall.live import updates
from tests.worlds import Live, dataset_of, day, funnel_of, offered, took


def crowd(**columns):
    """Forty users, each with three of twenty items."""
    return [row for n in range(40) for row in took(f"u{n}", *(f"i{(n + k * k) % 20}" for k in range(3)), **columns)]


def catalogue(*rows, **columns):
    return [*({"item_id": f"i{n}", **columns} for n in range(20)), *rows]


def test_popular_prefers_what_is_taken_now_to_what_was_taken_more():
    old = [row for n in range(30) for row in took(f"u{n}", "classic", timestamp=day(n))]
    rising = [row for n in range(6) for row in took(f"u{n}", "rising", timestamp=day(33))]
    assert offered(funnel_of(dataset_of(old + rising)), "popular") == ["rising", "classic"]


def test_popular_gives_a_bot_one_vote():
    funnel = funnel_of(dataset_of(crowd(timestamp=day(0)) + took("bot", *["pushed"] * 500, timestamp=day(0))))
    updates.observe(funnel, [Live("bot", "pushed", day(0).timestamp())] * 500)
    assert "pushed" not in offered(funnel, "popular", most=20)


def test_fresh_finds_a_new_item_that_no_one_has_taken():
    items = catalogue({"item_id": "new", "created_at": day(9)}, created_at=day(-50))
    events = [row | {"timestamp": day(n / 12)} for n, row in enumerate(crowd())]
    assert offered(funnel_of(dataset_of(events, items)), "fresh")[0] == "new"


def test_tags_finds_an_untaken_item_by_a_tag_a_title_word_or_a_stated_tag():
    items = catalogue(
        {"item_id": "mine", "tags": ["jazz"], "title": "Blue Train"},
        {"item_id": "same tag", "tags": ["Jazz"], "title": "Other"},
        {"item_id": "same word", "tags": ["rail"], "title": "Night train"},
        tags=["pop"],
        title="Song",
    )
    funnel = funnel_of(dataset_of(crowd() + took("me", "mine"), items, [{"user_id": "fan", "tags": ["rail"]}]))
    assert set(offered(funnel, "tags", "me")) == {"same tag", "same word"}
    assert offered(funnel, "tags", "fan") == ["same word"]


def test_profile_finds_what_people_of_the_same_job_and_age_take():
    users = [{"user_id": f"u{n}", "job": "clerk", "age": 30 + n} for n in range(40)]
    users += [{"user_id": f"s{n}", "job": "sailor", "age": 18} for n in range(4)]
    events = crowd() + [row for n in range(1, 4) for row in took(f"s{n}", "rope")]
    assert offered(funnel_of(dataset_of(events, users=users)), "profile", "s0")[0] == "rope"


def test_itemcf_finds_what_is_taken_with_the_users_item():
    events = crowd() + took("a", "torch", "battery") + took("b", "battery", "torch", "i0") + took("me", "torch")
    assert offered(funnel_of(dataset_of(events)), "itemcf", "me")[0] == "battery"


def test_usercf_follows_the_one_user_who_shares_a_whole_taste():
    mine = [f"i{n}" for n in range(0, 20, 3)]
    events = crowd() + took("me", *mine) + took("twin", *mine, "secret")
    funnel = funnel_of(dataset_of(events))
    assert offered(funnel, "usercf", "me")[0] == "secret"


def test_personalrank_reaches_an_item_that_shares_no_user_with_the_history():
    events = crowd() + took("me", "a") + took("p", "a", "b") + took("q", "b", "far")
    funnel = funnel_of(dataset_of(events))
    assert offered(funnel, "itemcf", "me") == ["b"]
    assert offered(funnel, "personalrank", "me") == ["b", "far"]


def test_simrank_links_items_whose_users_are_alike_though_none_took_both():
    events = crowd() + took("p", "mine", "bridge") + took("q", "bridge", "theirs")
    funnel = funnel_of(dataset_of(events))
    assert offered(funnel, "itemcf", recent_items=["mine"]) == ["bridge"]
    assert offered(funnel, "simrank", recent_items=["mine"]) == ["bridge", "theirs"]


def test_embedding_finds_the_users_cluster_beyond_direct_neighbours():
    random = np.random.default_rng(0)
    events = [
        row
        for n in range(400)
        for row in took(f"u{n}", *(f"{n % 8}-{item}" for item in random.choice(30, 4, replace=False)))
    ]
    funnel = funnel_of(dataset_of(events))
    found = offered(funnel, "embedding", recent_items=["3-0"], most=15)
    assert {item[0] for item in found} == {"3"}
    assert set(found) - set(offered(funnel, "itemcf", recent_items=["3-0"], most=100))


def test_embedding_finds_an_untaken_item_by_its_own_vector_even_one_put_later():
    rows = catalogue(
        {"item_id": "mine", "embedding": [1, 0.1, 0]},
        {"item_id": "close", "embedding": [1, 0, 0]},
        embedding=[0, 0, 1.0],
    )
    items = pl.DataFrame(rows, {"item_id": pl.String, "embedding": pl.Array(pl.Float32, 3)}, strict=False)
    funnel = funnel_of(dataset_of(crowd(), items))
    assert offered(funnel, "embedding", recent_items=["mine"])[0] == "close"
    updates.put_items(
        funnel, [{"item_id": "closer", "embedding": [2, 0.2, 0]}, {"item_id": "close", "embedding": [0, 0, 1]}]
    )
    assert offered(funnel, "embedding", recent_items=["mine"])[0] == "closer"


def test_social_finds_what_a_friend_took_even_just_now():
    links = [{"user_id": "me", "friend_id": "pal"}]
    funnel = funnel_of(dataset_of(crowd() + took("pal", "tip"), links=links))
    assert offered(funnel, "social", "me") == ["tip"]
    updates.observe(funnel, [Live("pal", "newer tip"), Live("pal", "tip", event="dislike")])
    assert offered(funnel, "social", "me") == ["newer tip"]


def test_context_finds_what_is_popular_on_this_device_and_at_this_hour():
    events = crowd(device="desktop", timestamp=day(0.5))
    events += [row for n in range(3) for row in took(f"u{n}", "charger", device="mobile", timestamp=day(0.5))]
    events += [row for n in range(3) for row in took(f"u{n}", "lullaby", device="desktop", timestamp=day(23 / 24))]
    funnel = funnel_of(dataset_of(events, context=["device", "hour"]))
    assert offered(funnel, "context", context={"device": "mobile"}, timestamp=day(7).timestamp()) == ["charger"]
    assert offered(funnel, "context", timestamp=day(7 + 23.5 / 24).timestamp()) == ["lullaby"]


def test_context_follows_the_item_just_viewed_and_not_the_rest():
    funnel = funnel_of(dataset_of(crowd() + took("p", "tent", "peg")))
    assert offered(funnel, "context", "u0", recent_items=["tent"]) == ["peg"]


def test_sequence_tells_what_follows_from_what_comes_before():
    funnel = funnel_of(
        dataset_of(
            [
                row
                for n in range(30)
                for row in took(f"u{n}", "trailer", "pilot", "middle", "finale", "film", "book", "game")
            ]
        )
    )
    assert offered(funnel, "sequence", recent_items=["middle"])[0] == "finale"


def test_again_finds_the_users_own_habit():
    habit = [row for week in range(5) for row in took("me", "oat milk", timestamp=day(week * 3))]
    events = crowd(timestamp=day(12)) + habit + took("me", "one-off", timestamp=day(6))
    assert offered(funnel_of(dataset_of(events, repeats=True)), "again", "me") == ["oat milk", "one-off"]
