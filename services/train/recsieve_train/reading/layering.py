"""Lay an export over older tables, as the service lays its live state over a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from recsieve_shared.columns import name_key
from recsieve_shared.export import EVENT_NUMBER
from recsieve_shared.live import tombstones
from recsieve_train.reading.exports import Export
from recsieve_train.reading.overlap import without_overlap
from recsieve_train.reading.sheet import stack
from recsieve_train.reading.tables import Tables, filled_columns, last_given, last_links
from recsieve_train.reading.times import INSTANT
from recsieve_train.reading.values import to_lists, to_text, where

_EVENT_COLUMNS = ("user_id", "item_id", "timestamp", "event", "rating", "event_id", EVENT_NUMBER)


def lay_over(tables: Tables, export: Export, context: Sequence[str], grain: str) -> Tables:
    manifest = export.manifest
    exported = {table: export.rows(table) for table in ("events", "items", "users", "links")}
    events, items, users, links = exported.values()
    kept = _without_erased(tables, manifest.erased)
    joined = kept.events.drop(EVENT_NUMBER, strict=False)
    if events is not None:
        joined = without_overlap(joined, _with_context(events, manifest.context, context), grain)

    counts = {
        "older events are of users who were erased, and are left out": tables.events.height - kept.events.height,
        "events are in older data too, and count once": kept.events.height + _height(events) - joined.height,
        "items were deleted, and aren't shown": len(manifest.deleted_items),
        "events are missing, because their files had left the service's state folder": manifest.missing_events,
    }
    accounts = [export.account(table, rows) for table, rows in exported.items() if rows is not None]
    all_links = [rows for rows in (kept.links, links) if rows is not None]
    put_again = set() if items is None or not tables.deleted_items else set(items["item_id"])
    return Tables(
        events=joined,
        items=_patched(kept.items, items, "item_id", manifest.cleared.get("items", {})),
        users=_patched(kept.users, users, "user_id", manifest.cleared.get("users", {})),
        links=last_links(stack(all_links)) if all_links else None,
        notes=[*tables.notes, *(f"{export.folder}: {count:,} {what}" for what, count in counts.items() if count)],
        accounts=[*tables.accounts, *accounts],
        items_were_only_put=tables.items_were_only_put or tables.items is None,
        deleted_items=(set(tables.deleted_items) - put_again) | set(manifest.deleted_items),
        last_event_by_store={**tables.last_event_by_store, manifest.store: manifest.last_event},
    )


def _height(rows: pl.DataFrame | None) -> int:
    return 0 if rows is None else rows.height


def _without_erased(tables: Tables, erased: Sequence[str]) -> Tables:
    if not erased:
        return tables
    stones = np.frombuffer(bytes.fromhex("".join(erased)), np.int64)

    def without(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
        ids = pl.concat([rows[name].unique().rename("") for name in names]).unique()
        gone = ids.filter(np.isin(tombstones(ids), stones)).implode()
        return rows.filter(~pl.col(name).is_in(gone) for name in names)

    return replace(
        tables,
        events=without(tables.events, "user_id"),
        users=None if tables.users is None else without(tables.users, "user_id"),
        links=None if tables.links is None else without(tables.links, "user_id", "friend_id"),
    )


def _with_context(events: pl.DataFrame, sent: Sequence[str], wanted: Sequence[str]) -> pl.DataFrame:
    """Oldest first, with the context that is wanted, under the names by which it is."""
    found = {name_key(name): events[name] for name in sent if name in events}
    context = [
        to_text(found[name_key(name)].str.strip_chars()).alias(name) for name in wanted if name_key(name) in found
    ]
    rows = pl.DataFrame([*(events[name] for name in _EVENT_COLUMNS if name in events), *context])
    return rows.sort("timestamp", maintain_order=True)


def _patched(
    older: pl.DataFrame | None, patch: pl.DataFrame | None, key: str, cleared: Mapping[str, Sequence[str]]
) -> pl.DataFrame | None:
    """A null in the patch is a field that was never put, unless `cleared` names it."""
    if patch is None:
        return older
    kinds = {} if older is None else older.schema
    rows = pl.DataFrame(_as_kind(column, kinds.get(column.name)) for column in patch)
    if older is not None:
        rows = last_given(stack([older, rows]), key)
    emptied = (where(~rows[key].is_in(ids), rows[name]) for name, ids in cleared.items() if name in rows)
    return filled_columns(rows.with_columns(emptied))


def _as_kind(values: pl.Series, kind: pl.DataType | None) -> pl.Series:
    """A value that doesn't fit its older column is left out, so that one bad put can't change the column's type."""
    if values.name == "embedding":
        size = kind.size if isinstance(kind, pl.Array) else values.list.len().drop_nulls().mode().sort()[-1]
        return where(values.list.len() == size, values).cast(pl.Array(pl.Float32, size))
    if kind is None or kind == values.dtype:
        return values
    if kind in (pl.String, pl.List):
        return to_text(values) if kind == pl.String else to_lists(values)
    numbers = (values if values.dtype == pl.Boolean else to_text(values)).cast(pl.Float64, strict=False)
    numbers = where(numbers.is_finite(), numbers)
    if kind == pl.Datetime:
        return (numbers * 1e6).round().cast(pl.Int64, strict=False).cast(INSTANT)
    return numbers != 0 if kind == pl.Boolean else numbers
