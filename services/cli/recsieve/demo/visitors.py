"""Simulated visitors. Each comes for one item, and it counts as a click if their list has it.

What they want follows from the shop's past, never from a list, so an experiment's winner has earned it.
"""

import math
import random
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import polars as pl

from recsieve.client import Client
from recsieve.library.connection import ServiceError

_VISITS_PER_SECOND = 15
_SWELL_SECONDS = 90  # from one busy moment to the next


class Visitors:
    def __init__(self, shop: Path) -> None:
        items = pl.read_parquet(shop / "items.parquet").select("item_id", goods=pl.col("tags").list.get(1))
        events = pl.read_parquet(shop / "events.parquet").join(items, on="item_id", maintain_order="left")
        self._taken: set[tuple[str, str]] = set()
        self._tastes: dict[str, list[str]] = defaultdict(list)  # for each user, the kind of goods in each event
        self._shelves: dict[str, list[str]] = defaultdict(list)  # for each kind of goods, the item in each event
        for user_id, item_id, goods in events.select("user_id", "item_id", "goods").iter_rows():
            self._taken.add((user_id, item_id))
            self._tastes[user_id].append(goods)
            self._shelves[goods].append(item_id)
        self._random = random.Random(0)

    def trickle(self, service: Client, seconds: float) -> None:
        """One visit at a time, so that a slow machine gets fewer."""
        end, users = time.monotonic() + seconds, list(self._tastes)
        while (now := time.monotonic()) < end:
            with suppress(ServiceError):  # the service may be stopping, or overloaded by a load test
                self._visit(service, self._random.choice(users))
            time.sleep(1 / _VISITS_PER_SECOND / (1 + 0.35 * math.sin(2 * math.pi * now / _SWELL_SECONDS)))

    def _visit(self, service: Client, user_id: str) -> None:
        page = service.recommend(user_id)
        wanted = self._random.choice(self._shelves[self._random.choice(self._tastes[user_id])])
        if (user_id, wanted) in self._taken:
            return
        self._taken.add((user_id, wanted))
        event = {"user_id": user_id, "item_id": wanted, "event": "view"}
        if any(item["item_id"] == wanted for item in page["items"]):
            event |= {"event": "click", "request_id": page["request_id"]}
        service.send_events([event])
