"""Events that have left Redis, as Parquet files named for their store and their first event's number."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import orjson

from recsieve_shared.files import replacing
from recsieve_shared.live import LiveEvent, tombstone


class Archive:
    """polars is imported at the first use, which most workers never reach."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, store: str, first: int, pages: Iterable[list[LiveEvent]]) -> None:
        """The columns are those of LiveEvent, with `context` as JSON text, and the user's `tombstone`."""
        import polars as pl

        numbers = {"number": pl.Int64, "received": pl.Float64, "timestamp": pl.Float64, "rating": pl.Float64}
        schema = {name: numbers.get(name, pl.String) for name in (*LiveEvent._fields, "tombstone")}
        frames = [pl.DataFrame([_row(event) for event in page], schema, orient="row") for page in pages]
        with replacing(self.folder / f"{store}-{first:015}.parquet") as file:
            pl.concat(frames).write_parquet(file)

    def erase(self, store: str, erased_at: Mapping[str, int]) -> None:
        """Drop each tombstone's events: up to its number in this store's files, and all in an earlier store's."""
        paths = sorted(self.folder.glob("*.parquet"))
        if not paths:
            return
        import polars as pl

        theirs = pl.col("tombstone").is_in(list(erased_at))
        earlier = pl.col("number") <= pl.col("tombstone").replace_strict(erased_at, default=0)
        for path in paths:
            erased = theirs & earlier if path.name.startswith(store) else theirs
            part = pl.scan_parquet(path, glob=False)
            if part.select(erased.any()).collect().item():
                with replacing(path) as file:
                    part.filter(~erased).collect().write_parquet(file)


def _row(event: LiveEvent) -> tuple:
    return *event[:-1], event.context and orjson.dumps(event.context).decode(), tombstone(event.user_id)
