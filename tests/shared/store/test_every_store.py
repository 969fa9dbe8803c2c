"""What SQLite, Redis and Redis Cluster all do."""

import asyncio
import random
import sqlite3
from contextlib import closing

import pytest

from recsieve_shared.live import Change, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.store.encoding import unpack_changes
from recsieve_shared.store.protocol import (
    CHANGE_BYTES_PER_PAGE,
    CHANGES_PER_READ,
    EVENTS_PER_READ,
    Position,
    StoreUnfit,
)
from tests.shared.store.calls import AWKWARD, events, exported, items_of, whole_log

pytestmark = pytest.mark.anyio


async def test_an_event_comes_back_as_it_was_sent(connect):
    sent = {"timestamp": 1700000000.123456, "event": "cart", "rating": 4.5, "event_id": "e", "request_id": "r"}
    await connect().add_events(events("u", ["i"], device="phone", context={"big": 2**62 + 1}, **sent))

    other_worker = connect()
    (event,) = (await whole_log(other_worker))[1]
    assert event._asdict().items() >= sent.items()
    assert event.context == {"device": "phone", "big": 2**62 + 1}
    assert await other_worker.history("u") == [event._replace(event_id=None, request_id=None, context=None)]


async def test_ids_stay_text_whatever_they_hold(connect):
    store = connect()
    await store.add_events([Event(user_id=text, item_id=text, event_id=text) for text in AWKWARD])
    await store.put([Change.of("items", {"item_id": text, text: [text]}) for text in AWKWARD])

    assert await asyncio.gather(*(items_of(store, text) for text in AWKWARD)) == [[text] for text in AWKWARD]
    assert [change.row for change in (await whole_log(store))[0]] == [{"item_id": t, t: [t]} for t in AWKWARD]


async def test_an_event_id_counts_once_within_a_batch_and_across_workers(connect):
    batch = events("u", "ab", event_id="same") + events("u", "cc")
    assert sorted(await asyncio.gather(connect().add_events(batch), connect().add_events(batch))) == [2, 3]
    assert await items_of(connect(), "u") == list("acccc")


async def test_a_history_is_the_latest_events_and_impressions_crowd_none_out(connect):
    store = connect(user_events=3)
    await store.add_events(events("u", "abcd") + events("u", "wxyz", event=" Impression"))
    assert await items_of(store, "u") == list("bcd")
    assert [[event.item_id for event in await store.history("u", most)] for most in (1, 9)] == [["d"], list("bcd")]
    assert len((await whole_log(store))[1]) == 8


async def test_a_reader_gets_every_change_and_event_once_in_order(connect):
    store = connect()
    names = [str(number) for number in range(EVENTS_PER_READ + 1)]
    await store.add_events(events("u", names))
    await store.put([Change.of("items", {"item_id": name}) for name in names[: 2 * CHANGES_PER_READ]])

    changes, found, position = await whole_log(store)
    assert [change.row["item_id"] for change in changes] == names[: 2 * CHANGES_PER_READ]
    assert [event.item_id for event in found] == names
    assert await whole_log(store, position) == ([], [], position)


