"""Requests as a site sends them: a few users often and most seldom, some guests, and perhaps filters and writes."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import httpx

from recsieve.client import Client
from recsieve.loadtest.connection import Target
from recsieve.loadtest.generator import Request
from recsieve_shared.errors import InputError

_REQUESTS = 50_000  # prepared, and then sent round and round
_ITEMS = 1000
_WRITERS = 1000
_MOST_RECENT = 50

Json = dict[str, Any]


@dataclass(frozen=True)
class Mix:
    guests: float = 0.1  # the share of lists
    filters: float = 0  # the share of lists
    writes: float = 0  # the share of requests
    bodies: Sequence[Json] = ()  # each list has the fields of one of these

    def __post_init__(self) -> None:
        for name in ("guests", "filters", "writes"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"--{name}: is a share from 0 to 1, such as 0.1")


@dataclass(frozen=True)
class Traffic:
    target: Target
    mix: Mix
    users: list[str]  # each as often as they are active; none without the admin key
    items: list[str]  # a guest's best, best first
    tags: list[str]  # each as often as those items have it

    @classmethod
    def scout(cls, url: str, api_key: str | None, admin_key: str | None, mix: Mix) -> Self:
        """Ask the service who its users are and what it offers. This writes nothing."""
        key, users = api_key or admin_key or "", []
        if admin_key:
            # It may be another service's key, and any other fault shows again below.
            with suppress(InputError), Client(url, admin_key) as admin:
                key, users = admin_key, admin.sample_users(_REQUESTS)
        with Client(url, key) as service:
            items = service.recommend(n=_ITEMS, fields=["tags"])["items"]
            for body in mix.bodies:  # one that the service refuses would fail the whole run
                trial: Json = body | {"explain": True}  # which keeps it out of an experiment's counts
                service.recommend(**trial)
        tags = [tag for item in items if isinstance(item["fields"]["tags"], list) for tag in item["fields"]["tags"]]
        if not items:
            raise InputError(f"{url}: has no items to offer, so there is nothing to time")
        if mix.filters and not tags:
            raise InputError(
                "--filters: the items have no tags to filter by; give --body '{\"filter\": {...}}' instead"
            )
        return cls(Target(httpx.URL(url), key), mix, users, [item["item_id"] for item in items], tags)

    @property
    def notes(self) -> list[str]:
        made_up = "only the admin key may sample the model's users, so these were made up, each with recent items"
        return [] if self.users else [made_up]

    def requests(self, count: float) -> list[Request]:
        chance, mix = random.Random(0), self.mix
        popularity = list(accumulate(1 / rank for rank in range(1, len(self.items) + 1)))

        def items(count: int) -> list[str]:
            return chance.choices(self.items, cum_weights=popularity, k=count)

        def writer() -> str:
            """No real user's history is touched."""
            return f"loadtest-{int(_WRITERS * chance.random() ** 3)}"

        def visitor(place: int) -> Json:
            if chance.random() < mix.guests:
                return {}
            if chance.random() < mix.writes:  # so that live events are read too
                return {"user_id": writer()}
            if self.users:
                return {"user_id": self.users[place % len(self.users)]}
            recent = min(int(3 * chance.paretovariate(1)), _MOST_RECENT)
            return {"user_id": f"loadtest-stranger-{place}", "recent_items": items(recent)}

        def request(place: int) -> Request:
            if chance.random() < mix.writes:
                event = {"user_id": writer(), "item_id": items(1)[0], "event": "view"}
                return Request(self.target.post(b"/v1/events", {"events": [event]}), writes=True)
            body = visitor(place)
            if chance.random() < mix.filters:
                body["filter"] = {"tags": [chance.choice(self.tags)]}
            return Request(self.target.post(b"/v1/recommend", body | chance.choice(mix.bodies or [{}])))

        return [request(place) for place in range(int(min(count + 1, _REQUESTS)))]
