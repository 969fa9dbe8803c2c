"""A simulated shop of some size, its model, and a service on it with live state in Redis."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks.driving import RANKERS, Cost, Load, train
from benchmarks.live import CONNECTIONS, Traffic, write_lines
from recsieve_train.trained import Trained
from tests.service.calls import Caller, ok
from tests.service.processes import BIN, RedisServer, Server, wait_for

VISITS, BATCH = 20_000, 2000


@dataclass(frozen=True)
class Workload:
    """Whatever is already in the `work` folder isn't made again."""

    work: Path
    items: int
    users: int
    events: int

    def with_items(self, items: int) -> Self:
        """Users and events shrink in proportion, so that histories are as long."""
        share = items / self.items
        return replace(self, items=items, users=max(round(self.users * share), 2), events=round(self.events * share))

    def __str__(self) -> str:
        return f"{self.items:,} items, {self.users:,} users, {self.events:,} events"

    def path(self, suffix: str) -> Path:
        return self.work / f"{self.items}-{self.users}-{self.events}{suffix}"

    def training_cost(self) -> Cost:
        """As noted when the model was trained."""
        data, note = self.path(""), self.path(".json")
        if not data.exists():
            sizes = [f"--items={self.items}", f"--users={self.users}", f"--events={self.events}"]
            subprocess.run([BIN / "recsieve", "simulate", data, *sizes], stdout=sys.stderr, check=True)
        if not (note.exists() and self.path(".rsv").exists()):
            note.write_text(json.dumps(train(data, self.path(".rsv"), RANKERS)))
        return Cost(*json.loads(note.read_text()))

    def model(self) -> Path:
        self.training_cost()
        return self.path(".rsv")

    def write_twin(self, path: Path) -> Path:
        """Another version of the model, to swap with."""
        trained = Trained.load(self.model())
        rankers = [replace(r, level=replace(r.level, intercept=r.level.intercept + 1)) for r in trained.rankers]
        replace(trained, rankers=rankers).save(path)
        return path


class Site(NamedTuple):
    folder: Path
    redis: RedisServer
    server: Server
    users: list[str]  # who ask, each as often as they are active
    events: list[dict]  # one for each of those visits

    def send_events(self, server: Caller) -> None:
        for first in range(0, len(self.events), BATCH):
            server.send(*self.events[first : first + BATCH])

    def load(self, ranker: str = RANKERS[0], connections: int = CONNECTIONS) -> Load:
        bodies = write_lines(self.folder / ranker, [{"user_id": user, "ranker": ranker} for user in self.users])
        return Load(self.server, "/v1/recommend", bodies, connections)


@contextmanager
def serving(workload: Workload, workers: int = 1) -> Iterator[Site]:
    """Every user who asks has live events."""
    model = workload.model()
    with tempfile.TemporaryDirectory(dir=workload.work) as name:
        folder = Path(name)
        with (
            RedisServer(folder) as redis,
            Server(folder / "state", model, "--redis", redis.url, "--workers", workers) as server,
        ):
            wait_for(lambda: server.log.read_text().count('"serving"') >= workers, 300)
            users = ok(server.admin.get("/v1/users/sample", params={"n": VISITS}))["user_ids"]
            site = Site(folder, redis, server, users, Traffic(model).events(users))
            site.send_events(server)
            server.put("items")  # answered once the worker has followed the log to its end
            yield site