async def test_a_page_of_wide_rows_is_bounded_in_bytes_and_events_wait_for_the_last(connect):
    store, names = connect(), list("abcde")
    await store.add_events(events("u", "a"))
    await store.put(
        [Change.of("items", {"item_id": name, "text": "x" * (CHANGE_BYTES_PER_PAGE // 2)}) for name in names]
    )

    first = await store.read(Position())
    assert (len(first.changes), first.events, first.more) == (2, [], True)
    assert list(unpack_changes(await store.export_changes(1))) == [2, 3]
    changes, found, _ = await whole_log(store)
    assert ([change.row["item_id"] for change in changes], len(found)) == (names, 1)


async def test_a_reader_far_behind_gets_only_the_latest_events(connect):
    store = connect(log_events=10)
    await store.add_events(events("u", map(str, range(25))))
    assert [event.item_id for event in (await whole_log(store))[1]] == [str(number) for number in range(15, 25)]


async def test_a_put_sets_the_fields_given_and_keeps_the_rest(connect):
    store = connect()
    await store.put([Change.of("items", {"item_id": "i", "price": 0.1, "tags": [], "brand": "x"})])
    await store.put([Change.of("items", {"item_id": "i"}, deleted=True)])
    (deleted,), _, position = await whole_log(store)
    await store.put([Change.of("items", {"item_id": "i", "brand": None}), Change.of("items", {"item_id": "i", "n": 1})])

    (change,), _, _ = await whole_log(store, position)
    assert deleted.deleted
    assert change == Change.of("items", {"item_id": "i", "price": 0.1, "tags": [], "brand": None, "n": 1})


async def test_erasing_leaves_only_a_tombstone_and_a_fresh_start(connect):
    store = connect()
    await store.add_events(events("gone", "ab") + events("gone", "c", event="impression") + events("kept", "d"))
    links = [{"user_id": one, "friend_id": two} for one, two in (("gone", "kept"), ("kept", "gone"), ("kept", "x"))]
    await store.put([Change.of("users", {"user_id": "gone", "age": 3}), *(Change.of("links", row) for row in links)])
    await store.erase("gone")
    await store.add_events(events("gone", "e"))

    for _ in ("before tidying", "after"):
        changes, found, _ = await whole_log(store)
        assert changes == [Change.of("links", links[2]), Change("erased", tombstone("gone"), {})]
        assert [event.item_id for event in found] == ["d", "e"]
        assert await items_of(store, "gone") == ["e"]
        await store.tidy()


async def test_a_batch_sent_again_brings_no_erased_event_back(connect):
    store, batch = connect(), events("gone", "a", event_id="e")
    await store.add_events(batch)
    await store.erase("gone")
    assert await store.add_events(batch) == 0


async def test_empty_batches_and_the_largest_are_stored(connect):
    store, users = connect(timeout=60), [str(user) for user in range(10_000)]
    await store.put([])
    assert await store.add_events([]) == 0
    assert await store.add_events([Event(user_id=user, item_id=user) for user in users]) == len(users)
    assert await asyncio.gather(*(items_of(store, user) for user in users)) == [[user] for user in users]


async def test_more_writers_than_connections_all_get_their_turn(connect):
    store = connect()
    assert await asyncio.gather(*(store.add_events(events("u", [item])) for item in range(150))) == [1] * 150
    assert len(await store.history("u")) == 150


async def test_sqlite_refuses_a_newer_format(open_kind, tmp_path):
    open_kind("sqlite")
    with closing(sqlite3.connect(tmp_path / "sqlite" / "live.sqlite")) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreUnfit, match="newer format 2"):
        open_kind("sqlite")


def random_call(draw):
    """A method's name and its arguments."""
    values = [None, True, -0.1, 1e30, 2**62 + 1, "", *AWKWARD]

    def some_id():
        return draw.choice(AWKWARD)

    def event():
        return Event(
            user_id=some_id(),
            item_id=some_id(),
            timestamp=draw.uniform(0, 2e9),
            event=draw.choice([None, "impression", "dislike", some_id()]),
            event_id=draw.choice([None, draw.randrange(30)]),
            context={"device": draw.choice(values)},
        )

    def change():
        fields = {some_id(): draw.choice([*values, [], AWKWARD]) for _ in range(draw.randrange(3))}
        return draw.choice(
            [
                Change.of("items", fields | {"item_id": some_id()}, deleted=draw.random() < 0.3),
                Change.of("users", fields | {"user_id": some_id()}),
                Change.of("links", {"user_id": some_id(), "friend_id": some_id(), "weight": draw.random()}),
            ]
        )

    size = range(draw.randrange(8))
    calls = [
        ("add_events", [event() for _ in size]),
        ("put", [change() for _ in size]),
        ("erase", some_id()),
        ("tidy",),
    ]
    return draw.choices(calls, [5, 3, 1, 1])[0]


async def everything_in(store):
    changes, log, position = await whole_log(store)
    lists = [log, (await exported(store))[0], *await asyncio.gather(*map(store.history, AWKWARD))]
    untimed = [[event._replace(received=0) for event in found] for found in lists]
    return changes, unpack_changes(await store.export_changes(0)), position[1:], untimed


@pytest.mark.parametrize("seed", range(3))
async def test_the_stores_agree_after_any_calls(open_kind, seed):
    draw = random.Random(seed)
    stores = [open_kind(kind, user_events=4, log_events=40) for kind in ("sqlite", "redis", "cluster")]
    for _ in range(60):
        method, *arguments = random_call(draw)
        seen = [(await getattr(store, method)(*arguments), await everything_in(store)) for store in stores]
        assert seen[0] == seen[1] == seen[2]
