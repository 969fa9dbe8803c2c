"""What live state costs one worker, on both stores, by wrk.

    python -m benchmarks.live MODEL.rsv [--seconds 3] [--rounds 3]

Lists are timed on four services in turn, round after round, and the best round of each counts. "No live state" is
SQLite with nothing in it. In the others, each user who asks has 10 live events. Then events are sent in batches
of 100, each with a random `event_id`, and the time includes the worker's taking them into its trends.
Last, a model is pushed to two workers that must replay those events over it.
"""

import argparse
import json
import secrets
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from recsieve_train.trained import Trained
from tests.service.calls import API_KEY, ok
from tests.service.processes import RedisServer, Server

USERS, LIVE_EVENTS, BATCH, CONNECTIONS = 1000, 10, 100, 16


class Run(NamedTuple):
    seconds: float
    requests: float
    failed: float
    p50: float  # µs
    p99: float

    @property
    def rate(self) -> float:
        return (self.requests - self.failed) / self.seconds


def wrk(server: Server, path: str, bodies: Path, seconds: int, connections: int = CONNECTIONS) -> Run:
    script, key = Path(__file__).with_suffix(".lua"), f"Authorization: Bearer {API_KEY}"
    words = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-H", key, "-s", script, server.url + path]
    done = subprocess.run([*words, "--", bodies, secrets.token_hex(4)], capture_output=True, text=True, check=True)
    return Run(*map(float, done.stdout.split()[-5:]))


def write_lines(path: Path, bodies: list[dict]) -> Path:
    path.write_text("".join(json.dumps(body).replace("@", "\\u0040").replace("<n>", "@") + "\n" for body in bodies))
    return path


class Traffic:
    """Users and items of the model, with items drawn by their popularity."""

    def __init__(self, model: Path) -> None:
        self.trained, self.random = Trained.load(model), np.random.default_rng(0)
        self.funnel = self.trained.funnel
        heat = self.funnel.popular.heat.astype(np.float64)
        self.shares = heat / heat.sum()

    def users(self, count: int) -> list[str]:
        ids = self.funnel.people.ids
        return [ids[user] for user in self.random.integers(len(ids), size=count).tolist()]

    def events(self, users: list[str]) -> list[dict]:
        items = self.random.choice(len(self.shares), len(users), p=self.shares).tolist()
        item_ids = self.funnel.catalogue.ids
        return [{"user_id": u, "item_id": item_ids[i], "event": "view"} for u, i in zip(users, items, strict=True)]

    def batch(self) -> dict:
        events = self.events(self.users(BATCH))
        return {"events": [event | {"event_id": f"{self.random.bytes(8).hex()}-<n>"} for event in events]}


def time_lists(servers: dict[str, Server], traffic: Traffic, folder: Path, seconds: int, rounds: int) -> None:
    users = list(dict.fromkeys(traffic.users(USERS)))
    events = traffic.events(users * LIVE_EVENTS)
    for server in list(servers.values())[1:]:
        server.send(*events)
    bodies = write_lines(folder / "lists.jsonl", [{"user_id": user} for user in users])
    runs = [[wrk(server, "/v1/recommend", bodies, seconds) for server in servers.values()] for _ in range(rounds)]
    best = [max(column, key=lambda run: run.rate) for column in zip(*runs, strict=True)]
    for (name, server), run in zip(servers.items(), best, strict=True):
        alone = wrk(server, "/v1/recommend", bodies, 1, connections=1)
        print(
            f"{name:22} {run.rate:6,.0f} lists/s = {run.rate / best[0].rate:.2f}, {run.failed:.0f} failed;"
            f" one at a time, p50 {alone.p50 / 1000:.2f} ms"
        )


def time_events(name: str, server: Server, bodies: Path, seconds: int) -> None:
    began = time.perf_counter()
    run = wrk(server, "/v1/events", bodies, seconds, connections=4)
    server.put("items")  # answered once the worker has followed the log to its end
    rate = (run.requests - run.failed) * BATCH / (time.perf_counter() - began)
    print(f"{name:22} {rate:6,.0f} events/s, {run.failed:.0f} failed; a batch takes p50 {run.p50 / 1000:.1f} ms")


def time_swap(name: str, server: Server, traffic: Traffic, folder: Path) -> None:
    """Each question comes on a new connection, which either worker may accept."""
    traffic.trained.funnel.candidates += 1
    version = traffic.trained.save(folder / "next.rsv")
    with server.client(limits=httpx.Limits(max_keepalive_connections=0)) as client, ThreadPoolExecutor(4) as pool:
        began = time.perf_counter()
        ok(server.push(folder / "next.rsv"))
        last_old = pushed = time.perf_counter()
        while time.perf_counter() < last_old + 1:
            if set(pool.map(lambda _: ok(client.post("/v1/recommend"))["model"], range(4))) != {version}:
                last_old = time.perf_counter()
    late = last_old - pushed
    print(f"{name:22} a push to two workers takes {pushed - began:.1f} s; the last old answer comes {late:.2f} s later")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    traffic = Traffic(given.model)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(state: str, *flags: object) -> Server:
            return stack.enter_context(Server(folder / state, given.model, *flags))

        redis, rank = stack.enter_context(RedisServer(folder)), start("split", "--role", "rank")
        servers = {
            "No live state": start("empty"),
            "SQLite": start("sqlite"),
            "Redis": start("redis", "--redis", redis.url),
            "SQLite, two services": start("split", "--role", "recall", "--rank-url", rank.url),
        }
        time_lists(servers, traffic, folder, given.seconds, given.rounds)
        bodies = write_lines(folder / "events.jsonl", [traffic.batch() for _ in range(2000)])
        for name, flags in (("SQLite", ()), ("Redis", ("--redis", redis.url))):
            time_events(name, servers[name], bodies, given.seconds * given.rounds)
            servers[name].kill()
            time_swap(name, start(servers[name].state.name, "--workers", 2, *flags), traffic, folder)


if __name__ == "__main__":
    main()
