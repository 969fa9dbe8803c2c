"""Each column's type, by its name and its table."""

import polars as pl

from recsieve_train.reading.attributes import to_attribute
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.times import to_times
from recsieve_train.reading.values import (
    is_list_of_nested,
    refuse,
    to_flags,
    to_ids,
    to_lists,
    to_numbers,
    to_text,
    to_vectors,
)


def to_column(table: str, cells: pl.Series, dialect: Dialect) -> pl.Series:
    match table, cells.name:
        case ("events", "event_id") | ("links", "friend_id") | (_, "user_id" | "item_id"):
            return to_ids(cells)
        case ("events", "timestamp") | ("items", "created_at"):
            return to_times(cells, dialect)
        case "events", "event":
            return to_text(to_text(cells).str.strip_chars().str.to_lowercase())
        case "events", "rating":
            return to_numbers(cells, dialect.decimal)
        case "links", "weight":
            weights = to_numbers(cells, dialect.decimal)
            refuse(cells, ~weights.is_between(0, 1e30), "must be a number from 0 to 1e30")
            return weights
        case "items", "title" if cells.dtype == pl.List:
            return to_lists(cells).list.join(" ")
        case ("events", _) | ("items", "title"):
            return to_text(to_text(cells).str.strip_chars())
        case "items", "available":
            return to_flags(cells)
        case "items", "embedding":
            return to_vectors(cells)
        case _, "tags":
            return to_lists(cells)
    return cells.clear(len(cells)) if is_list_of_nested(cells) else to_attribute(cells, dialect)


def may_be_amounts(table: str, name: str) -> bool:
    if table in ("events", "links"):
        return name in ("rating", "weight")
    return name not in ("item_id", "user_id", "title", "tags", "embedding", "created_at")
