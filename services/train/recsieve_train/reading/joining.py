"""Every DATA, read and joined into one set of tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from recsieve_shared.columns import name_key
from recsieve_shared.errors import InputError
from recsieve_shared.export import EVENT_NUMBER
from recsieve_train.reading.exports import open_exports
from recsieve_train.reading.folders import find_files, parts
from recsieve_train.reading.frames import FrameReader, Groups
from recsieve_train.reading.layering import lay_over
from recsieve_train.reading.names import check_stated
from recsieve_train.reading.overlap import grain_of
from recsieve_train.reading.sheet import stack
from recsieve_train.reading.source import Source
from recsieve_train.reading.tables import Tables, last_given, last_links

_FROM_TIMESTAMP = ("hour", "weekday")


def read_tables(source: Source) -> Tables:
    """Exports lie over the other DATA, wherever they are named."""
    check_stated(source.columns, source.context)
    context = [name for name in source.context if name not in _FROM_TIMESTAMP]
    exports = open_exports(source.paths)
    exported = [export.folder for export in exports]
    tables = _read_files(source, [path for path in source.paths if path not in exported], context)
    original = tables.events
    for export in exports:
        tables = lay_over(tables, export, context, grain_of(original))
    return _finished(tables, source, context)


def _read_files(source: Source, paths: Sequence[Path], context: Sequence[str]) -> Tables:
    found, reader = [find_files(path) for path in paths], FrameReader(source)

    def files(in_folders: list[list[Path]], named: Path | None) -> list[list[Path]]:
        """A named file takes the place of the first folder's, and later folders still update it."""
        return [paths for paths in ([parts(named), *in_folders[1:]] if named else in_folders) if paths]

    frames = [_oldest_first(frame) for frame in reader.read("events", [each.events for each in found], context)]
    events = stack(frames) if frames else pl.DataFrame(schema={"user_id": pl.String, "item_id": pl.String})
    items = _entities(reader, "items", files([each.items for each in found], source.items), events["item_id"])
    users = _entities(reader, "users", files([each.users for each in found], source.users), events["user_id"])
    links = _links(reader, files([each.links for each in found], source.links))
    for name, column in source.columns.items():
        if column and name_key(column) not in reader.keys_met:
            raise InputError(f"--column {name}={column}: no file has a column {column!r} where {name} belongs")
    return Tables(events, items, users, links, reader.notes, reader.accounts)


def _finished(tables: Tables, source: Source, context: Sequence[str]) -> Tables:
    """With the events of every DATA in one order, each counted once."""
    events, notes = tables.events, list(tables.notes)
    if events.is_empty():
        raise InputError(f"{source.paths[0]}: holds no events")
    if "event_id" in events:
        events = events.filter(pl.col("event_id").is_null() | pl.col("event_id").is_first_distinct())
        if repeats := tables.events.height - events.height:
            notes.append(f"{repeats:,} events repeat an earlier event_id, and count once")
    if "timestamp" in events and events["timestamp"].has_nulls():
        notes.append("Some files have no timestamps, so only the order of events is used")
        events = events.drop("timestamp")
    if "timestamp" in events and len(source.paths) > 1:
        events = events.sort("timestamp", maintain_order=True)
    for name in source.context:
        needed = "timestamp" if name in _FROM_TIMESTAMP else name
        if needed not in events and source.needs_context:
            raise InputError(f"--context {name}: {source.paths[0]} has no {needed} column, or it is empty")
    order = dict.fromkeys(["user_id", "item_id", "timestamp", "event", "rating", *context, EVENT_NUMBER])
    return replace(
        tables, events=events.select(events[name] for name in order if name in events).rechunk(), notes=notes
    )


def _entities(reader: FrameReader, table: str, groups: Groups, in_events: pl.Series) -> pl.DataFrame | None:
    if not (frames := reader.read(table, groups, in_events=in_events)):
        return None
    if len({frame["embedding"].dtype for frame in frames if "embedding" in frame}) > 1:
        raise InputError(f"{groups[-1][0]}: its embeddings don't have the length of those in {groups[0][0]}")
    rows, key = stack(frames), in_events.name
    repeats = rows.height - rows[key].n_unique()
    reader.note(repeats, f"rows of {table} repeat an earlier {key}, and update its fields")
    return last_given(rows, key) if repeats else rows


def _links(reader: FrameReader, groups: Groups) -> pl.DataFrame | None:
    if not (frames := reader.read("links", groups)):
        return None
    links = last_links(rows := stack(frames))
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
