"""Events, items, users and links."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recsieve_shared.columns import name_key
from recsieve_shared.errors import InputError
from recsieve_train.reading.attributes import stray_text, to_attribute
from recsieve_train.reading.batches import read_batches
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.folders import find_files, parts
from recsieve_train.reading.names import Naming, check_stated
from recsieve_train.reading.sheet import FILE, Sheet, stack
from recsieve_train.reading.source import Source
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
    reader = _Reader(source)

    def files(in_folders: list[list[Path]], named: Path | None) -> list[list[Path]]:
        """A named file takes the place of the first folder's, and later folders still update it."""
        return [paths for paths in ([parts(named), *in_folders[1:]] if named else in_folders) if paths]

    events = reader.events([each.events for each in found])
    items = reader.entities("items", files([each.items for each in found], source.items))
    users = reader.entities("users", files([each.users for each in found], source.users))
    links = reader.links(files([each.links for each in found], source.links))
    for name, column in source.columns.items():
        if column and name_key(column) not in reader.keys_met:
            raise InputError(f"--column {name}={column}: no file has a column {column!r} where {name} belongs")
    return Tables(events, items, users, links, reader.notes)


class _Reader:
    """Each method takes one list of files per DATA, since each DATA may write its dates and numbers in its own way."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.context = [name for name in source.context if name not in _FROM_TIMESTAMP]
        self.notes: list[str] = []
        self.keys_met: set[str] = set()

    def events(self, groups: Sequence[Sequence[Path]]) -> pl.DataFrame:
        frames = [_oldest_first(frame) for frame in self._read("events", groups)]
        if not frames:
            raise InputError(f"{groups[0][0]}: holds no events")
        events = stack(frames)
        if "event_id" in events:
            counted = events.filter(pl.col("event_id").is_null() | pl.col("event_id").is_first_distinct())
            self._note(events.height - counted.height, "events repeat an earlier event_id, and count once")
            events = counted.drop("event_id")
        if "timestamp" in events and events["timestamp"].has_nulls():
            self.notes.append("Some files have no timestamps, so only the order of events is used")
            events = events.drop("timestamp")
        if "timestamp" in events and len(frames) > 1:
            events = events.sort("timestamp", maintain_order=True)
        for name in self.source.context:
            needed = "timestamp" if name in _FROM_TIMESTAMP else name
            if needed not in events:
                raise InputError(f"--context {name}: {groups[0][0]} has no {needed} column, or it is empty")
        order = ["user_id", "item_id", "timestamp", "event", "rating", *self.context]
        return events.select(events[name] for name in dict.fromkeys(order) if name in events).rechunk()

    def entities(self, table: str, groups: Sequence[Sequence[Path]]) -> pl.DataFrame | None:
        """Where an id has several rows, each field takes the last value that was given."""
        if not (frames := self._read(table, groups)):
            return None
        if len({frame["embedding"].dtype for frame in frames if "embedding" in frame}) > 1:
            raise InputError(f"{groups[-1][0]}: its embeddings don't have the length of those in {groups[0][0]}")
        rows = stack(frames)
        ids = rows[Naming(table, {}).needed[0]]
        if not (repeats := rows.height - ids.n_unique()):
            return rows
        self._note(repeats, f"rows of {table} repeat an earlier {ids.name}, and update its fields")
        places = pl.int_range(rows.height, eager=True)
        given = pl.DataFrame(where(column.is_not_null(), places).alias(column.name) for column in rows)
        last = given.group_by(ids.alias(LINE), maintain_order=True).max()
        return pl.DataFrame(column.gather(last[column.name]) for column in rows)

    def links(self, groups: Sequence[Sequence[Path]]) -> pl.DataFrame | None:
        if not (frames := self._read("links", groups)):
            return None
        rows = stack(frames)
        weights = pl.col("weight").fill_null(1) if "weight" in rows else pl.lit(1)
        links = rows.select("user_id", "friend_id", weight=weights.cast(pl.Float32))
        links = links.unique(["user_id", "friend_id"], keep="last", maintain_order=True)
        self._note(rows.height - links.height, "links repeat an earlier one, and replace it")
        return links

    def _read(self, table: str, groups: Sequence[Sequence[Path]]) -> list[pl.DataFrame]:
        """One typed frame for each group that has rows."""
        naming = Naming(table, self.source.columns, self.context if table == "events" else ())
        frames = []
        for files in groups:
            sheet = self._gather(files, naming)
            if sheet.rows.is_empty():
                self.notes.append(f"{files[0]}: has no rows")
                continue
            with sheet.naming_lines():
                typed = [self._typed(table, column) for column in sheet.rows.drop(LINE, FILE)]
            for column in typed:
                if table in ("items", "users") and column.name not in (*naming.needed, "title"):
                    self.notes += stray_text(sheet, column)
            rows = pl.DataFrame(column for column in typed if column.count() or column.name in naming.needed)
            needed = [*naming.needed, *(["timestamp"] if table == "events" and "timestamp" in rows else [])]
            frames.append(self._complete(sheet, rows, needed))
        return frames

    def _gather(self, files: Sequence[Path], naming: Naming) -> Sheet:
        dialect = self.source if naming.table == "events" else replace(self.source, header=())
        batches = []
        for place, path in enumerate(files):
            for batch in read_batches(path, dialect, naming.wanted()):
                if naming.table == "events" and "timestamp" not in naming.stated:
                    batch = _date_with_clock(batch)
                matched = naming.match(path, batch.drop(LINE).columns)
                self.keys_met.update(map(name_key, matched.values()))
                columns = [batch[column].alias(name) for name, column in matched.items()]
                batches.append(batch.select(*columns, LINE).with_columns(pl.lit(place, pl.UInt32).alias(FILE)))
        rows = stack(batches) if batches else pl.DataFrame()
        if naming.table == "items" and {"timestamp", "property", "value"} <= set(rows.columns):
            rows = self._spread_properties(Sheet(files, rows))
        return Sheet(files, rows)

    def _spread_properties(self, sheet: Sheet) -> pl.DataFrame:
        """RetailRocket has a row for each change of a property, and has hashed the names of all but these two."""
        with sheet.naming_lines():
            rows = sheet.rows.with_columns(to_times(sheet.rows["timestamp"], self.source))
        latest = {
            name: pl.col("value").filter(pl.col("property") == written).last()
            for name, written in [("tags", "categoryid"), ("available", "available")]
        }
        self.notes.append(f"{sheet.files[0]}: of the properties, only categoryid (as the tag) and available are used")
        in_order = rows.sort("timestamp", maintain_order=True)
        return in_order.group_by("item_id", maintain_order=True).agg(pl.last(LINE, FILE), **latest)

    def _typed(self, table: str, cells: pl.Series) -> pl.Series:
        match table, cells.name:
            case ("events", "event_id") | ("links", "friend_id") | (_, "user_id" | "item_id"):
                return to_ids(cells)
            case ("events", "timestamp") | ("items", "created_at"):
                return to_times(cells, self.source)
            case "events", "event":
                return to_text(to_text(cells).str.strip_chars().str.to_lowercase())
            case "events", "rating":
                return to_numbers(cells, self.source.decimal)
            case "links", "weight":
                weights = to_numbers(cells, self.source.decimal)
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
        if is_list_of_nested(cells):
            self.notes.append(f"The {table}' {cells.name} has lists or objects in its lists, and is left out")
            return cells.clear(len(cells))
        return to_attribute(cells, self.source)

    def _complete(self, sheet: Sheet, rows: pl.DataFrame, needed: list[str]) -> pl.DataFrame:
        """Real exports have rows without an id, such as guests' purchases. They are counted, and left out."""
        keep = pl.repeat(True, rows.height, eager=True)
        for name in needed:
            if (lacking := keep & rows[name].is_null()).any():
                first, keep = sheet.where(lacking.arg_true()[0]), keep & ~lacking
                if not keep.any():
                    raise InputError(f"{first}: has no {name}, and no other row is complete either")
                self._note(int(lacking.sum()), f"rows have no {name} and are left out; the first is {first}")
        return rows.filter(keep)

    def _note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{count:,} {what}")


def _date_with_clock(batch: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets often have the date in one column and the time of day in the next."""
    named = {name_key(column.name): column for column in batch if column.name != LINE}
    if "date" in named and "time" in named and to_text(named["time"]).str.contains("^[0-9]{1,2}:").all():
        joined = to_text(named["date"]) + (" " + to_text(named["time"])).fill_null("")
        return batch.drop(named["time"].name).with_columns(joined)
    return batch


def _oldest_first(events: pl.DataFrame) -> pl.DataFrame:
    if "timestamp" not in events or events["timestamp"].is_sorted():
        return events
    # Turning a newest-first file over, before the sort, keeps the order of events that share a time.
    steps = events["timestamp"].dt.epoch().diff()
    if (steps < 0).sum() > (steps > 0).sum():
        events = events.reverse()
    return events.sort("timestamp", maintain_order=True)
