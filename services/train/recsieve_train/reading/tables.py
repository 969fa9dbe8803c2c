"""Events, items, users and links."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

import polars as pl

from recsieve_train.reading.account import Account
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.values import where


@dataclass(frozen=True)
class Tables:
    """A column that is empty throughout is left out."""

    events: pl.DataFrame  # oldest first: user_id, item_id; perhaps timestamp, event, rating, context and EVENT_NUMBER
    items: pl.DataFrame | None  # a unique item_id; perhaps title, tags, created_at, available, embedding, attributes
    users: pl.DataFrame | None  # a unique user_id; perhaps tags and attributes
    links: pl.DataFrame | None  # user_id, friend_id, weight
    notes: list[str]  # what was left out or merged
    accounts: Sequence[Account] = ()
    items_were_only_put: bool = False  # then they describe some items, and aren't the whole catalogue
    deleted_items: Set[str] = frozenset()
    last_event_by_store: Mapping[str, int] = field(default_factory=dict)  # of each export


def last_given(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row for each key, in which each field has the last value that was given."""
    places = pl.int_range(rows.height, eager=True)
    given = pl.DataFrame(where(column.is_not_null(), places).alias(column.name) for column in rows)
    last = given.group_by(rows[key].alias(LINE), maintain_order=True).max()
    return pl.DataFrame(column.gather(last[column.name]) for column in rows)


def last_links(rows: pl.DataFrame) -> pl.DataFrame:
    weights = pl.col("weight").fill_null(1) if "weight" in rows else pl.lit(1)
    links = rows.select("user_id", "friend_id", weight=weights.cast(pl.Float32))
    return links.unique(["user_id", "friend_id"], keep="last", maintain_order=True)


def filled_columns(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(column for column in rows if column.count())
