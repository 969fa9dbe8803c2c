"""Events that have left Redis, as Parquet files named for their store and their first and last numbers."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from recsieve_shared.files import replacing
from recsieve_shared.live import LiveEvent, tombstone
from recsieve_shared.store.encoding import event_frame
from recsieve_shared.store.protocol import ROWS_PER_EXPORT, EventPage, StoreDown

if TYPE_CHECKING:
    import polars as pl

_NAME = re.compile(r"([0-9a-f]+)-([0-9]{15})-([0-9]{15})\.parquet")


class Part(NamedTuple):
    store: str
    first: int
    last: int
    path: Path


class Archive:
    """polars is imported at the first use, which most workers never reach."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def parts(self) -> list[Part]:
        names = filter(None, map(_NAME.fullmatch, (path.name for path in self.folder.glob("*.parquet"))))
        return sorted(Part(name[1], int(name[2]), int(name[3]), self.folder / name[0]) for name in names)

    def write(self, store: str, first: int, last: int, pages: Iterable[bytes]) -> None:
        """The columns are those of LiveEvent, with `context` as JSON text, and the user's `tombstone`."""
        import polars as pl

        with replacing(self.folder / f"{store}-{first:015}-{last:015}.parquet") as file:
            pl.concat(map(_frame, pages)).write_parquet(file, row_group_size=ROWS_PER_EXPORT)
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(folder)  # Redis lets go of the events next, so the file's name must outlast a power cut
        finally:
            os.close(folder)

    def read(self, store: str, after: int, through: int, erased_at: Mapping[str, int]) -> EventPage:
        """From one file, or else the gap before the next."""
        import polars as pl

        part = next((part for part in self.parts() if part.store == store and part.last > after), None)
        if part is None or part.first > after + 1:
            last = min(part.first - 1, through) if part else through
            return EventPage(b"", last, missing=last - after)
        last = min(after + ROWS_PER_EXPORT, part.last, through)
        with _scanned(part) as events:
            wanted = events.filter(pl.col("number").is_between(after + 1, last), ~_erased(erased_at))
            rows = wanted.select(LiveEvent._fields).collect().rows()
        return EventPage(orjson.dumps([(*row[:-1], row[-1] and orjson.Fragment(row[-1])) for row in rows])[1:-1], last)

    def erase(self, store: str, erased_at: Mapping[str, int]) -> None:
        """Drop each tombstone's events: up to its number in this store's files, and all in an earlier store's."""
        for draft in self.folder.glob(".*.draft"):  # left by a worker that was killed, since only one writes here
            draft.unlink()
        for part in self.parts():
            erased = _erased(erased_at if part.store == store else dict.fromkeys(erased_at, part.last))
            with _scanned(part) as events:
                kept = events.filter(~erased).collect() if events.select(erased.any()).collect().item() else None
            if kept is not None:
                with replacing(part.path) as file:
                    kept.write_parquet(file, row_group_size=ROWS_PER_EXPORT)


@contextmanager
def _scanned(part: Part) -> Iterator["pl.LazyFrame"]:
    import polars as pl

    try:
        yield pl.scan_parquet(part.path, glob=False)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise StoreDown(f"{part.path}: can't be read ({error}); restore it from a backup, or delete it") from error


def _frame(lines: bytes) -> "pl.DataFrame":
    import polars as pl

    events, contexts = event_frame(orjson.loads(b"[%s]" % lines))
    return events.with_columns(
        context=pl.Series([context and orjson.dumps(context).decode() for context in contexts], dtype=pl.String),
        tombstone=pl.Series(list(map(tombstone, events["user_id"])), dtype=pl.String),
    )


def _erased(erased_at: Mapping[str, int]) -> "pl.Expr":
    import polars as pl

    if not erased_at:
        return pl.lit(False)
    return pl.col("number") <= pl.col("tombstone").replace_strict(erased_at, default=0, return_dtype=pl.Int64)
