"""One suite for both stores, and then what only Redis has to do."""

import asyncio
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.store import open_store
from recsieve_shared.store.protocol import CHANGES_PER_READ, EVENTS_PER_READ, Position, StoreDown
from recsieve_shared.store.redis import PREFIX
from tests.service.processes import RedisServer

pytestmark = pytest.mark.anyio

AWKWARD = ["007", "7", "a\0b", "a\0c", 'q"\\/', "line\nend", "ü😀", "9007199254740993", "{tag}*"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
async def connect(request, tmp_path, redis_server):
    redis_server.client.flushall()
    url = redis_server.url if request.param == "redis" else None
    stores = []

    def connect(**bounds):
        stores.append(open_store(ServingSettings(state=tmp_path, redis=url, store=bounds)))
        return stores[-1]

    yield connect
    for store in stores:
        await store.close()


only_redis = pytest.mark.parametrize("connect", ["redis"], indirect=True)


def events(user, items, **columns):
    return [Event(user_id=user, item_id=item, **columns) for item in items]


async def whole_log(store, position=None):
    news, changes, found = await store.read(position or Position()), [], []
    while True:
        changes += news.changes
        found += news.events
        if not news.more:
            return changes, found, news.position
        news = await store.read(news.position)


async def items_of(store, user):
    return [event.item_id for event in await store.history(user)]


async def test_an_event_comes_back_as_it_was_sent(connect):
    sent = {"timestamp": 1700000000.123456, "event": "cart", "rating": 4.5, "event_id": "e", "request_id": "r"}
    await connect().add_events(events("u", ["i"], device="phone", context={"big": 2**62 + 1}, **sent))

    other_worker = connect()
    (event,) = await other_worker.history("u")
    assert event._asdict().items() >= sent.items()
    assert event.context == {"device": "phone", "big": 2**62 + 1}
    assert (await whole_log(other_worker))[1] == [event]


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


async def test_a_newer_format_is_refused(connect, tmp_path, redis_server):
    await connect().read(Position())
    redis_server.client.hset(PREFIX + "meta", "format", 2)
    with closing(sqlite3.connect(tmp_path / "live.sqlite")) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer format 2"):
        await connect().read(Position())


@only_redis
async def test_redis_stays_bounded_and_every_event_is_kept_once(connect, tmp_path, redis_server):
    store = connect(log_events=100, history_events=50)
    await store.read(Position())
    sizes = []
    for user in range(100):
        await store.add_events([Event(user_id=user, item_id=n, event_id=f"{user}-{n}", device="tv") for n in range(10)])
        await store.tidy()
        sizes.append(redis_server.client.dbsize())

    assert max(sizes) <= 10
    assert redis_server.client.llen(PREFIX + "log") == 100
    assert redis_server.client.scard(PREFIX + "ids") + redis_server.client.scard(PREFIX + "old-ids") <= 200
    assert [len(await store.history(user)) for user in ("94", "95", "99")] == [0, 10, 10]
    assert await store.add_events(events("90", "0", event_id="90-0")) == 0
    moved = pl.read_parquet(tmp_path / "events" / "*.parquet")
    kept = [*moved["event_id"], *(event.event_id for event in (await whole_log(store))[1])]
    assert kept == [f"{user}-{n}" for user in range(100) for n in range(10)]
    assert set(moved["context"]) == {'{"device":"tv"}'}


@only_redis
async def test_erasing_reaches_the_bytes_in_the_log_and_the_archive(connect, tmp_path, redis_server):
    store = connect(log_events=20)
    await store.read(Position())
    await store.add_events([Event(user_id=user, item_id="i") for user in ["gone", "kept"] * 20])
    await store.tidy()
    await store.erase("gone")
    await store.tidy()

    assert list(pl.read_parquet(tmp_path / "events" / "*.parquet")["user_id"]) == ["kept"] * 10
    assert not any(b"gone" in line for line in redis_server.client.lrange(PREFIX + "log", 0, -1))


@only_redis
async def test_a_log_that_nobody_moves_on_refuses_writes(connect):
    store, batch = connect(log_events=10), events("u", ["i"] * 10_000, event="impression")
    for _ in range(10):
        await store.add_events(batch)
    with pytest.raises(StoreDown, match="log is full"):
        await store.add_events(batch)


@only_redis
async def test_a_reader_starts_over_when_redis_has_lost_its_data(connect, redis_server):
    store = connect()
    await store.add_events(events("u", "abc"))
    *_, position = await whole_log(store)
    redis_server.client.flushall()
    await store.add_events(events("u", "d"))
    assert [event.item_id for event in (await whole_log(store, position))[1]] == ["d"]
