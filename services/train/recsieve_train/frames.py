"""Columns of a table as the arrays that an artifact holds."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from recsieve_recall.known.attributes import Attributes, Column, Numbers, Words
from recsieve_recall.known.context import CALENDAR, Context, calendar
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Doubles, Floats, Ints
from recsieve_shared.rows import UNKNOWN
from recsieve_shared.vocabulary import MISSING, Vocabulary


def numbered(*columns: pl.Series) -> tuple[pl.Series, list[Ints]]:
    """The distinct texts in order of first appearance, and each column as their numbers, with MISSING for null."""
    texts = pl.concat([column.rename("") for column in columns])
    # One pass of hashing gives codes, but in an order that depends on the threads.
    codes = (
        texts.cast(pl.Categorical(pl.Categories.random())).to_physical().cast(pl.Int32).fill_null(MISSING).to_numpy()
    )
    firsts = np.flatnonzero(pl.Series(codes).is_first_distinct().to_numpy() & (codes != MISSING))
    numbers = np.full(codes.max(initial=MISSING) + 2, MISSING, np.int32)  # MISSING, as an index, is the spare last one
    numbers[codes[firsts]] = np.arange(len(firsts))
    return texts.gather(firsts), np.split(
        numbers[codes], np.cumsum([len(column) for column in columns[:-1]], dtype=int)
    )


def unix_times(column: pl.Series) -> Doubles:
    return column.dt.epoch("us").fill_null(0).to_numpy() / 1e6


def attributes_of(table: pl.DataFrame | None, *but: str) -> Attributes:
    """Row r of the table describes the item or user numbered r."""
    columns = [] if table is None else table.drop(*but, strict=False).get_columns()
    return Attributes({column.name: _column(column) for column in columns})


def vectors_of(table: pl.DataFrame | None, items: int) -> Floats | None:
    if table is None or "embedding" not in table.columns:
        return None
    given = table["embedding"].drop_nulls().to_numpy()
    vectors = np.zeros((items, given.shape[1]), np.float32)
    vectors[table["embedding"].is_not_null().arg_true().to_numpy()] = given
    return vectors


def context_of(events: pl.DataFrame, names: Sequence[str]) -> Context:
    def values(name: str) -> Iterable[str]:
        return map(str, range(CALENDAR[name])) if name in CALENDAR else numbered(events[name])[0]

    return Context({name: Vocabulary.of(values(name)) for name in names})


def context_codes(events: pl.DataFrame, context: Context) -> Ints:
    """[events, context fields], as `Context.codes` would give them one by one."""
    codes = np.full((len(events), len(context.values)), UNKNOWN, np.int32)
    for place, (name, values) in enumerate(context.values.items()):
        if name in CALENDAR and "timestamp" in events.columns:
            codes[:, place] = calendar(name, unix_times(events["timestamp"])) + 1
        elif name in events.columns:
            texts, (numbers,) = numbered(events[name])
            codes[:, place] = np.append(values.numbers(texts), MISSING)[numbers] + 1
    return codes


def _column(column: pl.Series) -> Column:
    present = column.is_not_null().to_numpy(writable=True)
    if column.dtype == pl.Datetime:
        return Numbers("time", unix_times(column), present)
    if column.dtype == pl.Boolean or (column.dtype.is_numeric() and not _too_long_for_a_float(column)):
        values = column.cast(pl.Float64).fill_null(0).to_numpy(writable=True)
        return Numbers("flag" if column.dtype == pl.Boolean else "number", values, present)
    if column.dtype == pl.List:
        words, (codes,) = numbered(column.explode().drop_nulls())
        return Words("list", Vocabulary.of(words), Ragged.of_lengths(column.list.len().fill_null(0), codes))
    words, (codes,) = numbered(column.drop_nulls().cast(pl.String))
    return Words("text", Vocabulary.of(words), Ragged.of_lengths(present, codes))


def _too_long_for_a_float(column: pl.Series) -> bool:
    return column.dtype.is_integer() and not column.is_between(-(2**53), 2**53).all()
