"""Events, items, users and links."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from recsieve_shared.columns import name_key
from recsieve_shared.errors import InputError
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.folders import find_files, parts
from recsieve_train.reading.frames import FrameReader, Groups
from recsieve_train.reading.names import Naming, check_stated
from recsieve_train.reading.sheet import stack
from recsieve_train.reading.source import Source
from recsieve_train.reading.values import (
    where,
)

_FROM_TIMESTAMP = ("hour", "weekday")


@dataclass(frozen=True)
class Tables:
    """A column that is empty throughout is left out."""

    events: pl.DataFrame  # user_id, item_id; perhaps timestamp, event, rating and the context; oldest first
    items: pl.DataFrame | None  # a unique item_id; perhaps title, tags, created_at, available, embedding, attributes
    users: pl.DataFrame | None  # a unique user_id; perhaps tags and attributes
    links: pl.DataFrame | None  # user_id, friend_id, weight
    notes: list[str]  # what was left out or merged


def read_tables(source: Source) -> Tables:
    check_stated(source.columns, source.context)
    found = [find_files(path) for path in source.paths]
    reader = FrameReader(source)

    def files(in_folders: list[list[Path]], named: Path | None) -> list[list[Path]]:
        """A named file takes the place of the first folder's, and later folders still update it."""
        return [paths for paths in ([parts(named), *in_folders[1:]] if named else in_folders) if paths]

    events = _events(reader, [each.events for each in found])
    items = _entities(reader, "items", files([each.items for each in found], source.items))
    users = _entities(reader, "users", files([each.users for each in found], source.users))
    links = _links(reader, files([each.links for each in found], source.links))
    for name, column in source.columns.items():
        if column and name_key(column) not in reader.keys_met:
            raise InputError(f"--column {name}={column}: no file has a column {column!r} where {name} belongs")
    return Tables(events, items, users, links, reader.notes)


def _events(reader: FrameReader, groups: Groups) -> pl.DataFrame:
    context = [name for name in reader.source.context if name not in _FROM_TIMESTAMP]
    frames = [_oldest_first(frame) for frame in reader.read("events", groups, context)]
    if not frames:
        raise InputError(f"{groups[0][0]}: holds no events")
    events = stack(frames)
    if "event_id" in events:
        counted = events.filter(pl.col("event_id").is_null() | pl.col("event_id").is_first_distinct())
        reader.note(events.height - counted.height, "events repeat an earlier event_id, and count once")
        events = counted.drop("event_id")
    if "timestamp" in events and events["timestamp"].has_nulls():
        reader.notes.append("Some files have no timestamps, so only the order of events is used")
        events = events.drop("timestamp")
    if "timestamp" in events and len(frames) > 1:
        events = events.sort("timestamp", maintain_order=True)
    for name in reader.source.context:
        needed = "timestamp" if name in _FROM_TIMESTAMP else name
        if needed not in events and reader.source.needs_context:
            raise InputError(f"--context {name}: {groups[0][0]} has no {needed} column, or it is empty")
    order = ["user_id", "item_id", "timestamp", "event", "rating", *context]
    return events.select(events[name] for name in dict.fromkeys(order) if name in events).rechunk()


def _entities(reader: FrameReader, table: str, groups: Groups) -> pl.DataFrame | None:
    """Where an id has several rows, each field takes the last value that was given."""
    if not (frames := reader.read(table, groups)):
        return None
    if len({frame["embedding"].dtype for frame in frames if "embedding" in frame}) > 1:
        raise InputError(f"{groups[-1][0]}: its embeddings don't have the length of those in {groups[0][0]}")
    rows = stack(frames)
    ids = rows[Naming(table, {}).needed[0]]
    if not (repeats := rows.height - ids.n_unique()):
        return rows
    reader.note(repeats, f"rows of {table} repeat an earlier {ids.name}, and update its fields")
    places = pl.int_range(rows.height, eager=True)
    given = pl.DataFrame(where(column.is_not_null(), places).alias(column.name) for column in rows)
    last = given.group_by(ids.alias(LINE), maintain_order=True).max()
    return pl.DataFrame(column.gather(last[column.name]) for column in rows)


def _links(reader: FrameReader, groups: Groups) -> pl.DataFrame | None:
    if not (frames := reader.read("links", groups)):
        return None
    rows = stack(frames)
    weights = pl.col("weight").fill_null(1) if "weight" in rows else pl.lit(1)
    links = rows.select("user_id", "friend_id", weight=weights.cast(pl.Float32))
    links = links.unique(["user_id", "friend_id"], keep="last", maintain_order=True)
    reader.note(rows.height - links.height, "links repeat an earlier one, and replace it")
    return links


def _oldest_first(events: pl.DataFrame) -> pl.DataFrame:
    if "timestamp" not in events or events["timestamp"].is_sorted():
        return events
    # Turning a newest-first file over, before the sort, keeps the order of events that share a time.
    steps = events["timestamp"].dt.epoch().diff()
    if (steps < 0).sum() > (steps > 0).sum():
        events = events.reverse()
    return events.sort("timestamp", maintain_order=True)
