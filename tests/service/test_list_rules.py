"""Random requests between random writes, each answer held to a plain reference."""

from collections import Counter
from random import Random

import pytest

from tests.fuzz.rounds import ROUNDS
from tests.service.calls import ids, ok
from tests.service.plain_shop import PlainShop

PINS = {"5": 2, "new-1": 4, "300": 9}
SCENARIOS = {
    "narrow": {"routes": ["social"], "boosts": [{"filter": {"price": {"gt": 20}}, "factor": 0.1}]},
    "pinned": {"pins": [{"item_id": item_id, "position": position} for item_id, position in PINS.items()]},
    "brands": {"diversity": [{"field": "brand", "at_most": 2}]},
    "tags": {"diversity": [{"field": "tags", "at_most": 3}, {"field": "brand", "at_most": 4}]},
}
USERS = [None, "stranger", "1", "7", "42"]
NEW_ITEMS = [f"new-{number}" for number in range(6)]


class Visitor:
    def __init__(self, service, shop, seed):
        self.service, self.shop, self.random = service, PlainShop(shop), Random(seed)
        self.popular = [*service.ids(n=20), *PINS, *NEW_ITEMS]  # those that a list would show by mistake
        self.filters = [{}]

    def some_items(self, most):
        pool = self.random.choice([self.popular, sorted(self.shop.items)])
        return self.random.sample(pool, min(self.random.randint(1, most), len(pool)))

    def some_values(self, field):
        held = [value for item in self.some_items(4) for value in self.shop.values(item, field)]
        return self.random.sample(held, min(len(held), 3)) or [None]

    def write(self):
        random, (item_id,) = self.random, self.some_items(1)
        match random.randrange(4):
            case 0:
                ok(self.service.admin.delete(f"/v1/items/{item_id}"))
                self.shop.deleted.add(item_id)
            case 1:
                kind = random.choice(["view", "purchase", "dislike", "impression"])
                event = {"user_id": random.choice(USERS[1:]), "item_id": item_id, "event": kind}
                self.service.send(event)
                self.shop.observe(event)
            case _:
                fields = {
                    "brand": random.choice([None, "Novel", *self.some_values("brand")]),
                    "tags": [tag for tag in self.some_values("tags") if tag],
                    "price": random.choice([None, 0, 12.5, 999]),
                    "available": random.random() < 0.7,
                }
                item = {"item_id": item_id, **dict(random.sample(sorted(fields.items()), 2))}
                self.service.put("items", item)
                self.shop.put(item)

    def condition(self, field):
        values, relations = self.some_values(field), ["in", "not"]
        if field in ("price", "created_at") and values[0] is not None:
            relations += ["gt", "gte", "lt", "lte"]
        choices = values + [None] * (field != "item_id" and self.random.random() < 0.3)
        chosen = self.random.sample(relations, self.random.choice([1, 1, 2]))
        condition = {relation: choices if relation in ("in", "not") else values[0] for relation in chosen}
        return choices if chosen == ["in"] else condition

    def request(self):
        """Filters recur, so that remembered masks have to follow the writes."""
        random = self.random
        if random.random() < 0.4:
            fields = random.sample(["item_id", "brand", "tags", "price", "created_at"], random.randint(1, 2))
            self.filters.append({field: self.condition(field) for field in fields})
        options = {
            "exclude": self.some_items(900),
            "recent_items": self.some_items(5),
            "exclude_seen": False,
            "scenario": random.choice(list(SCENARIOS)),
        }
        request = {name: value for name, value in options.items() if random.random() < 0.4}
        n = random.choice([1, 3, 10, 40, 1000])
        return request | {"user_id": random.choice(USERS), "n": n, "filter": random.choice([{}, *self.filters[-6:]])}


def check(page, request, allowed, shop):
    assert len(page) == len(set(page)) <= request["n"]
    assert set(page) <= allowed
    most = {rule["field"]: rule["at_most"] for rule in SCENARIOS.get(request.get("scenario"), {}).get("diversity", [])}

    def values(item):
        return [(field, value) for field in most for value in shop.values(item, field)]

    counts = Counter(pair for item in page for pair in values(item))
    assert [(field, value) for (field, value), count in counts.items() if count > most[field]] == []
    if len(page) < request["n"]:
        for left_out in allowed - set(page):
            assert any(counts[field, value] == most[field] for field, value in values(left_out)), left_out


@pytest.fixture
def visitor(start, shop):
    return Visitor(start(scenarios=SCENARIOS), shop, seed=0)


def test_a_list_is_as_long_as_it_may_be_and_holds_only_what_may_be_shown(visitor):
    for _ in range(100 * ROUNDS):
        visitor.write()
        request = visitor.request()
        allowed, page = visitor.shop.allowed(request), visitor.service.ids(**request)
        check(page, request, allowed, visitor.shop)
        if request.get("scenario") == "pinned":
            due = {item: position for item, position in PINS.items() if item in allowed and position < len(page)}
            assert {item: page.index(item) + 1 for item in due} == due
        if "scenario" not in request and page:
            similar = ids(ok(visitor.service.api.post("/v1/similar", json=request | {"item_id": page[0]})))
            check(similar, request, allowed - {page[0]}, visitor.shop)


def test_pages_never_repeat_an_item_and_end_only_when_none_is_left(visitor):
    for _ in range(20 * ROUNDS):
        request, shown = visitor.request() | {"n": visitor.random.choice([3, 40, 250])}, set()
        for _ in range(6):
            answer, allowed = visitor.service.recommend(**request), visitor.shop.allowed(request) - shown
            check(ids(answer), request, allowed, visitor.shop)
            if answer["next_cursor"] is None:
                assert set(ids(answer)) == allowed
                break
            shown |= set(ids(answer))
            request["cursor"] = answer["next_cursor"]
            visitor.write()
