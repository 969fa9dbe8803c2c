"""What only Redis has to do, alone and as a cluster."""

import asyncio
from contextlib import contextmanager

import polars as pl
import pytest
from redis.crc import key_slot

from recsieve.preflight import preflight
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.store.protocol import StoreDown, StoreUnfit
from recsieve_shared.store.redis.link import PREFIX
from tests.shared.store.calls import events, exported, items_of, whole_log

pytestmark = pytest.mark.anyio

USERS = [str(user) for user in range(300)]


async def test_redis_stays_bounded_and_every_event_is_kept_once(open_kind, tmp_path, redis_server):
    store = open_kind("redis", log_events=100, history_events=50)
    sizes = []
    for user in range(100):
        await store.add_events([Event(user_id=user, item_id=n, event_id=f"{user}-{n}", device="tv") for n in range(10)])
        await store.tidy()
        sizes.append(redis_server.client.dbsize())

    assert max(sizes) <= 11
    assert redis_server.client.llen(PREFIX + "log") == 100
    assert redis_server.client.scard(PREFIX + "ids") + redis_server.client.scard(PREFIX + "old-ids") <= 200
    assert [len(await store.history(user)) for user in ("94", "95", "99")] == [0, 10, 10]
    assert await store.add_events(events("90", "0", event_id="90-0")) == 0
    moved = pl.read_parquet(tmp_path / "redis" / "events" / "*.parquet")
    kept = [*moved["event_id"], *(event.event_id for event in (await whole_log(store))[1])]
    assert kept == [f"{user}-{n}" for user in range(100) for n in range(10)]
    assert set(moved["context"]) == {'{"device":"tv"}'}


async def test_erasing_reaches_the_bytes_in_the_log_and_the_archive(open_kind, tmp_path, redis_server):
    store = open_kind("redis", log_events=20)
    await store.add_events([Event(user_id=user, item_id="i") for user in ["gone", "kept"] * 20])
    await store.tidy()
    await store.erase("gone")
    await store.tidy()

    assert list(pl.read_parquet(tmp_path / "redis" / "events" / "*.parquet")["user_id"]) == ["kept"] * 10
    assert not any(b"gone" in line for line in redis_server.client.lrange(PREFIX + "log", 0, -1))


async def test_a_log_that_nobody_moves_on_refuses_writes(open_kind):
    store, batch = open_kind("redis", log_events=10), events("u", ["i"] * 10_000, event="impression")
    for _ in range(10):
        await store.add_events(batch)
    with pytest.raises(StoreDown, match="log is full"):
        await store.add_events(batch)


async def test_a_reader_starts_over_when_redis_has_lost_its_data(open_kind, redis_server):
    store = open_kind("redis")
    await store.add_events(events("u", "abc"))
    *_, position = await whole_log(store)
    redis_server.client.flushall()
    await store.add_events(events("u", "d"))
    assert [event.item_id for event in (await whole_log(store, position))[1]] == ["d"]


async def test_an_export_has_the_archive_of_a_lost_redis_and_counts_files_that_are_gone(
    open_kind, tmp_path, redis_server
):
    store = open_kind("redis", log_events=20)
    await store.add_events(events("u", "abcd") + events("gone", "ef") + events("u", "x" * 20))
    await store.tidy()
    redis_server.client.flushall()
    await store.add_events(events("u", "z"))
    await store.erase("gone")
    min((tmp_path / "redis" / "events").glob("*.parquet")).unlink()

    found, missing = await exported(store)
    assert ([event.item_id for event in found], missing) == (list("cdz"), 2)


async def test_the_archive_ignores_strange_files_drops_drafts_and_names_a_damaged_file(open_kind, tmp_path):
    store, folder = open_kind("redis", log_events=20), tmp_path / "redis" / "events"
    await store.add_events(events("gone", "ab") + events("u", "x" * 20))
    await store.tidy()
    (part,) = folder.glob("*.parquet")
    draft = folder / f".{part.name}.0.draft"  # as kill -9 leaves one
    for copy in (draft, folder / "backup-2026-03-01.parquet"):
        copy.write_bytes(part.read_bytes())
    await store.erase("gone")
    await store.tidy()
    assert not draft.exists()
    assert [event.user_id for event in (await exported(store))[0]] == ["u"] * 20

    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(StoreDown, match=f"{part.name}: can't be read"):
        await exported(store)


async def test_a_history_is_read_after_redis_has_dropped_connections_and_scripts(open_kind, redis_server):
    store = open_kind("redis")
    await store.add_events(events("u", "a"))
    for mishap in ("PING", "SCRIPT FLUSH", "CLIENT KILL TYPE normal"):
        redis_server.command(*mishap.split())
        await asyncio.sleep(0.01)
        assert await items_of(store, "u") == ["a"]


