"""What may be shown, worked out in plain Python from the shop's files and the writes since."""

import operator
from collections import defaultdict

import polars as pl

BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class PlainShop:
    def __init__(self, folder):
        items = pl.read_parquet(folder / "items.parquet").with_columns(pl.col("created_at").dt.epoch("s"))
        self.items = {item["item_id"]: item for item in items.to_dicts()}
        self.deleted = set()
        self._seen, self._disliked = defaultdict(set), defaultdict(set)
        for event in pl.read_parquet(folder / "events.parquet").to_dicts():
            self.observe(event)

    def observe(self, event):
        if event["event"] != "impression":
            self._seen[event["user_id"]].add(event["item_id"])
        if event["event"] == "dislike":
            self._disliked[event["user_id"]].add(event["item_id"])

    def put(self, item):
        self.items.setdefault(item["item_id"], {}).update(item)
        self.deleted.discard(item["item_id"])

    def allowed(self, request):
        user, hidden = request.get("user_id"), {*self.deleted, *request.get("exclude", ())}
        if request.get("exclude_seen") is False:
            hidden |= self._disliked[user]
        else:
            hidden |= {*self._seen[user], *request.get("recent_items", ())}
        return {
            item_id
            for item_id, item in self.items.items()
            if item_id not in hidden
            and item.get("available") is not False
            and all(holds(condition, item.get(field)) for field, condition in request.get("filter", {}).items())
        }

    def values(self, item_id, field):
        held = listed(self.items.get(item_id, {}).get(field))
        return [value for value in dict.fromkeys(held) if value is not None]


def holds(condition, value):
    for relation, stated in condition.items() if isinstance(condition, dict) else [("in", condition)]:
        if relation in BOUNDS:
            if value is None or not BOUNDS[relation](value, stated):
                return False
        elif any(one in stated for one in listed(value) or [None]) != (relation == "in"):
            return False
    return True


def listed(value):
    return value if isinstance(value, list) else [value]
