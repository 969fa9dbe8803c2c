"""A history's cost in the worker's CPU on each store, and the time that an export and an experiment's ledger take.

python -m benchmarks.stores [EVENTS]
"""

import asyncio
import resource
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import uvloop

from recsieve.client import Client
from recsieve.exporting import download_export
from recsieve_recall.experiments.ledger import Entry, Ledger
from recsieve_shared.live import tombstone
from recsieve_shared.schemas.writes import Event
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.store import open_store
from recsieve_shared.store.protocol import Position, Store
from tests.service.calls import ADMIN_KEY
from tests.service.processes import ENVIRONMENT, RedisCluster, RedisServer, Server

USERS = 500
BATCH = [
    Event.model_validate(
        {"user_id": n % USERS, "item_id": n, "event": "view", "request_id": f"{n:024}", "device": "tv"}
    )
    for n in range(10 * USERS)
]


async def history_micros(store: Store, together: int, prefix: str = "") -> float:
    async def ask(first: int) -> None:
        for user in range(first, 2048, together):
            await store.history(f"{prefix}{user % USERS}")

    rounds = []
    for _ in range(3):
        began = time.process_time()
        await asyncio.gather(*map(ask, range(together)))
        rounds.append((time.process_time() - began) / 2048 * 1e6)
    return min(rounds)


async def time_histories(kind: str, settings: ServingSettings) -> None:
    store = open_store(settings)
    await store.add_events(BATCH)
    for events, prefix in ((0, "new"), (10, "")):
        alone, together = [await history_micros(store, count, prefix) for count in (1, 32)]
        print(f"{kind}: a history of {events} events takes {alone:.1f} µs alone, and {together:.1f} µs among 32")
    await store.close()


async def fill(settings: ServingSettings, events: int) -> None:
    store = open_store(settings)
    while (await store.head()).event < events:
        await store.add_events(BATCH)
        await store.tidy()
    await store.close()


def time_export(kind: str, settings: ServingSettings, url: str | None, sizes: list[int]) -> None:
    environment = ENVIRONMENT | {"RECSIEVE_STORE__LOG_EVENTS": str(settings.store.log_events)}
    with Server(settings.state, *(("--redis", url) if url else ()), environment=environment) as server:
        for size in sizes:
            uvloop.run(fill(settings, size))
            began = time.perf_counter()
            rows = download_export(Client(server.url, ADMIN_KEY), settings.state / f"export-{size}").rows["events"]
            seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{kind}: exported {rows:,} events in {seconds:.2f} s; this process has peaked at {peak:.0f} MB")


def time_ledger(folder: Path) -> None:
    ledger = Ledger(folder / "ledger.sqlite", arms=2)
    for turn in range(40):
        entries = {tombstone(f"{turn}-{user}"): Entry(user % 2, 1) for user in range(5000)}
        began = time.perf_counter()
        ledger.add(entries, Position())
        if turn in (0, 39):
            print(f"ledger of {5000 * turn:,} users: 5,000 more take {1e3 * (time.perf_counter() - began):.0f} ms")


def main(events: int) -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        redis, cluster = stack.enter_context(RedisServer(folder, ())), RedisCluster(stack, folder).ready()
        for kind, url in {"sqlite": None, "redis": redis.url, "cluster": cluster.url}.items():
            settings = ServingSettings(state=folder / kind, redis=url, store={"log_events": events // 2})
            uvloop.run(time_histories(kind, settings))
            if kind != "cluster":
                time_export(kind, settings, url, [events // 100, events])
        time_ledger(folder)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