async def test_a_request_that_is_cancelled_costs_the_others_nothing(open_kind):
    store = open_kind("redis")
    await store.add_events(events("u", "a"))
    first, second = (asyncio.create_task(items_of(store, "u")) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert await second == ["a"]


@contextmanager
def configured(server, **settings):
    before = {name: server.client.config_get(name)[name] for name in settings}
    for name, value in settings.items():
        server.client.config_set(name, value)
    try:
        yield
    finally:
        for name, value in before.items():
            server.client.config_set(name, value)


async def test_a_full_redis_stores_no_part_of_a_batch_and_is_still_read_and_trimmed(open_kind, redis_server):
    store = open_kind("redis", log_events=10)
    await store.add_events(events("u", "a" * 30))
    await store.erase("gone")
    with configured(redis_server, maxmemory=1):
        with pytest.raises(StoreDown, match="maxmemory"):
            await store.add_events(events("u", "bc", event_id="e"))
        assert await items_of(store, "u") == ["a"] * 30
        await store.tidy()
    assert redis_server.client.llen(PREFIX + "log") == 10
    assert await store.add_events(events("u", "b", event_id="e")) == 1


@pytest.mark.parametrize(
    ("settings", "query", "cause"),
    [
        ({"maxmemory": "1gb", "maxmemory-policy": "allkeys-lru"}, "", "would evict"),
        ({"requirepass": "secret"}, "", "refuses the user name or password"),
        ({}, "?colour=red", "should be a URL"),
    ],
)
def test_a_service_does_not_start_on_a_redis_that_it_cannot_use(redis_server, tmp_path, settings, query, cause):
    with configured(redis_server, **settings), pytest.raises(InputError, match=cause):
        preflight(ServingSettings(state=tmp_path, redis=redis_server.url + query), None)


async def test_a_newer_format_is_neither_read_nor_written(open_kind, redis_server):
    store = open_kind("redis")
    await store.head()
    redis_server.client.hset(PREFIX + "meta", "format", 2)
    for call in (whole_log(store), store.add_events(events("u", "a"))):
        with pytest.raises(StoreUnfit, match="newer format 2"):
            await call


def one_each(item):
    return [Event(user_id=user, item_id=item, event_id=f"{user}-{item}") for user in USERS]


async def test_every_node_of_a_cluster_holds_its_share_of_a_bounded_number_of_histories(open_kind, cluster):
    await open_kind("cluster", history_events=160).add_events(one_each("a"))
    held = [len(node.client.keys("*history:*")) for node in cluster.nodes]
    assert sum(held) <= 160
    assert min(held) >= 40


async def test_a_batch_that_reached_only_some_shards_is_finished_once_by_the_next_writer(open_kind, cluster):
    store = open_kind("cluster")
    await store.add_events(one_each("a"))
    without_log = next(node for node in cluster.nodes if not node.client.keys("*:log"))
    with configured(without_log, maxmemory=1), pytest.raises(StoreDown):
        await store.add_events(one_each("b"))

    other_workers = [open_kind("cluster") for _ in range(3)]
    assert await asyncio.gather(*(worker.add_events(one_each("b")) for worker in other_workers)) == [0, 0, 0]
    assert await asyncio.gather(*(items_of(store, user) for user in USERS)) == [["a", "b"]] * len(USERS)


async def test_nothing_is_written_to_a_slot_while_it_moves_and_nothing_is_lost(open_kind, cluster):
    store, slot = open_kind("cluster"), key_slot(PREFIX.encode())
    await store.add_events(events("u", "a"))
    source, target, third = sorted(cluster.nodes, key=lambda node: not node.client.keys("*:log"))
    source_id, target_id = (node.command("CLUSTER", "MYID") for node in (source, target))
    target.command("CLUSTER SETSLOT", slot, "IMPORTING", source_id)
    source.command("CLUSTER SETSLOT", slot, "MIGRATING", target_id)
    for key in source.client.keys(PREFIX + "*"):
        with pytest.raises(StoreDown):
            await store.add_events(events("u", "x"))
        source.client.migrate("127.0.0.1", target.port, key, 0, 5000)
    for node in (target, source, third):
        node.command("CLUSTER SETSLOT", slot, "NODE", target_id)

    await store.add_events(events("u", "b"))
    assert [event.item_id for event in (await whole_log(store))[1]] == await items_of(store, "u") == ["a", "b"]
