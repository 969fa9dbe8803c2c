"""An export's events."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from recsieve.client import Client
from recsieve.exporting.parts import Parts, instants
from recsieve_recall.known.clock import DAY
from recsieve_shared import limits
from recsieve_shared.export import EVENT_NUMBER, EVENT_RECEIVED, Manifest
from recsieve_shared.live import tombstone
from recsieve_shared.progress import Progress
from recsieve_shared.schemas.exports import Extent
from recsieve_shared.store.encoding import event_frame

_FIXED = ("user_id", "item_id", "timestamp", "event", "rating", "event_id", "request_id", EVENT_NUMBER, EVENT_RECEIVED)


class EventSpool:
    def __init__(self, draft: Path) -> None:
        self._parts = Parts(draft, "events")
        self._columns: dict[str, str] = {}  # by the name of a context
        self._missing = 0
        self._add([], numbered=True)  # so that there are columns even without events

    def download(self, client: Client, extent: Extent, progress: Progress) -> None:
        for store, through in (extent.earlier_stores | {extent.store: extent.last_event}).items():
            after = 0
            while after < through:
                page = orjson.loads(client.fetch("/v1/export/events", store=store, after=after, through=through))
                self._add(page["events"], numbered=store == extent.store)
                self._missing += page["missing"]
                after = page["last"]
                progress("Downloading events", after / through)

    def write(self, manifest: Manifest, without: Collection[str]) -> None:
        """`without` holds tombstones."""

        def are_kept(users: pl.Series) -> pl.Series:
            return ~users.is_in([user for user in users.unique() if tombstone(user) in without])

        keep = pl.col("user_id").map_batches(are_kept, pl.Boolean, is_elementwise=True) if without else None
        manifest.rows["events"] = self._parts.join(keep)
        manifest.context, manifest.missing_events = list(self._columns.values()), self._missing

    def _add(self, lines: list[list[Any]], numbered: bool) -> None:
        lines.sort()
        events, contexts = event_frame(lines)
        stated, received = events["timestamp"], events["received"]
        events = events.with_columns(
            instants(stated.zip_with(stated <= received + DAY, received)),  # as it is read in serving
            instants(received).alias(EVENT_RECEIVED),
            (pl.col("number") if numbered else pl.lit(None, pl.Int64)).alias(EVENT_NUMBER),
        )
        self._parts.add(events.select(_FIXED).hstack(self._context(contexts)))

    def _context(self, contexts: Sequence[dict[str, Any] | None]) -> list[pl.Series]:
        """The first names that are met become columns. A site that invents a name for each event loses the rest."""
        columns = []
        for name in dict.fromkeys(name for context in contexts if context for name in context):
            if name not in self._columns and len(self._columns) < limits.COLUMNS:
                column = name
                while column in _FIXED or column in self._columns.values():
                    column = f"context_{column}"
                self._columns[name] = column
            if name in self._columns:
                cells = [context.get(name) if context else None for context in contexts]
                columns.append(pl.Series(self._columns[name], list(map(_text, cells)), pl.String))
        return columns


def _text(value: Any) -> str | None:
    """As a request's context is read."""
    return value if value is None or type(value) is str else str(value).lower()
