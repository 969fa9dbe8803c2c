"""Lay what has happened since training over a funnel, in this process's memory. Nothing here refuses a change."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.known.events import Event
from recsieve_recall.routes.route import ItemChange
from recsieve_shared.vocabulary import MISSING

Row = Mapping[str, Any]


def observe(funnel: Funnel, live: Sequence[Event]) -> None:
    """Move the clock, the trends and friends' activity. A user's own history is laid over their query."""
    funnel.clock.advance(np.sort([event.timestamp for event in live]))
    users = [funnel.people.ids.add(event.user_id) for event in live]
    items = [_item(funnel, event.item_id) for event in live]
    events = funnel.rules.read(live, users, items)
    days, liked = funnel.clock.day_of(events.times), events.liked
    funnel.catalogue.observe(events.items, days, funnel.clock)
    if liked.any():
        likes = events[liked]
        for route in funnel.routes.values():
            route.observe(likes, days[liked], funnel.people)
    funnel.people.observe(events, days)


def put_items(funnel: Funnel, rows: Iterable[Row]) -> None:
    for row in rows:
        item = _item(funnel, row["item_id"])
        hidden = not funnel.catalogue.showable[item]
        funnel.catalogue.put(item, _without(row, "item_id", "embedding"), funnel.clock)
        _tell_routes(funnel, item, row, hidden)


def delete_item(funnel: Funnel, item_id: str) -> None:
    funnel.catalogue.delete(_item(funnel, item_id))


def put_users(funnel: Funnel, rows: Iterable[Row]) -> None:
    for row in rows:
        funnel.people.attributes.put(funnel.people.ids.add(row["user_id"]), _without(row, "user_id"))


def put_links(funnel: Funnel, rows: Iterable[Row]) -> None:
    for row in rows:
        user, friend = funnel.people.ids.add(row["user_id"]), funnel.people.ids.add(row["friend_id"])
        funnel.people.befriend(user, friend, 1.0 if row.get("weight") is None else row["weight"])


def erase_user(funnel: Funnel, user_id: str) -> None:
    user = funnel.people.ids.number(user_id)
    if user != MISSING:
        funnel.people.erase(user)


def _item(funnel: Funnel, item_id: str) -> int:
    item = funnel.catalogue.ids.number(item_id)
    if item == MISSING:
        item = funnel.catalogue.add(item_id)
        _tell_routes(funnel, item, {}, hidden=True)
    return item


def _tell_routes(funnel: Funnel, item: int, values: Row, hidden: bool) -> None:
    change = ItemChange(item, values, hidden and bool(funnel.catalogue.showable[item]), funnel.catalogue)
    for route in funnel.routes.values():
        route.put_item(change)


def _without(row: Row, *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in names}
