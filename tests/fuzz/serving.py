"""What a service does with a model: lists of every kind, before and after live changes of every kind."""

import time

import numpy as np

from recsieve_shared.live import Change, LiveEvent, tombstone
from recsieve_shared.schemas.filter import Condition
from recsieve_shared.store.protocol import News, Position

USERS = [None, "stranger", *map(str, range(1, 400, 57))]
ITEMS = ["new", *map(str, range(1, 900, 97))]


def serve(model):
    if model.table:
        rows = [{}, {each.column: "1" for each in model.table.inputs}]
        for ranker in model.rankers:
            assert np.isfinite(ranker.score(model.table.encode_rows(rows))).all()
        return
    ask(model, [])
    now, kinds = time.time(), ["view", "purchase", "dislike", "impression"]
    events = [
        LiveEvent(place + 1, now, now - place, user or "guest", item, kinds[place % 4], None, None, None, None)
        for place, (user, item) in enumerate(zip(USERS * 2, ITEMS * 2, strict=False))
    ]
    changes = [
        *(Change.of("items", {"item_id": item, "tags": ["new"], "title": "Blue Teapot"}) for item in ITEMS[:3]),
        Change.of("items", {"item_id": "new", "price": 3, "created_at": now, "embedding": [1.0] * 8}),
        Change.of("items", {"item_id": ITEMS[3]}, deleted=True),
        Change.of("users", {"user_id": "stranger", "age": 30, "tags": ["new"]}),
        Change.of("links", {"user_id": "stranger", "friend_id": USERS[2], "weight": 1}),
        Change("erased", tombstone(USERS[3]), {}),
    ]
    model.live.apply(News(changes, events, Position(), False))
    ask(model, events)


def ask(model, events):
    live = model.live
    funnel = live.funnel
    columns = funnel.catalogue.attributes.columns
    masks = [live.filters.mask(live.filters.read({name: Condition(**{"not": [None]})}, "filter")) for name in columns]
    for place, user in enumerate(USERS):
        later = [event for event in events if event.user_id == user]
        query = funnel.query(user, ITEMS[: place % 3], {"device": "mobile"}, later=later)
        gate = funnel.gate(query, ITEMS[-1:], matching=masks[place % len(masks)] if masks else None)
        recall = funnel.similar if place == 2 else funnel.recall
        candidates = recall(query, gate, 1000 if place == 4 else 10)
        if not len(candidates.items):
            continue
        ranker = model.rankers[place % len(model.rankers)]
        scores = ranker.score(funnel.describe(query, candidates, history=ranker.needs_history))[0]
        assert live.bursts.lifted(candidates.items, scores).shape == candidates.items.shape
        for item in candidates.items[:20].tolist():
            assert isinstance(funnel.catalogue.ids[item], str)
            for name in columns:
                funnel.catalogue.attributes.get(item, name)
