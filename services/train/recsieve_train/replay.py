"""A model as the service would have held it at one moment, rebuilt from an export."""

from collections.abc import Iterator, Sequence

import polars as pl

from recsieve_recall.funnel import Funnel
from recsieve_recall.live.model import LiveFunnel
from recsieve_shared.export import EVENT_NUMBER, EVENT_RECEIVED
from recsieve_shared.live import Change, LiveEvent, Table
from recsieve_shared.store.protocol import EVENTS_PER_READ, News, Position
from recsieve_train.reading.exports import Export

_PUT_TABLES: tuple[Table, ...] = ("items", "users", "links")
_FIELDS = (EVENT_NUMBER, EVENT_RECEIVED, *LiveEvent._fields[2:-1])


def replayed(funnel: Funnel, added: float, export: Export, log: pl.DataFrame) -> LiveFunnel:
    """With all of the export's changes, and the events of `log`. The funnel is changed in place."""
    live, position = LiveFunnel(funnel, added), Position(export.manifest.store)
    live.apply(News(list(_changes(export)), [], position, more=True))
    later = log.filter(pl.col(EVENT_NUMBER) > funnel.last_event_by_store.get(position.store, 0))
    for part in later.iter_slices(EVENTS_PER_READ):
        live.apply(News([], live_events(part), position, more=True))
    return live


def live_events(rows: pl.DataFrame, context: Sequence[str] = ()) -> list[LiveEvent]:
    columns = [pl.col(name) if name in rows else pl.lit(None).alias(name) for name in _FIELDS]
    contexts = rows.select(rows[name] for name in context if name in rows).to_dicts() or [{}] * rows.height
    fields = _in_seconds(rows.select(columns)).iter_rows()
    return [LiveEvent._make([*row, its_context]) for row, its_context in zip(fields, contexts, strict=True)]


def _changes(export: Export) -> Iterator[Change]:
    """Only erasures need their key."""
    manifest = export.manifest
    yield from (Change("erased", stone, {}) for stone in manifest.erased)
    for table in _PUT_TABLES:
        if (rows := export.rows(table)) is not None:
            for row in _in_seconds(rows).iter_rows(named=True):
                yield Change(table, "", {name: value for name, value in row.items() if value is not None})
    for table, columns in manifest.cleared.items():
        key = "item_id" if table == "items" else "user_id"
        yield from (Change(table, "", {key: each, name: None}) for name, ids in columns.items() for each in ids)
    yield from (Change("items", "", {"item_id": item_id}, deleted=True) for item_id in manifest.deleted_items)


def _in_seconds(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col(pl.Datetime).dt.epoch("us") / 1e6)
