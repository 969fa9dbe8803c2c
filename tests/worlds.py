"""Small hand-made data, and funnels fitted on it without a ranker."""

from collections import namedtuple
from datetime import UTC, datetime, timedelta

import polars as pl

from recsieve_recall.merge import Quota, pick
from recsieve_recall.routes import ROUTES
from recsieve_shared.settings.funnel import EventSettings
from recsieve_train.dataset import Dataset
from recsieve_train.plan import Plan, fit_routes
from recsieve_train.reading import Tables

START = datetime(2024, 3, 4, tzinfo=UTC)

Live = namedtuple("Live", "user_id item_id timestamp event rating", defaults=(0.0, None, None))


def day(number):
    return START + timedelta(days=number)


def took(user, *items, **columns):
    return [{"user_id": user, "item_id": item, **columns} for item in items]


def dataset_of(events, items=None, users=None, links=None, *, repeats=False, context=(), **settings):
    frames = [
        None if rows is None else pl.DataFrame(rows, infer_schema_length=None) for rows in (events, items, users, links)
    ]
    if "timestamp" in frames[0].columns:
        frames[0] = frames[0].sort("timestamp", maintain_order=True)
    if links is not None:
        frames[3] = frames[3].with_columns(weight=pl.lit(1, pl.Float32))
    return Dataset.of(Tables(*frames, []), EventSettings(**settings), repeats=repeats, context=context)


def funnel_of(dataset, routes=ROUTES, before=None, candidates=300):
    past = dataset.past(before)
    fitted, _ = fit_routes(past, routes)
    return Plan(dict.fromkeys(fitted, Quota(candidates, 1.0)), candidates).funnel(past, fitted)


def offered(funnel, route, user=None, most=5, **request):
    """The ids that one route would bring, best first."""
    query = funnel.query(user, **request)
    items = pick(funnel.routes[route].retrieve(query), funnel.gate(query), most).items
    return [funnel.catalogue.ids[item] for item in items]


def recalled(funnel, user=None, n=10, exclude=(), exclude_seen=None, among=None, **request):
    query = funnel.query(user, **request)
    candidates = funnel.recall(query, funnel.gate(query, exclude, exclude_seen, among), n)
    assert not candidates.failed
    return [funnel.catalogue.ids[item] for item in candidates.items]
