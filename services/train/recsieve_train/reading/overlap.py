"""Events that are both in an export and in older data, such as the shop's own log of the same days."""

import polars as pl

from recsieve_recall.known.events import DISLIKE, IMPRESSION

_OLDER, _NEWER, _NTH = "\0older", "\0newer", "\0nth"
_COMPARED = {"event_id": pl.String(), "event": pl.String(), "timestamp": pl.Datetime("us", "UTC")}


def grain_of(events: pl.DataFrame) -> str:
    """The span within which two times are the same: a second, unless these events keep only minutes or days."""
    times = _comparable(events, _OLDER)["timestamp"].drop_nulls()
    return next((unit for unit in ("1d", "1m") if len(times) and (times.dt.truncate(unit) == times).all()), "1s")


def without_overlap(older: pl.DataFrame, newer: pl.DataFrame, grain: str) -> pl.DataFrame:
    """The older events and then the newer. One that is in both is the newer, with its gaps filled from the older."""
    pairs = _same_events(older, newer, grain)
    if not pairs.is_empty():
        copies = newer.with_row_index(_NEWER).join(pairs, _NEWER, "left", maintain_order="left")[_OLDER]
        newer = newer.with_columns(
            newer[column.name].fill_null(column) if column.name in newer else column
            for column in older.select(pl.all().gather(copies))
        )
        older = older.with_row_index(_OLDER).join(pairs, _OLDER, "anti", maintain_order="left").drop(_OLDER)
    return pl.concat([older, newer], how="diagonal_relaxed")


def _same_events(older: pl.DataFrame, newer: pl.DataFrame, grain: str) -> pl.DataFrame:
    """Pairs of row numbers. Two rows are one event by their id, or else by their user, item, time and kind."""
    older, newer = _comparable(older, _OLDER), _comparable(newer, _NEWER)
    moment = [pl.col("user_id"), pl.col("item_id"), pl.col("timestamp").dt.truncate(grain)]
    has_id, has_kind = pl.col("event_id").is_not_null(), pl.col("event").is_not_null()
    is_taken = ~pl.col("event").is_in([IMPRESSION, DISLIKE])

    pairs = _paired(older.filter(has_id), newer.filter(has_id), [pl.col("event_id")])
    if older["timestamp"].count():
        newer = newer.filter(moment[-1] <= older["timestamp"].max())
        older = older.filter(pl.col("timestamp") >= pl.lit(newer["timestamp"]).min().dt.truncate(grain))
        for older_rows, newer_rows, keys in [
            (pl.lit(True), pl.lit(True), [*moment, pl.col("event").fill_null("")]),
            (~has_kind, is_taken, moment),
        ]:
            older, newer = older.join(pairs, _OLDER, "anti"), newer.join(pairs, _NEWER, "anti")
            pairs = pl.concat([pairs, _paired(older.filter(older_rows), newer.filter(newer_rows), keys)])
    return pairs


def _paired(older: pl.DataFrame, newer: pl.DataFrame, keys: list[pl.Expr]) -> pl.DataFrame:
    """The nth older row that has some keys goes with the nth newer one, unless they have different ids."""
    names = [key.meta.output_name() for key in keys]

    def keyed(rows: pl.DataFrame, place: str) -> pl.DataFrame:
        rows = rows.sort(place).select(*keys, place, id=pl.col("event_id"))
        return rows.with_columns(pl.int_range(pl.len()).over(names).alias(_NTH))

    pairs = keyed(older, _OLDER).join(keyed(newer, _NEWER), [*names, _NTH])
    return pairs.filter((pl.col("id") == pl.col("id_right")).fill_null(True)).select(_OLDER, _NEWER)


def _comparable(events: pl.DataFrame, place: str) -> pl.DataFrame:
    columns = (pl.col(name) if name in events else pl.lit(None, kind).alias(name) for name, kind in _COMPARED.items())
    return events.select("user_id", "item_id", *columns).with_row_index(place)
