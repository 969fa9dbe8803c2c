"""Which routes the data can feed. Each is asked itself, on a sample that is small enough to fit them all at once."""

from dataclasses import replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from recsieve_recall.routes import ROUTES
from recsieve_shared.settings.funnel import EventSettings
from recsieve_train.dataset import Dataset
from recsieve_train.plan import fit_routes
from recsieve_train.reading import Tables

_USERS, _EVENTS_EACH, _TABLE_ROWS = 100, 25, 2000


def route_needs(tables: Tables, dataset: Dataset, settings: EventSettings) -> dict[str, str | None]:
    """For each route, what it needs and the data lacks, or None if it is fed."""
    events = _sample(tables.events, dataset)
    items = tables.items
    if items is not None:
        described = pl.col("embedding").is_not_null().is_first_distinct() if "embedding" in items else False
        items = items.filter(pl.col("item_id").is_in(events["item_id"].implode()) | _spread(items) | described)
    links = None if tables.links is None else tables.links.filter(_spread(tables.links))
    sample = Tables(events, items, None, links, [], items_were_only_put=True)
    small = Dataset.of(sample, settings, repeats=dataset.rules.repeats, context=list(dataset.context.values))
    # Whether users share attributes, or an order, shows only in the whole.
    past = replace(small.past(), ordered=dataset.ordered, traits=dataset.traits)
    past = replace(past, people=replace(past.people, attributes=dataset.user_attributes))
    with threadpool_limits(1):
        return dict.fromkeys(ROUTES) | fit_routes(past, ROUTES)[1]


def _sample(frame: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """A few liked events each of the most active users, and of some who share the most popular item."""
    events, liked = dataset.events, dataset.events.interest > 0
    top_item = np.bincount(events.items[liked]).argmax()
    active = np.argsort(-np.bincount(events.users[liked]))[:_USERS]
    sharing = np.unique(events.users[liked & (events.items == top_item)])[:_USERS]
    rows = frame.filter(liked & np.isin(events.users, np.union1d(active, sharing), kind="table"))
    rows = rows.drop("rating", strict=False).unique(["user_id", "item_id"], keep="first", maintain_order=True)
    early = pl.int_range(pl.len()).over("user_id") < _EVENTS_EACH
    return rows.filter(early | (pl.col("item_id") == dataset.item_ids[int(top_item)]))


def _spread(rows: pl.DataFrame) -> pl.Expr:
    return pl.int_range(pl.len()) % (rows.height // _TABLE_ROWS + 1) == 0
